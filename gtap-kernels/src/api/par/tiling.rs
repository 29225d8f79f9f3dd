//! Cutting a step's items into tiles.

use core::ops::Range;

use crate::abi::LANES;
use crate::task::MAX_CHILDREN;
use crate::tuning::{MOST_TILES, WARP_ITEMS};

/// A number of items, as a step counts them. The sum of two fits in a word.
#[inline(always)]
#[track_caller]
pub fn checked_count(count: u64) -> u32 {
    assert!(count <= MAX_CHILDREN.into(), "a `par_` step takes at most 2147483647 items: split them");
    count as u32
}

/// Items `start..end`, in tiles of `size`, which is whole rows. Only the last may be shorter.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub start: u32,
    pub end: u32,
    pub size: u32,
}

impl Tiling {
    /// Tiles that depend on nothing but the items, so that a result may depend on them.
    #[inline(always)]
    pub fn fixed(items: Range<u32>) -> Self {
        Self::new(items, WARP_ITEMS, MOST_TILES)
    }

    /// No [`fixed`](Self::fixed) tiling of up to `count` items has more tiles than this.
    #[inline(always)]
    pub fn most_tiles(count: u32) -> u32 {
        count.div_ceil(WARP_ITEMS).min(MOST_TILES)
    }

    #[inline(always)]
    pub fn new(Range { start, end }: Range<u32>, least_size: u32, most_tiles: u32) -> Self {
        Self { start, end, size: (end - start).div_ceil(most_tiles).max(least_size).next_multiple_of(LANES) }
    }

    #[inline(always)]
    pub fn tiles(self) -> u32 {
        (self.end - self.start).div_ceil(self.size.max(1))
    }

    #[inline(always)]
    pub fn tile(self, number: u32) -> Range<u32> {
        let start = self.start + number * self.size;
        start..self.end.min(start + self.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_any_number_of_items_once_within_their_bound() {
        for count in (0..32).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 4097]) {
            let count = MAX_CHILDREN.min(count);
            let tiling = Tiling::fixed(7..7 + count);
            let end = (0..tiling.tiles())
                .map(|number| tiling.tile(number))
                .try_fold(7, |end, tile| (tile.start == end && !tile.is_empty()).then_some(tile.end));
            assert_eq!(end, Some(7 + count));
            assert!(tiling.tiles() <= Tiling::most_tiles(count), "{count} items");
        }
    }
}
