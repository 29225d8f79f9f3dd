//! The private tier: a worker's stacks of unstarted tasks, its frames, and those ready to resume.

use core::marker::PhantomData;

use super::link::Parent;
use crate::abi::{Capacity, FrameWords, Layout};
use crate::program::{List, Tasks};
use crate::range::Range;
use crate::sys::{self, Lane, Local, Mask, PerLane, Subset};

/// Programs with no more paths than this keep their lists' lengths in registers.
const IN_REGISTERS: usize = 6;

/// With no more paths than this, a vote on each is quicker than finding those that lanes name.
const TRIED_IN_TURN: u32 = 3;

/// The length of a list for each path.
pub struct Lengths<P> {
    few: [u32; IN_REGISTERS],
    many: Local,
    program: PhantomData<P>,
}

impl<P: Tasks> Lengths<P> {
    const FEW: bool = P::SHAPE.paths as usize <= IN_REGISTERS;

    /// `many` is zeroed memory.
    #[inline(always)]
    fn new(many: Local) -> Self {
        Self { few: [0; IN_REGISTERS], many, program: PhantomData }
    }

    /// Calls `f` with each path and its length. Only constant indices keep an array in registers.
    #[inline(always)]
    pub fn each(&self, mut f: impl FnMut(u32, u32)) {
        for path in 0..P::SHAPE.paths {
            f(path, if Self::FEW { self.few[path as usize] } else { self.many.at(path).get() });
        }
    }

    #[inline(always)]
    pub fn get(&self, path: u32) -> u32 {
        if !Self::FEW {
            return self.many.at(path).get();
        }
        let mut found = self.few[0];
        self.each(|other, len| found = if other == path { len } else { found });
        found
    }

    #[inline(always)]
    pub fn set(&mut self, path: u32, len: u32) {
        if Self::FEW {
            for other in 0..P::SHAPE.paths {
                let slot = &mut self.few[other as usize];
                *slot = if other == path || P::SHAPE.paths == 1 { len } else { *slot };
            }
        } else {
            sys::sync();
            sys::first(1, |_| self.many.at(path).set(len));
            sys::sync();
        }
    }

    /// Calls `f` with each length that is kept in a register, and its place in memory.
    #[inline(always)]
    pub fn in_registers(&mut self, mut f: impl FnMut(&mut u32, Local)) {
        for path in 0..if Self::FEW { P::SHAPE.paths } else { 0 } {
            f(&mut self.few[path as usize], self.many.at(path));
        }
    }

    /// The path and length of the longest list.
    #[inline(always)]
    pub fn longest(&self) -> (u32, u32) {
        let mut best = (0, 0);
        self.each(|path, len| best = if path == 0 || len > best.1 { (path, len) } else { best });
        best
    }

    #[inline(always)]
    pub fn total(&self) -> u32 {
        let mut total = 0;
        self.each(|_, len| total += len);
        total
    }
}

/// A list of entries whose first word is a [`Parent`]: the tasks of one path, or the ranges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stack(pub u32);

impl Stack {
    pub const RANGES: Self = Self(crate::program::MAX_PATHS as u32);
}

pub struct Tier<P> {
    pub capacity: Capacity,
    /// Unstarted tasks, newest last.
    pub tasks: Lengths<P>,
    /// Slots of frames whose children have all finished.
    pub ready: Lengths<P>,
    /// Slots not in use.
    pub free: u32,
    pub ranges: u32,
    /// Public frames to which this worker owes word of a finished child.
    pub owed: u32,
    /// Homes of finished tasks, kept for the next ones.
    pub spares: u32,
    /// The paths, modulo 32, whose last batch of starts had no children.
    pub barren: u32,
    /// Where each list starts.
    starts: Starts,
    ready_capacity: u32,
}

#[derive(Clone, Copy)]
struct Starts {
    tasks: Local,
    frames: Local,
    ranges: Local,
    free: Local,
    ready: Local,
    owed: Local,
    spares: Local,
}

impl<P: Tasks> Tier<P> {
    /// An empty tier in a worker's memory, which is zero up to `layout.owed`.
    #[inline(always)]
    pub fn new(local: Local, layout: Layout, capacity: Capacity) -> Self {
        let lengths = local.at(layout.lengths);
        let (tasks, ready) = (Lengths::new(lengths), Lengths::new(lengths.at(P::SHAPE.paths)));
        let starts = Starts {
            tasks: local.at(layout.tasks),
            frames: local.at(layout.frames).pinned(),
            ranges: local.at(layout.ranges),
            free: local.at(layout.free).pinned(),
            ready: local.at(layout.ready),
            owed: local.at(layout.owed),
            spares: local.at(layout.spares),
        };
        Self {
            capacity,
            tasks,
            ready,
            free: capacity.frames,
            ranges: 0,
            owed: 0,
            spares: 0,
            barren: 0,
            starts,
            ready_capacity: layout.ready_capacity,
        }
    }

    /// Takes the addresses of `other`, which are the same, so that the compiler can forget these.
    #[inline(always)]
    pub fn take_addresses(&mut self, other: &Self) {
        (self.starts, self.capacity, self.ready_capacity) = (other.starts, other.capacity, other.ready_capacity);
    }

