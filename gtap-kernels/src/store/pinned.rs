//! The blocks of the pool in which futures are pinned.

use core::marker::PhantomData;

use crate::abi::worker::saved;
use crate::abi::{GRANULE_WORDS, LANES};
use crate::pool::{self, Class, Owned};
use crate::run::{Context, WorkerWords, setting};
use crate::sys::{self, Address, Lane, Local, Number, Subset, invariant};
use crate::task::{Function, Storage, Tasks};

/// A short stack of the pinned blocks of finished tasks, kept for the next ones, so that most tasks cost
/// the pool nothing.
///
/// Each entry is a block that only this list owns, packed with its class. There are at most
/// [`Shape::spare_blocks`](crate::abi::Shape).
pub struct PinnedBlocks<P> {
    first: Local,
    spares: u32,
    program: PhantomData<P>,
}

impl<P: Tasks> PinnedBlocks<P> {
    /// # Safety
    /// The worker's layout has the list at `first`.
    #[inline(always)]
    pub(super) unsafe fn new(first: Local) -> Self {
        Self { first, spares: 0, program: PhantomData }
    }

    #[inline(always)]
    pub(super) fn take_addresses(&mut self, other: &Self) {
        self.first = other.first;
    }

    #[inline(always)]
    pub(super) fn registers(&mut self, words: WorkerWords, mut f: impl FnMut(&mut u32, Number)) {
        if P::SHAPE.spare_blocks > 0 {
            f(&mut self.spares, words.at(saved::SPARE_BLOCKS));
        }
    }

    /// The size of a block for the future of `T`, if it needs one.
    #[inline(always)]
    fn class<T: Function>() -> Option<Class> {
        let Storage::Pool { stride, .. } = (const { Storage::of::<P, T>() }) else { return None };
        let threads = if P::SHAPE.is_block_mode() {
            setting!(block_threads)
        } else if T::BY_WARP {
            LANES
        } else {
            1
        };
        Some(Class::holding(u64::from(stride) * u64::from(threads)))
    }

    /// # Safety
    /// The list had that entry, or has room for it.
    #[inline(always)]
    unsafe fn entry(&self, index: u32) -> Number {
        invariant!(index < P::SHAPE.spare_blocks, "there is no room for spare block {index}");
        // SAFETY: the entry is inside the list.
        unsafe { Number::new(self.first.at(index)) }
    }

    /// Takes spare blocks off the stack for `count` tasks that are starting, and says how many it had.
    #[inline(always)]
    pub fn reserve<T: Function>(&mut self, count: u32) -> u32 {
        let taken = if Self::class::<T>().is_some() { self.spares.min(count) } else { 0 };
        self.spares -= taken;
        taken
    }

    /// A block for the task that `lane` is starting; zero if `T` needs none.
    ///
    /// # Safety
    /// [`reserve`](Self::reserve) just gave `reserved`, and each lane calls this once.
    #[inline(always)]
    pub unsafe fn take<T: Function>(&self, context: Context, lane: Lane, reserved: u32) -> u32 {
        let Some(class) = Self::class::<T>() else { return 0 };
        if lane.index() < reserved {
            // SAFETY: it is one of the entries that just left the list, and no other lane's.
            let (spare, its_class) = Owned::unpack(unsafe { self.entry(self.spares + lane.index()) }.get());
            if P::SHAPE.tasks == 1 || its_class == class {
                return spare;
            }
            // SAFETY: the list owned the block, and has given it to this lane.
            unsafe { pool::free(context, spare, its_class) };
        }
        pool::allocate(context, class)
    }

    /// Keeps the blocks of the tasks that are `done`, as far as there is room, and frees the rest.
    ///
    /// # Safety
    /// Each is a block that [`take`](Self::take) gave for `T`, and that nothing uses any more.
    #[inline(always)]
    pub unsafe fn release<T: Function>(&mut self, context: Context, done: Subset, block: impl Fn(Lane) -> u32) {
        let Some(class) = Self::class::<T>() else { return };
        let mask = done.mask();
        done.ranked(
            mask,
            #[inline(always)]
            |lane, rank| match self.spares + rank {
                index if index < P::SHAPE.spare_blocks => {
                    // SAFETY: the guard has checked for room, and the rank gives each lane an entry of its own.
                    unsafe { self.entry(index) }.set(Owned::pack(block(lane), class))
                }
                // SAFETY: the block is unused, and was allocated with this class.
                _ => unsafe { pool::free(context, block(lane), class) },
            },
        );
        self.spares = P::SHAPE.spare_blocks.min(self.spares + mask.count_ones());
    }

    /// Tells a simulation that the spare blocks are not in use. The run is over, so the pool need not know.
    #[inline(always)]
    pub fn write_off(&self) {
        for index in 0..self.spares {
            // SAFETY: the index is below the list's length.
            let (_, class) = Owned::unpack(unsafe { self.entry(index) }.get());
            sys::count_storage(-i64::from(class.words() / GRANULE_WORDS));
        }
    }
}
