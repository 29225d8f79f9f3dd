//! Runs of children that share a parent, each held as one entry until a worker starts them.

use core::marker::PhantomData;

use super::link::{Entries, Parent};
use crate::abi::worker::saved;
use crate::abi::{LANES, RANGE_WORDS};
use crate::run::WorkerWords;
use crate::sys::{self, Address, Lane, Local, Mask, Number, Numbers, PerLane, Subset, invariant};
use crate::task::{Form, Tasks};

/// Children `next..end` of `parent`, which `block` holds as `form` says.
#[derive(Clone, Copy)]
pub struct Range {
    pub parent: Parent,
    pub next: u32,
    pub end: u32,
    pub block: u32,
    pub form: Form,
}

const NEXT: u32 = 1;
const END: u32 = 2;

impl Range {
    /// The children that fill a batch, as far as the range shows.
    #[inline(always)]
    pub(super) fn batch<P: Tasks>(self) -> u32 {
        let is_by_warp = |path| P::LISTS.is_joint(P::LISTS.of(path));
        if P::SHAPE.has_warps() && self.form.loop_path().is_some_and(is_by_warp) { 1 } else { P::SHAPE.batch }
    }

    #[inline(always)]
    pub(super) fn read(words: Numbers<RANGE_WORDS, impl Address>) -> Self {
        let word = |index| words.get(index);
        Self { parent: Parent(word(0)), next: word(NEXT), end: word(END), block: word(3), form: Form(word(4)) }
    }

    #[inline(always)]
    pub(super) fn write(self, words: Numbers<RANGE_WORDS, impl Address>) {
        words.set(0, self.parent.0);
        words.set(NEXT, self.next);
        words.set(END, self.end);
        words.set(3, self.block);
        words.set(4, self.form.0);
    }
}

/// A worker's stack of ranges, newest last. It is no longer than its capacity, and no range is empty.
pub struct Ranges<P> {
    first: Local,
    capacity: u32,
    len: u32,
    program: PhantomData<P>,
}

impl<P: Tasks> Ranges<P> {
    /// # Safety
    /// The worker's layout has room for `capacity` ranges from `first` on.
    #[inline(always)]
    pub(super) unsafe fn new(first: Local, capacity: u32) -> Self {
        Self { first, capacity, len: 0, program: PhantomData }
    }

    #[inline(always)]
    pub(super) fn take_addresses(&mut self, other: &Self) {
        (self.first, self.capacity) = (other.first, other.capacity);
    }

    #[inline(always)]
    pub(super) fn registers(&mut self, words: WorkerWords, mut f: impl FnMut(&mut u32, Number)) {
        if P::SHAPE.ranges != 0 {
            f(&mut self.len, words.at(saved::RANGES));
        }
    }

    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The compiler knows it to be zero in a program with no group or loop.
    #[inline(always)]
    pub fn len(&self) -> u32 {
        if P::SHAPE.ranges != 0 { self.len } else { 0 }
    }

    /// # Safety
    /// The stack has that entry; or it has room for it, and it is written before it is read.
    #[inline(always)]
    pub(super) unsafe fn entry(&self, index: u32) -> Numbers<RANGE_WORDS> {
        invariant!(index < self.capacity, "there is no room for range {index}");
        // SAFETY: the entry is inside the stack, and holds only numbers.
        unsafe { Numbers::new(self.first.at(index * RANGE_WORDS)) }
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> Entries {
        // SAFETY: the stack holds that many ranges, each of which starts with its parent.
        unsafe { Entries::new(self.first, RANGE_WORDS, self.len) }
    }

    /// # Safety
    /// The first `len` entries are complete.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, len: u32) {
        invariant!(len <= self.capacity, "there is no room for {len} ranges");
        self.len = len;
    }

    /// The children of the range that is `index` from the oldest; zero past the newest.
    #[inline(always)]
    pub(super) fn children(&self, index: u32) -> u32 {
        // SAFETY: the stack has that entry.
        if index < self.len { children_in(unsafe { self.entry(index) }) } else { 0 }
    }