    /// Puts every slot on the free list.
    #[inline(always)]
    pub fn format(&self) {
        sys::spread(self.capacity.frames, |slot| {
            self.free_entry(self.capacity.frames - 1 - slot).set(slot);
            // Publishing scans every slot, so a free one must look like a finished frame.
            self.frame(slot).at(FrameWords::PENDING).set(0);
            self.frame(slot).at(FrameWords::LINK).set(Parent::NOBODY.0);
        });
        sys::sync();
    }

    /// Whether a batch from `path` is likely to have children.
    #[inline(always)]
    pub fn is_fertile(&self, path: u32) -> bool {
        P::SHAPE.paths == 1 || self.barren >> (path % 32) & 1 == 0
    }

    #[inline(always)]
    pub fn note_children(&mut self, path: u32, any: bool) {
        if P::SHAPE.paths > 1 {
            self.barren = self.barren & !(1 << (path % 32)) | u32::from(!any) << (path % 32);
        }
    }

    /// A path that the compiler knows to be 0 when there is only one.
    #[inline(always)]
    fn known(path: u32) -> u32 {
        if P::SHAPE.paths == 1 { 0 } else { path }
    }

    #[inline(always)]
    pub fn task(&self, path: u32, index: u32) -> Local {
        let (words, before) = P::List::arguments(path);
        let first = self.capacity.tasks * (Self::known(path) * P::SHAPE.link_words + before);
        self.starts.tasks.at(first + index * (P::SHAPE.link_words + words))
    }

    #[inline(always)]
    pub fn frame(&self, slot: u32) -> Local {
        self.starts.frames.at(slot * P::SHAPE.frame_words())
    }

    #[inline(always)]
    pub fn range(&self, index: u32) -> Local {
        self.starts.ranges.at(index * Range::WORDS)
    }

    #[inline(always)]
    pub fn free_entry(&self, index: u32) -> Local {
        self.starts.free.at(index)
    }

    #[inline(always)]
    pub fn ready_entry(&self, path: u32, index: u32) -> Local {
        self.starts.ready.at(Self::known(path) * self.ready_capacity + index)
    }

    #[inline(always)]
    pub fn owed_entry(&self, index: u32) -> Local {
        self.starts.owed.at(index)
    }

    #[inline(always)]
    pub fn spare_entry(&self, index: u32) -> Local {
        self.starts.spares.at(index)
    }

    #[inline(always)]
    fn is_ranges(stack: Stack) -> bool {
        P::SHAPE.ranges != 0 && stack == Stack::RANGES
    }

    /// A stack's oldest entry, the words of an entry, and its length.
    #[inline(always)]
    pub fn stack(&self, stack: Stack) -> (Local, u32, u32) {
        if Self::is_ranges(stack) {
            (self.range(0), Range::WORDS, self.ranges)
        } else {
            (self.task(stack.0, 0), P::SHAPE.link_words + P::List::arguments(stack.0).0, self.tasks.get(stack.0))
        }
    }

    #[inline(always)]
    pub fn set_len(&mut self, stack: Stack, len: u32) {
        if Self::is_ranges(stack) {
            self.ranges = len;
        } else {
            self.tasks.set(stack.0, len);
        }
    }

    /// Calls `f` with each path that `lanes` name, and perhaps others, and the lanes that name it.
    #[inline(always)]
    fn by_path(mut lanes: Subset, paths: &PerLane<u32>, mut f: impl FnMut(u32, Subset)) {
        if P::SHAPE.paths == 1 {
            return f(0, lanes);
        }
        if P::SHAPE.paths <= TRIED_IN_TURN {
            return (0..P::SHAPE.paths).for_each(|path| f(path, lanes.filter(|lane| paths[lane] == path)));
        }
        while let mask @ 1.. = lanes.mask() {
            let path = paths.on(mask.trailing_zeros());
            let same = lanes.filter(|lane| paths[lane] == path);
            f(path, same);
            lanes = lanes.without(same);
        }
    }

    /// Puts the frame in each lane's `slot` on its ready list.
    #[inline(always)]
    pub fn make_ready(&mut self, lanes: Subset, slot: impl Fn(Lane) -> u32) {
        let paths = PerLane::new(|lane| {
            if P::SHAPE.paths > 1 && lanes.has(lane) {
                self.frame(slot(lane)).at(P::SHAPE.frame_path()).get()
            } else {
                0
            }
        });
        Self::by_path(lanes, &paths, |path, lanes| {
            let (len, mask) = (self.ready.get(path), lanes.mask());
            lanes.ranked(mask, |lane, rank| self.ready_entry(path, len + rank).set(slot(lane)));
            self.ready.set(path, len + mask.count_ones());
        });
    }

    /// Pushes one task for each of `lanes`, which `write` fills in.
    ///
    /// The first lane's goes on top. Lanes come newest first, and a stack that buried deep tasks
    /// under shallow ones would walk the tree breadth first, in memory that grows with the work.
    #[inline(always)]
    pub fn push_tasks(&mut self, lanes: Mask, paths: &PerLane<u32>, mut write: impl FnMut(Lane, Local)) {
        let mut indices = PerLane::new(|_| 0);
        Self::by_path(Subset::of(lanes), paths, |path, lanes| {
            let mask = lanes.mask();
            let len = self.tasks.get(path) + mask.count_ones();
            lanes.ranked(mask, |lane, rank| indices[lane] = len - 1 - rank);
            self.tasks.set(path, len);
        });
        sys::among(lanes, |lane| write(lane, self.task(paths[lane], indices[lane])));
        sys::sync();
    }
}
