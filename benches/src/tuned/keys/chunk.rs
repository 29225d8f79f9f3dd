//! Eight keys, and sorting networks for them.

use core::array;

use bytemuck::{Pod, Zeroable};

/// Neighbouring keys. The alignment lets the GPU move them 16 bytes at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Chunk(pub [i32; Chunk::KEYS]);

impl Chunk {
    /// Keys in a chunk.
    pub const KEYS: usize = 8;
    pub(crate) const LEAST: Self = Self([i32::MIN; Self::KEYS]);
    pub(crate) const GREATEST: Self = Self([i32::MAX; Self::KEYS]);

    /// The first key.
    #[inline(always)]
    pub(crate) fn head(self) -> i32 {
        self.0[0]
    }

    /// Sorts by odd-even transposition.
    #[inline(always)]
    pub(crate) fn sorted(mut self) -> Self {
        for _ in 0..Self::KEYS / 2 {
            self = self.ordered([0, 2, 4, 6], 1).ordered([1, 3, 5], 1);
        }
        self
    }

    /// The lower and the upper half of two sorted chunks' keys, by Batcher's bitonic merge.
    #[inline(always)]
    pub(crate) fn merge(self, other: Self) -> (Self, Self) {
        let low = Self(array::from_fn(|index| self.0[index].min(other.0[Self::KEYS - 1 - index])));
        let high = Self(array::from_fn(|index| self.0[index].max(other.0[Self::KEYS - 1 - index])));
        (low.sorted_bitonic(), high.sorted_bitonic())
    }

    #[inline(always)]
    fn sorted_bitonic(self) -> Self {
        self.ordered([0, 1, 2, 3], 4).ordered([0, 1, 4, 5], 2).ordered([0, 2, 4, 6], 1)
    }

    /// Puts the key at each of `places` in order with the one `gap` after it.
    #[inline(always)]
    fn ordered<const N: usize>(mut self, places: [usize; N], gap: usize) -> Self {
        for place in places {
            let (a, b) = (self.0[place], self.0[place + gap]);
            (self.0[place], self.0[place + gap]) = (a.min(b), a.max(b));
        }
        self
    }
}