    /// The children of that range that fill a batch.
    #[inline(always)]
    fn batch(&self, index: u32) -> u32 {
        if P::SHAPE.has_warps() && index < self.len {
            // SAFETY: the stack has that entry.
            Range::read(unsafe { self.entry(index) }).batch::<P>()
        } else {
            P::SHAPE.batch
        }
    }

    /// The batches in the oldest range.
    #[inline(always)]
    pub fn oldest_batches(&self) -> u32 {
        self.children(0).div_ceil(self.batch(0))
    }

    /// Of the oldest 32 ranges: the lanes that their children need, counting at most a batch of each; and how many of
    /// the oldest have no more than a batch between them.
    #[inline(always)]
    pub fn survey(&self) -> (u32, u32) {
        let lanes = |index| self.children(index).min(self.batch(index)) * (P::SHAPE.batch / self.batch(index));
        let ends = sys::running_sum(&PerLane::new(|lane| lanes(lane.index())));
        (ends.on(LANES - 1), sys::ballot(|lane| ends[lane] <= P::SHAPE.batch).count_ones())
    }

    /// Pushes a range for each of `lanes`.
    ///
    /// # Safety
    /// There is room. No range is empty, its block holds its children, and its parent counts them.
    #[inline(always)]
    pub unsafe fn push(&mut self, lanes: Subset, range: impl Fn(Lane) -> Range) {
        let mask: Mask = lanes.mask();
        // SAFETY: the rank gives each lane a new entry of its own.
        lanes.ranked(mask, |lane, rank| range(lane).write(unsafe { self.entry(self.len + rank) }));
        self.len += mask.count_ones();
    }

    /// Shortens the oldest range, from one lane.
    ///
    /// # Safety
    /// There is one, `end` is past its next child, and others get the children from there on.
    #[inline(always)]
    pub(super) unsafe fn end_oldest_at(&self, end: u32) {
        // SAFETY: the stack is not empty.
        unsafe { self.entry(0) }.set(END, end);
    }

    /// Removes up to a batch of children from the newest ranges, calls `take` with each one's range and number
    /// on a lane of its own, and gives their count. `None`, and no change, if the newest 32 ranges have `too_many`.
    #[inline(always)]
    pub fn take_batch(&mut self, too_many: u32, mut take: impl FnMut(Lane, Range, u32)) -> Option<u32> {
        let (batch, len) = (P::SHAPE.batch, self.len);
        // SAFETY: each use below is for a depth below `len`: by its own test, or because a child was found there.
        let newest = |depth: u32| unsafe { self.entry(len - 1 - depth) };
        let sizes =
            PerLane::new(|lane| if lane.index() < len { children_in(newest(lane.index())).min(2 * batch) } else { 0 });
        let ends = sys::running_sum(&sizes);
        let starts = PerLane::new(|lane| ends[lane] - sizes[lane]);
        let total = ends.on(LANES - 1);
        if total >= too_many {
            return None;
        }
        let count = total.min(batch);

        // Child `c` belongs to the first range whose running total is above `c`.
        let mut depths = PerLane::new(|_| 0);
        for bit in 0..LANES.ilog2() {
            let step = (LANES / 2) >> bit;
            let end = ends.gather(|lane| depths[lane] + step - 1);
            sys::each(|lane| depths[lane] += if end[lane] <= lane.index() { step } else { 0 });
        }
        let offsets = starts.gather(|lane| depths[lane]);
        sys::first(count, |lane| {
            let range = Range::read(newest(depths[lane]));
            take(lane, range, range.next + lane.index() - offsets[lane]);
        });
        sys::sync();

        let used_up = sys::ballot(|lane| lane.index() < len && ends[lane] <= batch).count_ones();
        sys::each(|lane| {
            if lane.index() == used_up && used_up < len {
                let next = newest(used_up).at(NEXT);
                next.set(next.get() + batch - starts[lane]);
            }
        });
        self.len -= used_up;
        Some(count)
    }
}

#[inline(always)]
fn children_in(entry: Numbers<RANGE_WORDS>) -> u32 {
    entry.get(END) - entry.get(NEXT)
}
