//! A bit for each granule, in which free blocks of any size run together.

use core::ops::Range;

use super::heap::Heap;
use crate::abi::GRANULE_WORDS;
use crate::run::Context;
use crate::sys::{self, Address, Atomic, Global, Memory, Number, Word};

/// A set bit stands for a free granule that is in no list, cache or heap. The map is neither zeroed nor read until the
/// heap first runs out.
#[derive(Clone, Copy)]
pub(super) struct Map(Global);

impl Map {
    #[inline(always)]
    pub fn of(context: Context) -> Self {
        Self(context.pool().at(Heap::after_arenas() * GRANULE_WORDS))
    }

    /// Extends the map, from covering the pool's first `granules.start` to covering `granules.end`, with clear bits.
    ///
    /// # Safety
    /// The caller has the turn and no helpers, and the pool may grow that far.
    #[inline(always)]
    pub unsafe fn extend(self, granules: Range<u32>) {
        for quad in granules.start.div_ceil(128)..granules.end.div_ceil(128) {
            sys::rolled();
            // SAFETY: the map has whole granules for the largest pool, and nobody else is using it.
            unsafe { self.0.at(4 * quad).write_quad([Word::new(0); 4]) };
        }
    }

    /// Sets the bits of `granules` if they are `free`, or else clears them. Relaxed: the turn orders it.
    ///
    /// # Safety
    /// The caller has the turn or is helping. The map covers them, and each bit is now the other way.
    #[inline(always)]
    pub unsafe fn mark(self, granules: Range<u32>, free: bool) {
        let mut at = granules.start;
        while at < granules.end {
            sys::rolled();
            let next = granules.end.min((at | 31) + 1);
            let bits = u32::MAX >> (32 - (next - at)) << (at % 32);
            // SAFETY: the map covers the word, and while there are helpers all access to it is atomic.
            unsafe { self.0.atomic(at / 32) }.add(if free { bits } else { bits.wrapping_neg() });
            at = next;
        }
    }

    /// The first run of free granules among `granules`. It is empty if there is none.
    ///
    /// # Safety
    /// The caller has the turn and no helpers, and the map covers them.
    #[inline(always)]
    pub unsafe fn first_run(self, granules: Range<u32>) -> Range<u32> {
        let (mut at, mut start) = (granules.start, None);
        while at < granules.end {
            sys::rolled();
            // SAFETY: the map covers the word, and nobody is changing it.
            let word = unsafe { Number::new(self.0.at(at / 32)) }.get();
            let sought = if start.is_none() { word } else { !word } >> (at % 32);
            at = if sought == 0 { (at | 31) + 1 } else { at + sought.trailing_zeros() };
            if sought != 0 && start.replace(start.unwrap_or(at)).is_some() {
                break;
            }
        }
        start.unwrap_or(at).min(granules.end)..at.min(granules.end)
    }
}
