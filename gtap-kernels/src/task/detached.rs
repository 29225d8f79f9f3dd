//! Detached children, from their spawn until their worker queues them.

#[cfg(feature = "profiling")]
pub mod origin;

use super::value::{Value, words_of};
use crate::abi::{GRANULE_WORDS, LANES, worker};
use crate::pool::{self, Class};
use crate::run::Context;
use crate::sys::{self, Address, Global, Mask, Number, Numbers, PerLane, Words};

/// The words of a child's block: the next block of its chain, its path, the words of its arguments, and those.
const NEXT: u32 = 0;
const PATH: u32 = 1;
const SIZE: u32 = 2;
const ARGUMENTS: u32 = 3;

/// A worker's detached children: 32 chains of blocks in the pool, so that it can take a batch at a time.
///
/// Between segments, every block of a chain is complete, and the count is the sum of the chains' lengths.
#[derive(Clone, Copy)]
pub struct Detached(Context);

/// A child that has been taken from its chain, and still has its block.
#[derive(Clone, Copy)]
pub struct DetachedTask {
    pub path: u32,
    /// The address of its arguments, and their words.
    pub arguments: u32,
    pub words: u32,
}

#[inline(always)]
fn class_of(words: u32) -> Class {
    Class::holding((ARGUMENTS + words).into())
}

impl Detached {
    #[inline(always)]
    pub fn of(context: Context) -> Self {
        Self(context)
    }

    #[inline(always)]
    fn count(self) -> Number {
        self.0.words().at(worker::DETACHED_COUNT)
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.count().get()
    }

    #[inline(always)]
    fn chain(self, index: u32) -> Number {
        self.0.words().part::<LANES>(worker::DETACHED).at(index)
    }

    #[inline(always)]
    fn fields(self, block: u32) -> Numbers<ARGUMENTS, Global> {
        // SAFETY: each caller has the block from the allocator or from a chain, so it is this worker's.
        unsafe { Numbers::new(self.0.pool().at(block)) }
    }

    #[inline(always)]
    fn new_block(self, words: u32) -> u32 {
        #[cfg(feature = "profiling")]
        if sys::measures_span() {
            // SAFETY: the run measures its span.
            return unsafe { origin::Origins::allocate(self.0, words) };
        }
        pool::allocate(self.0, class_of(words))
    }

    /// Adds a child with these `arguments`. Any thread of a running task may call it.
    #[inline(always)]
    pub fn push<T>(self, path: u32, arguments: T) {
        let words = const { words_of::<T>() };
        let block = self.new_block(words);
        self.fields(block).set(PATH, path);
        self.fields(block).set(SIZE, words);
        // SAFETY: the block is new, and was made with room for them.
        Value::send(arguments, unsafe { Words::new(self.0.pool().at(block + ARGUMENTS), words) });
        // Any chain would do: the block's address spreads one lane's children over all of them. The
        // worker reads them only after the segment has ended.
        let chain = (block / GRANULE_WORDS).wrapping_mul(0x9e37_79b9) >> (32 - LANES.ilog2());
        let next = self.chain(chain).swap(block);
        self.fields(block).set(NEXT, next);
        self.count().add(1);
    }

    /// Takes the newest child of each chain that has one, up to a `batch` of them, on that chain's lane.
    #[inline(always)]
    pub fn take(self, batch: u32) -> (Mask, PerLane<DetachedTask>) {
        let chains = sys::ballot(|lane| self.chain(lane.index()).get() != 0);
        let lanes = match batch {
            LANES => chains,
            1 => chains & chains.wrapping_neg(),
            _ => sys::ballot(|lane| lane.is_in(chains) && lane.rank(chains) < batch),
        };
        let mut tasks = PerLane::new(|_| DetachedTask { path: 0, arguments: 0, words: 0 });
        sys::among(lanes, |lane| {
            let block = self.chain(lane.index()).get();
            let fields = self.fields(block);
            tasks[lane] =
                DetachedTask { path: fields.get(PATH), arguments: block + ARGUMENTS, words: fields.get(SIZE) };
            self.chain(lane.index()).set(fields.get(NEXT));
        });
        sys::first(1, |_| _ = self.count().add(lanes.count_ones().wrapping_neg()));
        (lanes, tasks)
    }

    /// # Safety
    /// [`take`](Self::take) gave `task` to this lane, and its arguments are not read again.
    #[inline(always)]
    pub unsafe fn free(self, task: DetachedTask) {
        // SAFETY: the block has left its chain, and `push` allocated it with this class.
        unsafe { pool::free(self.0, task.arguments - ARGUMENTS, class_of(task.words)) };
    }

    /// Asserts that the count matches the chains.
    #[cfg(not(target_os = "cuda"))]
    pub fn check(self) {
        let blocks = |index| {
            let next = |&block: &u32| (block != 0).then(|| self.fields(block).get(NEXT));
            core::iter::successors(Some(self.chain(index).get()), next).count() as u32 - 1
        };
        assert!((0..LANES).map(blocks).sum::<u32>() == self.len(), "the count of detached tasks is wrong");
    }
}
