//! The sizes of blocks, and where each size is kept.

use crate::abi::{GRANULE_WORDS, MAX_GRANULES, control};

/// Size classes: a block of class `c` is `2^c` granules.
pub(super) const CLASSES: u32 = MAX_GRANULES.ilog2() + 1;
/// Classes up to 32 KiB are common enough to have a cache and many free lists.
pub(super) const SMALL_CLASSES: u32 = 10;
/// Free lists for each of the smallest classes. Larger ones have fewer, as they have fewer cells.
const STRIPES_A_CELL: u32 = 16;
const CELLS: u32 = Class(SMALL_CLASSES - 1).cells().0 + 1;
/// The words of the small classes' counts of stocked lists, which come before the lists' heads.
const COUNT_WORDS: u32 = SMALL_CLASSES * control::LINE;
/// The words of those counts and heads.
pub const FREE_LIST_WORDS: u32 = COUNT_WORDS + 2 * (CELLS * STRIPES_A_CELL + CLASSES - SMALL_CLASSES);
/// The words of a worker's cache: a counter for each class, then their cells.
pub const CACHE_WORDS: u32 = SMALL_CLASSES + CELLS;

/// A size of block.
#[derive(Clone, Copy)]
pub struct Class(pub u32);

impl Class {
    /// The smallest class that holds `words`. It may be larger than any pool.
    #[inline(always)]
    pub const fn holding(words: u64) -> Self {
        let granules = words.div_ceil(GRANULE_WORDS as u64);
        Self(u64::BITS - granules.saturating_sub(1).leading_zeros())
    }

    #[inline(always)]
    pub const fn words(self) -> u32 {
        GRANULE_WORDS << self.0
    }

    /// The first of this class's cells in the cache, and how many it has: 64, then halving.
    #[inline(always)]
    pub(super) const fn cells(self) -> (u32, u32) {
        let halvings = self.0.saturating_sub(3);
        (64 * (self.0 - halvings) + 128 - (128 >> halvings), 64 >> halvings)
    }

    #[inline(always)]
    pub(super) fn stripes(self) -> u32 {
        if self.0 < SMALL_CLASSES { self.cells().1 * STRIPES_A_CELL } else { 1 }
    }

    /// The address of the head of one of this class's free lists.
    #[inline(always)]
    pub(super) fn list(self, stripe: u32) -> u32 {
        let index = match self.0.checked_sub(SMALL_CLASSES) {
            None => self.cells().0 * STRIPES_A_CELL + (stripe & (self.stripes() - 1)),
            Some(large) => CELLS * STRIPES_A_CELL + large,
        };
        control::FREE_LISTS + COUNT_WORDS + 2 * index
    }

    /// The address of a small class's count of the lists that are not empty.
    #[inline(always)]
    pub(super) fn stocked(self) -> u32 {
        control::FREE_LISTS + self.0 * control::LINE
    }

    /// Which of a cache's two limits applies, so that a few large blocks cannot crowd out the small.
    #[inline(always)]
    pub(super) fn shelf(self) -> u32 {
        (self.0 >= 4).into()
    }

    /// The most blocks in a chain.
    #[inline(always)]
    pub(super) fn chain_limit(self) -> u32 {
        if self.0 < 2 { 8 } else { 4 }
    }
}
