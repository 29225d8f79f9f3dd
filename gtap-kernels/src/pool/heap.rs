//! The heap: one run of free granules, from whose start any lane takes blocks by a single addition.

use core::ops::Range;

use crate::abi::pool::{HEAP_CURSOR_BITS, map_granules};
use crate::abi::{Report, word_of};
use crate::run::{Context, setting};
use crate::sys::{Atomic, Memory};

/// The heap's word holds a cursor and an end, both from [`Heap::start`]. A run starts with it zero, which stands for
/// all of the pool that nobody has touched. The cursor passes the end by what is asked for in vain.
#[derive(Clone, Copy)]
pub(super) struct Heap(pub Context);

impl Heap {
    /// The granule after the arenas, where the [map](super::map) is.
    #[inline(always)]
    pub fn after_arenas() -> u32 {
        setting!(arenas) + setting!(workers) * setting!(arena_granules)
    }

    /// The first granule that the heap may ever have.
    #[inline(always)]
    pub fn start() -> u32 {
        Self::after_arenas() + map_granules(setting!(most_granules))
    }

    #[inline(always)]
    fn word(self) -> impl Atomic<u64> {
        self.0.control64(word_of!(Report, heap))
    }

    /// The granules that `word` has left.
    #[inline(always)]
    fn left(word: u64) -> Range<u32> {
        let (start, cursor) = (Self::start(), word % (1 << HEAP_CURSOR_BITS));
        let end = match (word >> HEAP_CURSOR_BITS) as u32 {
            0 => setting!(pool_granules),
            end => start + end,
        };
        (u64::from(start) + cursor).min(end.into()) as u32..end
    }

    #[inline(always)]
    pub fn has(self, granules: u32) -> bool {
        let left = Self::left(self.word().load());
        left.end - left.start >= granules
    }

    /// That many granules, or all that were left. They are the caller's either way.
    #[inline(always)]
    pub fn take(self, granules: u32) -> Range<u32> {
        // Relaxed will do for memory that nobody has touched in this run.
        let word = self.word().add(granules.into());
        if word >> HEAP_CURSOR_BITS != 0 {
            // Acquire: pairs with the fence in `replace`. Every later change is a read-modify-write.
            self.word().load_acquire();
        }
        let left = Self::left(word);
        left.start..left.end.min(left.start + granules)
    }

    /// Makes the heap these granules, and gives those that it had left.
    ///
    /// # Safety
    /// The caller owns them, and gives them up. They end after [`start`](Self::start).
    #[inline(always)]
    pub unsafe fn replace(self, granules: Range<u32>) -> Range<u32> {
        let start = Self::start();
        // Release: their last owners' use of them comes before the next ones'.
        self.0.pool().fence();
        Self::left(
            self.word().swap(u64::from(granules.end - start) << HEAP_CURSOR_BITS | u64::from(granules.start - start)),
        )
    }
}
