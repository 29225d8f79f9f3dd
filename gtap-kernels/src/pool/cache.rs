//! A worker's own free blocks.

use super::class::{Class, SMALL_CLASSES};
use crate::abi::{GRANULE_WORDS, worker};
use crate::context::Context;
use crate::sys::Local;

/// Free blocks of one class that move as one: the first one's address, plus how many follow it.
/// The word at [`REST`] of each holds the chain after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Chain(pub u32);

pub(super) const REST: u32 = 1;

impl Chain {
    pub(super) const EMPTY: Self = Self(0);

    #[inline(always)]
    pub(super) fn first(self) -> u32 {
        self.0 & !(GRANULE_WORDS - 1)
    }

    #[inline(always)]
    pub(super) fn len(self) -> u32 {
        if self == Self::EMPTY { 0 } else { self.0 % GRANULE_WORDS + 1 }
    }
}

/// One cell of a worker's cache, which holds a chain.
///
/// A class's cells form a circular stack with no bounds to check: going too far down finds empty
/// cells, and going too far up lengthens the chains. Swaps make each chain one lane's alone, however
/// lanes interleave, and the fences order one owner's accesses before the next one's.
#[derive(Clone, Copy)]
pub(super) struct Cell(Local);

impl Cell {
    /// Moves the top of the stack, and gives the cell that it passed.
    #[inline(always)]
    pub(super) fn step(local: Local, class: Class, up: bool) -> Self {
        let cache = local.at(worker::CACHE);
        let top = if up { cache.at(class.0).add(1) } else { cache.at(class.0).add(u32::MAX).wrapping_sub(1) };
        let (first, count) = class.cells();
        Self(cache.at(SMALL_CLASSES + first + (top & (count - 1))))
    }

    #[inline(always)]
    pub(super) fn take(self) -> Chain {
        let chain = Chain(self.0.swap(0));
        if chain != Chain::EMPTY {
            Local::fence();
        }
        chain
    }

    /// Leaves `chain` here, and gives what another lane has left here meanwhile.
    #[inline(always)]
    pub(super) fn leave(self, chain: Chain) -> Chain {
        Local::fence();
        Chain(self.0.swap(chain.0))
    }
}

/// Adds `blocks`, which may be negative, to the granules in the worker's cache, and gives the old sum.
///
/// Blocks that are freed on another worker than took them would in time fill every cache.
#[inline(always)]
pub(super) fn count_cached(context: Context, class: Class, blocks: u32) -> i32 {
    context.local.at(worker::CACHED + class.shelf()).add(blocks << class.0) as i32
}
