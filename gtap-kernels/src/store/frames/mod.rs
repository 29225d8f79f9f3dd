//! The frames of a worker's waiting tasks.

#[cfg(not(target_os = "cuda"))]
mod check;
mod publish;
mod reclaim;

use core::marker::PhantomData;

pub(super) use publish::Moving;
pub use reclaim::forget_reclaimed;

use super::lengths::{Lengths, by_list, known};
use super::link::{Entries, Link, LinkWords, Parent, Slot};
use crate::abi::worker::saved;
use crate::abi::{Layout, frame};
use crate::pool::Class;
use crate::run::WorkerWords;
use crate::sys::{self, Address, Lane, Local, Mask, Number, PerLane, Subset, Words, invariant};
use crate::task::Tasks;

/// One frame of the tier: a counter, a link, the path to resume on if there are several, and the future.
pub struct Frame<P>(Local, PhantomData<P>);

impl<P: Tasks> Frame<P> {
    #[inline(always)]
    fn counter(&self) -> Number {
        // SAFETY: every frame has a counter, which `format` wrote.
        unsafe { Number::new(self.0.at(frame::PENDING)) }
    }

    #[inline(always)]
    fn link_words(&self) -> LinkWords<P> {
        // SAFETY: every frame has a link. `format` wrote its parent, and its cell is read only after `fill`.
        unsafe { LinkWords::new(self.0.at(frame::LINK)) }
    }

    #[inline(always)]
    fn path(&self) -> Option<Number> {
        // SAFETY: this program's frames have a path, which is read only after `fill`.
        (P::SHAPE.paths > 1).then(|| unsafe { Number::new(self.0.at(P::SHAPE.frame_path())) })
    }

    /// All but the counter.
    #[inline(always)]
    fn contents(&self) -> Words {
        // SAFETY: they are the rest of the frame, and get only the contents of another.
        unsafe { Words::new(self.0.at(frame::LINK), P::SHAPE.frame_words() - frame::LINK) }
    }

    #[inline(always)]
    pub fn link(&self) -> Link {
        self.link_words().get()
    }

    /// The first `words` of the room for a future.
    #[inline(always)]
    pub fn future(&self, words: u32) -> Words {
        assert!(words <= P::SHAPE.future_words);
        // SAFETY: the frame has that many there, as checked just now.
        unsafe { Words::new(self.0.at(P::SHAPE.frame_future()), words) }
    }

    /// Where the `words` of a child's result land, if its link is `parent`.
    ///
    /// # Safety
    /// The link names this frame, and has no cell.
    #[inline(always)]
    pub unsafe fn landing(&self, parent: Parent, words: u32) -> Words {
        invariant!(parent.word() + words <= P::SHAPE.frame_words(), "a result lands outside its frame");
        // SAFETY: such a link was made by `with_word`, for a result that fits there.
        unsafe { Words::new(self.0.at(parent.word()), words) }
    }

    /// Makes it wait for `children`, and then resume on `path`.
    #[inline(always)]
    pub fn fill(&self, children: u32, link: Link, path: u32) {
        self.counter().set(children);
        self.link_words().set(link);
        if let Some(word) = self.path() {
            word.set(path);
        }
    }

    /// Counts a child off, and says whether it was the last. Only this warp touches the frame, and it
    /// synchronises before resuming it.
    #[inline(always)]
    pub fn count_off(&self) -> bool {
        self.counter().add(u32::MAX) == 1
    }
}

/// A worker's frames, with a list of those that are free, and lists of those ready to resume.
///
/// Between steps each frame is in one state. A *waiting* frame's counter is the number of tasks, frames and
/// ranges' children that link to it. A *ready* or *free* one is on that list once, and its counter is zero.
pub struct Frames<P> {
    first: Local,
    capacity: u32,
    free_list: Local,
    free: u32,
    ready_lists: Local,
    ready_capacity: u32,
    ready: Lengths<P>,
}

impl<P: Tasks> Frames<P> {
    /// The size of a frame in the pool.
    const PUBLIC: Class = Class::holding(P::SHAPE.frame_words() as u64);

    /// # Safety
    /// `layout` is that of the worker's memory at `local`, for `capacity` frames.
    #[inline(always)]
    pub(super) unsafe fn new(local: Local, layout: &Layout, capacity: u32) -> Self {
        Self {
            first: local.at(layout.frames).pinned(),
            capacity,
            free_list: local.at(layout.free).pinned(),
            free: capacity,
            ready_lists: local.at(layout.ready),
            ready_capacity: layout.ready_capacity,
            // SAFETY: the layout has the ready lists' lengths after the stacks', and they start as zero.
            ready: unsafe { Lengths::new(local.at(layout.lengths).at(P::SHAPE.lists)) },
        }
    }

    /// Puts every frame on the free list. It comes before all else.
    #[inline(always)]
    pub fn format(&self) {
        sys::spread(self.capacity, |slot| {
            // SAFETY: the free list has an entry for each slot.
            unsafe { self.free_entry(self.capacity - 1 - slot) }.set(slot);
            // Publishing scans every slot, so a free one must look like a finished frame.
            self.frame(Slot(slot)).counter().set(0);
            self.frame(Slot(slot)).link_words().parent().set(Parent::NOBODY.0);
        });
        sys::sync();
    }

    #[inline(always)]
    pub(super) fn take_addresses(&mut self, other: &Self) {
        (self.first, self.free_list, self.ready_lists) = (other.first, other.free_list, other.ready_lists);
        (self.capacity, self.ready_capacity) = (other.capacity, other.ready_capacity);
    }

