//! The pool: all task storage outside the private tiers, under one budget.
//!
//! Blocks are powers of two from 64 bytes up. Any lane may allocate or free at any time, inside a
//! task too. A request tries, in order: the worker's cache, the worker's arena, the free lists that
//! all workers share, and the heap. When the heap runs out, free blocks of all sizes are merged into a
//! new one, or the pool grows.

mod cache;
mod class;
mod growth;
mod heap;
mod lists;
mod map;
mod merge;
mod owned;
mod shared;

pub use cache::cached;
#[cfg(not(target_os = "cuda"))]
pub use cache::check_cache;
pub use class::Class;
pub use owned::Owned;

use self::cache::Cache;
use self::class::Chain;
use self::shared::{allocate_uncached, free_uncached};
use crate::abi::pool::CLASSES;
use crate::abi::{GRANULE_WORDS, worker};
use crate::run::{Context, setting};
use crate::sys;
use crate::tuning::SMALL_CLASSES;

/// The word address of a new block, or zero after ending the run for want of one.
#[gtap_macros::inlined]
pub fn try_allocate(context: Context, class: Class) -> u32 {
    sys::count_storage(1 << class.0.min(CLASSES));
    let cache = Cache::of(context, class);
    let cell = cache.map(|cache| cache.step(false));
    let mut chain = cell.map_or(Chain::EMPTY, |cell| cell.take());
    let mut cached = u32::MAX;
    if chain == Chain::EMPTY {
        chain = from_arena(context, class).unwrap_or_else(|| allocate_uncached(class));
        cached = chain.len().saturating_sub(1);
    }
    if let Some(cache) = cache {
        cache.count(cached);
    }
    if let Some(cell) = cell.filter(|_| chain.len() > 1) {
        let displaced = cell.leave(chain.rest(context.pool()));
        if displaced != Chain::EMPTY {
            free_uncached(displaced, class);
        }
    }
    chain.first()
}

/// The word address of a new block, for task code, which does not go on without one.
#[gtap_macros::inlined]
pub fn allocate(context: Context, class: Class) -> u32 {
    match try_allocate(context, class) {
        0 => sys::abandon(),
        block => block,
    }
}

/// # Safety
/// The caller owns `block`, which was allocated with `class`, and no handle on its words is used again.
#[gtap_macros::inlined]
pub unsafe fn free(context: Context, block: u32, class: Class) {
    sys::count_storage(-(1 << class.0));
    // SAFETY: the caller has given the block up.
    let mut surplus = unsafe { Chain::new(block) };
    if let Some(cache) = Cache::of(context, class) {
        let cell = cache.step(true);
        surplus = surplus.before(cell.take(), context.pool());
        if cache.count(1) && surplus.len() < class.chain_limit() {
            surplus = cell.leave(surplus);
        }
    }
    if surplus != Chain::EMPTY {
        free_uncached(surplus, class);
    }
}

/// The granules that this worker has asked of its arena.
#[inline(always)]
pub fn arena_used(context: Context) -> u32 {
    context.words().get(worker::ARENA)
}

/// A short run takes all it needs from its arenas, without a trip to shared state.
#[inline(always)]
fn from_arena(context: Context, class: Class) -> Option<Chain> {
    let (size, granules) = (setting!(arena_granules), 1 << class.0.min(SMALL_CLASSES));
    let used = context.words().at(worker::ARENA);
    // Looking first keeps a full arena's counter from growing until it wraps.
    if !class.is_small() || used.add(0) + granules > size {
        return None;
    }
    let offset = used.add(granules);
    let block = || (setting!(arenas) + context.worker() * size + offset) * GRANULE_WORDS;
    // SAFETY: those granules are inside this worker's arena, and the counter gave them to no other lane.
    (offset + granules <= size).then(|| unsafe { Chain::new(block()) })
}
