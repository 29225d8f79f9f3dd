//! The private tier: the lists that hold a worker's newest work.

use super::completions::Completions;
use super::frames::{Frames, Moving};
use super::gather::gather;
use super::link::{Entries, Slot};
use super::pinned::PinnedBlocks;
use super::ranges::Ranges;
use super::stacks::Stacks;
use crate::abi::{Layout, Settings};
use crate::run::{self, Context, Ended, WorkerWords};
use crate::sys::{self, Address, Local, Number};
use crate::task::{Batch, Pick, Stack, Tasks};

/// Nearly every task starts and ends here, in shared memory, with no device-wide atomic.
pub struct Tier<P> {
    pub stacks: Stacks<P>,
    pub frames: Frames<P>,
    pub ranges: Ranges<P>,
    pub completions: Completions<P>,
    pub pinned: PinnedBlocks<P>,
}

/// Which frames to move to the pool.
#[derive(Clone, Copy)]
pub enum Publish {
    /// The ancestors of a stack's oldest entries, at most 32 of them.
    ParentsOf(Stack, u32),
    /// Every frame that has unfinished children.
    AllWaiting,
}

impl<P: Tasks> Tier<P> {
    /// A tier whose lists are all empty.
    ///
    /// # Safety
    /// The worker runs `P` with these settings. Before any use, the frames are [formatted](Frames::format),
    /// or the lists are given the [`registers`](Self::registers) of the tier that this replaces.
    #[inline(always)]
    pub unsafe fn new(context: Context, settings: &Settings) -> Self {
        let (local, layout, capacity) = (context.local(), Layout::new(&P::SHAPE, settings), settings.capacity);
        // SAFETY: the host sized the worker's memory by this same layout, and each list gets its own part.
        unsafe {
            Self {
                stacks: Stacks::new(local.at(layout.tasks), capacity.tasks, local.at(layout.lengths)),
                frames: Frames::new(local, &layout, capacity.frames),
                ranges: Ranges::new(local.at(layout.ranges), capacity.ranges),
                completions: Completions::new(local.at(layout.completions)),
                pinned: PinnedBlocks::new(local.at(layout.spares)),
            }
        }
    }

    /// Takes the addresses of `other`, which are the same, so that the compiler can forget these.
    #[inline(always)]
    pub fn take_addresses(&mut self, other: &Self) {
        self.stacks.take_addresses(&other.stacks);
        self.frames.take_addresses(&other.frames);
        self.ranges.take_addresses(&other.ranges);
        self.completions.take_addresses(&other.completions);
        self.pinned.take_addresses(&other.pinned);
    }

    /// Calls `f` with each number that the lists keep in a register, and the word in which it is saved.
    ///
    /// # Safety
    /// `f` only saves the number, or restores the one that was last saved.
    #[inline(always)]
    pub unsafe fn registers(&mut self, words: WorkerWords, mut f: impl FnMut(&mut u32, Number)) {
        self.stacks.registers(words, &mut f);
        self.frames.registers(words, &mut f);
        self.completions.registers(words, &mut f);
        self.ranges.registers(words, &mut f);
        self.pinned.registers(words, &mut f);
    }

    /// Where the stacks of a walk's lanes go, aligned to four words.
    #[inline(always)]
    pub fn lane_stacks(&self, context: Context) -> Local {
        context.local().at(Layout::new(&P::SHAPE, &run::settings()).lane_stacks).pinned()
    }

    /// The frames in use, and the unstarted tasks.
    #[inline(always)]
    pub fn live(&self) -> u32 {
        self.frames.capacity() - self.frames.free() + self.stacks.total()
    }

    /// Makes the newest entries of a list a batch on one path.
    ///
    /// # Safety
    /// The list has the entries that were picked, of which there is at least one.
    #[inline(always)]
    pub unsafe fn gather(&mut self, Pick { list, resume, count }: Pick) -> Batch {
        if !P::LISTS.is_shared(list) {
            return Batch { path: P::LISTS.first_path(list), resume, count };
        }
        // SAFETY: the list exists and has that many. A ready list's entry is the slot of a frame in use, and that of a
        // shared stack ends with its path. No index of either is kept between steps.
        let (path, count) = unsafe {
            let entries = if resume { self.frames.ready_entries(list) } else { self.stacks.entries(list) };
            gather(
                entries,
                if P::SHAPE.batch == 1 { 1 } else { count },
                #[inline(always)]
                |entry| {
                    let last = Number::new(entry.at(entries.stride() - 1)).get();
                    if resume { self.frames.path_of(Slot(last)) } else { last }
                },
            )
        };
        Batch { path, resume, count }
    }

    #[inline(always)]
    fn is_ranges(stack: Stack) -> bool {
        P::SHAPE.ranges != 0 && stack == Stack::RANGES
    }

    /// # Safety
    /// The program has that stack.
    #[inline(always)]
    pub(super) unsafe fn entries(&self, stack: Stack) -> Entries {
        // SAFETY: any other stack is one of tasks.
        if Self::is_ranges(stack) { self.ranges.entries() } else { unsafe { self.stacks.entries(stack.0) } }
    }

    /// # Safety
    /// The program has that stack, and its first `len` entries are complete.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, stack: Stack, len: u32) {
        // SAFETY: both lists ask only that the entries be complete, and any other stack is one of tasks.
        unsafe { if Self::is_ranges(stack) { self.ranges.set_len(len) } else { self.stacks.set_len(stack.0, len) } }
    }

    /// Moves frames to the pool. After an error the tier is of no more use.
    ///
    /// # Safety
    /// A stack that it names exists, and has that many entries.
    #[inline(always)]
    pub unsafe fn publish(&mut self, context: Context, what: Publish) -> Result<(), Ended> {
        let mut moving;
        if let Publish::ParentsOf(stack, count) = what {
            // SAFETY: the stack has that many entries, and publishing removes none.
            let entries = unsafe { self.entries(stack).oldest(count) };
            moving = Moving::none(&mut self.frames);
            moving.add_ancestors(entries);
        } else {
            moving = Moving::none(&mut self.frames);
            moving.add_all_waiting();
        }
        if !moving.any() {
            return Ok(());
        }
        moving.allocate(context)?;
        moving.redirect(moving.frames_links());
        let mut list = 0;
        while list < P::SHAPE.lists {
            sys::rolled();
            // SAFETY: the loop covers only the program's lists.
            moving.redirect(unsafe { self.stacks.entries(list) });
            list += 1;
        }
        if P::SHAPE.ranges != 0 {
            moving.redirect(self.ranges.entries());
        }
        sys::sync();
        // SAFETY: all frames got blocks, and only frames, tasks and ranges hold links.
        unsafe { moving.finish(context) };
        Ok(())
    }

    /// Asserts all that the lists keep true between steps. It reads the whole tier.
    #[cfg(not(target_os = "cuda"))]
    pub fn check(&self) {
        let ready = (0..P::SHAPE.lists).map(|list| self.frames.ready_on(list)).sum::<u32>();
        assert!(ready + self.completions.len() <= P::SHAPE.most_ready(), "too many frames are ready, or about to be");
        let tasks = (0..P::SHAPE.lists).flat_map(|list| {
            // SAFETY: the loop covers only the program's lists.
            let entries = unsafe { self.stacks.entries(list) };
            (0..entries.len()).map(move |index| (entries.parent(index), 1))
        });
        let ranges = (0..self.ranges.len()).map(|index| {
            assert!(self.ranges.children(index) > 0, "a range is empty");
            (self.ranges.entries().parent(index), self.ranges.children(index))
        });
        self.frames.check(tasks.chain(ranges));
    }
}