    #[inline(always)]
    pub(super) fn registers(&mut self, words: WorkerWords, mut f: impl FnMut(&mut u32, Number)) {
        self.ready.registers(&mut f);
        f(&mut self.free, words.at(saved::FREE_FRAMES));
    }

    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    #[inline(always)]
    pub fn free(&self) -> u32 {
        self.free
    }

    /// The length of one ready list, which the compiler knows.
    #[inline(always)]
    pub fn ready_on(&self, list: u32) -> u32 {
        self.ready.of(list)
    }

    /// The slots on a ready list.
    ///
    /// # Safety
    /// The program has that list.
    #[inline(always)]
    pub(super) unsafe fn ready_entries(&self, list: u32) -> Entries {
        // SAFETY: the list exists, and holds that many.
        unsafe { Entries::new(self.ready_lists.at(known::<P>(list) * self.ready_capacity), 1, self.ready.get(list)) }
    }

    /// The path on which a frame that is in use resumes.
    #[inline(always)]
    pub(super) fn path_of(&self, slot: Slot) -> u32 {
        self.frame(slot).path().map_or(0, Number::get)
    }

    #[gtap_macros::inlined]
    pub fn frame(&self, slot: Slot) -> Frame<P> {
        invariant!(slot.0 < self.capacity, "there is no frame {}", slot.0);
        Frame(self.first.at(slot.0 * P::SHAPE.frame_words()), PhantomData)
    }

    /// The frame that `parent` names, if it is private.
    #[inline(always)]
    pub fn private(&self, parent: Parent) -> Option<Frame<P>> {
        // SAFETY: the frame is private.
        if parent.is_private() { Some(self.frame(unsafe { parent.slot() })) } else { None }
    }

    /// # Safety
    /// `index` is below the capacity.
    #[inline(always)]
    unsafe fn free_entry(&self, index: u32) -> Number {
        invariant!(index < self.capacity, "the free list has no entry {index}");
        // SAFETY: the list has room for every slot, and `format` wrote each entry.
        unsafe { Number::new(self.free_list.at(index)) }
    }

    /// # Safety
    /// The program has that list, which has that entry, or room for it.
    #[inline(always)]
    unsafe fn ready_entry(&self, list: u32, index: u32) -> Number {
        invariant!(list < P::SHAPE.lists && index < self.ready_capacity, "list {list} has no ready entry {index}");
        // SAFETY: the entry is inside its list.
        unsafe { Number::new(self.ready_lists.at(known::<P>(list) * self.ready_capacity + index)) }
    }

    /// Takes a free frame for each of `lanes`, whose `mask` it is, and has `fill` make it a waiting one.
    ///
    /// # Safety
    /// That many are free.
    #[inline(always)]
    pub unsafe fn allocate(&mut self, (lanes, mask): (Subset, Mask), mut fill: impl FnMut(Lane, Slot, Frame<P>)) {
        self.free -= mask.count_ones();
        lanes.ranked(
            mask,
            #[inline(always)]
            |lane, rank| {
                // SAFETY: the rank is below the number of entries that just left the list.
                let slot = Slot(unsafe { self.free_entry(self.free + rank) }.get());
                fill(lane, slot, self.frame(slot));
            },
        );
    }

    /// Puts the frame in each lane's `slot` on its ready list.
    ///
    /// # Safety
    /// Each has just lost its last child, and the lists have room.
    #[gtap_macros::inlined]
    pub unsafe fn make_ready(&mut self, lanes: Subset, slot: impl Fn(Lane) -> Slot) {
        let lists =
            PerLane::new(
                |lane| {
                    if P::SHAPE.lists > 1 && lanes.has(lane) { P::LISTS.of(self.path_of(slot(lane))) } else { 0 }
                },
            );
        // SAFETY: a frame in use holds one of the program's paths, and each lane writes a new entry of its own.
        by_list::<P>(lanes, &lists, |list, lanes| unsafe {
            let (len, mask) = (self.ready.get(list), lanes.mask());
            lanes.ranked(mask, |lane, rank| self.ready_entry(list, len + rank).set(slot(lane).0));
            self.ready.set(list, len + mask.count_ones());
        });
    }

    /// Removes the newest `count` frames from the ready list of `path`, and gives the index of the first.
    ///
    /// # Safety
    /// The list has that many, and the first `count` lanes each call [`resume`](Self::resume) next.
    #[inline(always)]
    pub unsafe fn pop_ready(&mut self, path: u32, count: u32) -> u32 {
        self.free += count;
        // SAFETY: a path with ready frames exists.
        unsafe {
            let first = self.ready.get(P::LISTS.of(path)) - count;
            self.ready.set(P::LISTS.of(path), first);
            first
        }
    }

    /// The slot that [`resume`](Self::resume) freed for `lane`.
    ///
    /// # Safety
    /// No frame has been allocated since.
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub unsafe fn resumed(&self, lane: Lane) -> Slot {
        // SAFETY: `resume` wrote that entry.
        Slot(unsafe { self.free_entry(self.free - 1 - lane.index()) }.get())
    }

    /// Frees one lane's frame. It can still be read until the next [`allocate`](Self::allocate).
    ///
    /// # Safety
    /// [`pop_ready`](Self::pop_ready) just gave `first` for `path`, with a frame for this lane.
    #[inline(always)]
    pub unsafe fn resume(&self, path: u32, first: u32, lane: Lane) -> Frame<P> {
        // SAFETY: that call removed the one entry, and added the other.
        let (ready, free) = unsafe {
            (self.ready_entry(P::LISTS.of(path), first + lane.index()), self.free_entry(self.free - 1 - lane.index()))
        };
        let slot = ready.get();
        invariant!(self.path_of(Slot(slot)) == path, "a frame resumes on another path");
        free.set(slot);
        self.frame(Slot(slot))
    }
}
