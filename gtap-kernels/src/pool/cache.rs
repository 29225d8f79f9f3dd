//! A worker's own free blocks.

use super::class::{Chain, Class};
use crate::abi::pool::cells_of;
use crate::abi::{Settings, word_of, worker};
use crate::run::Context;
use crate::sys::{self, Address, Local, Number};
use crate::tuning::{SMALL_CLASSES, TINY_CLASSES};

/// A worker's free blocks of one small class.
///
/// Each cell holds a chain, or nothing. Between a worker's steps, its two counts equal the granules in
/// its cells: blocks that are freed on another worker than took them would otherwise fill every cache.
#[derive(Clone, Copy)]
pub(super) struct Cache {
    context: Context,
    class: Class,
}

impl Cache {
    #[inline(always)]
    pub fn of(context: Context, class: Class) -> Option<Self> {
        class.is_small().then_some(Self { context, class })
    }

    #[inline(always)]
    fn word(self, index: u32) -> Number {
        // SAFETY: both callers pass a word of the cache that belongs to this class, which is small.
        unsafe { Number::new(self.context.local().at(worker::CACHE).at(index)) }
    }

    #[inline(always)]
    fn cell(self, position: u32) -> Cell {
        let (first, count) = cells_of(self.class.0);
        Cell(self.word(SMALL_CLASSES + first + (position & (count - 1))))
    }

    /// Moves the top of the class's stack of cells, and gives the cell that it passed.
    ///
    /// The stack is circular, with no bounds to check: going too far down finds empty cells, and going
    /// too far up lengthens the chains.
    #[inline(always)]
    pub fn step(self, up: bool) -> Cell {
        let top = self.word(self.class.0);
        self.cell(if up { top.add(1) } else { top.add(u32::MAX).wrapping_sub(1) })
    }

    /// Which of the two counts, and of their limits, applies.
    #[inline(always)]
    fn group(self) -> u32 {
        (self.class.0 >= TINY_CLASSES).into()
    }

    /// Adds `blocks`, which may be negative, to the count, and says whether it was under its limit.
    #[gtap_macros::inlined]
    pub fn count(self, blocks: u32) -> bool {
        let before = self.context.words().at(worker::CACHED + self.group()).add(blocks << self.class.0) as i32;
        before < sys::header().get(word_of!(Settings, cache_granules) + self.group()) as i32
    }
}

/// Empties the worker's cache, and calls `f` with each chain that it held.
#[inline(always)]
pub(super) fn drain(mut f: impl FnMut(Chain, Class)) {
    for class in 0..sys::opaque(SMALL_CLASSES) {
        sys::rolled();
        for position in 0..cells_of(class).1 {
            sys::rolled();
            let cache = Cache { context: Context::current(), class: Class(class) };
            let chain = cache.cell(position).take();
            cache.count(chain.len().wrapping_neg());
            f(chain, cache.class);
        }
    }
}

/// The granules in the worker's cache. A fault may have left the counts a little short.
#[inline(always)]
pub fn cached(context: Context) -> u32 {
    (context.words().get(worker::CACHED).wrapping_add(context.words().get(worker::CACHED + 1)) as i32).max(0) as u32
}

/// A place for a chain. Swaps make each chain one lane's alone, however lanes interleave, and the fences
/// order one owner's accesses before the next one's.
#[derive(Clone, Copy)]
pub(super) struct Cell(Number);

impl Cell {
    #[inline(always)]
    fn swap(self, chain: Chain) -> Chain {
        // SAFETY: a cell starts as zero and gets only chains, and the swap gives each to one lane.
        unsafe { Chain::new(self.0.swap(chain.word())) }
    }

    #[inline(always)]
    pub fn take(self) -> Chain {
        let chain = self.swap(Chain::EMPTY);
        if chain != Chain::EMPTY {
            Local::fence();
        }
        chain
    }

    /// Leaves `chain` here, and gives what another lane has left here meanwhile.
    #[inline(always)]
    pub fn leave(self, chain: Chain) -> Chain {
        Local::fence();
        self.swap(chain)
    }
}

/// Asserts that the worker's counts match its cells.
#[cfg(not(target_os = "cuda"))]
pub fn check_cache(context: Context) {
    let mut granules = [0; 2];
    for cache in (0..).map_while(|class| Cache::of(context, Class(class))) {
        for cell in (0..cells_of(cache.class.0).1).map(|position| cache.cell(position)) {
            let chain = cell.take();
            assert!(chain.len() <= cache.class.chain_limit(), "a cached chain is too long");
            granules[cache.group() as usize] += chain.len() << cache.class.0;
            cell.leave(chain);
        }
    }
    let counts = [0, 1].map(|group| context.words().get(worker::CACHED + group));
    assert!(granules == counts, "the cache holds {granules:?} granules, and counts {counts:?}");
}
