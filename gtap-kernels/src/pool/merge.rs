//! Finding a new heap: among the free blocks of all sizes, or else by making the pool larger.
//!
//! A kernel needs registers for its deepest chain of calls, on top of its own. So the steps here call nothing, keep their
//! loops rolled, and each find their context anew.

use core::ops::Range;

use super::cache;
use super::class::{Chain, Class};
use super::growth;
use super::heap::Heap;
use super::lists::Lists;
use super::map::Map;
use crate::abi::pool::CLASSES;
use crate::abi::{GRANULE_WORDS, Report, control, word_of};
use crate::protocol::turn::Turn;
use crate::run::{Context, setting};
use crate::sys::{self, Atomic, Global};
use crate::tuning::{BLOCKS_A_TURN, LEAST_FREE_SHARE};

/// The turn at finding a new heap.
#[inline(always)]
pub(super) fn turn() -> Turn<Global> {
    // SAFETY: the control word has no other use.
    unsafe { Turn::new(crate::run::pool(), control::TURN) }
}

/// The granules in the map. Relaxed, as are the other control words here: the turn orders their use.
#[inline(always)]
fn free_granules() -> impl Atomic<u64> {
    Context::current().control64(word_of!(Report, free_granules))
}

/// The granules that the map covers.
#[inline(always)]
fn extent() -> impl Atomic<u32> {
    Context::current().control(word_of!(Report, pool_granules))
}

/// Puts `granules` on the free lists, in blocks of the `largest` class and smaller ones.
///
/// # Safety
/// The caller owns them, and gives them up.
#[inline(always)]
pub(super) unsafe fn stock(mut granules: Range<u32>, largest: Class) {
    while !granules.is_empty() {
        sys::rolled();
        let class = Class(largest.0.min((granules.end - granules.start).ilog2()));
        // SAFETY: the block is the first of the caller's granules, which the loop then moves past.
        Lists { context: Context::current(), class }.push(unsafe { Chain::new(granules.start * GRANULE_WORDS) });
        granules.start += 1 << class.0;
    }
}

/// Puts `granules` in the map, or takes them out, and counts them.
///
/// # Safety
/// As for [`Map::mark`].
#[inline(always)]
unsafe fn mark(granules: Range<u32>, free: bool) {
    let len = u64::from(granules.end - granules.start);
    free_granules().add(if free { len } else { len.wrapping_neg() });
    // SAFETY: the conditions are this function's own.
    unsafe { Map::of(Context::current()).mark(granules, free) };
}

/// # Safety
/// The caller has the turn or is helping, and gives up the chain.
#[inline(always)]
unsafe fn mark_chain(mut chain: Chain, class: Class) {
    while chain != Chain::EMPTY {
        sys::rolled();
        let first = chain.first() / GRANULE_WORDS;
        chain = if chain.len() > 1 { chain.rest(crate::run::pool()) } else { Chain::EMPTY };
        // SAFETY: the block was in use or listed, so its bits are clear.
        unsafe { mark(first..first + (1 << class.0), true) };
    }
}

/// Moves this worker's cache to the map.
///
/// # Safety
/// The caller has the turn or is helping.
#[inline(always)]
unsafe fn gather_cache() {
    // SAFETY: the cache gives each chain to this lane alone.
    cache::drain(|chain, class| unsafe { mark_chain(chain, class) });
}

/// Moves the free lists to the map, but for those that another lane gets to first.
///
/// # Safety
/// The caller has the turn or is helping.
#[inline(always)]
unsafe fn gather_lists() {
    let lists = |class| Lists { context: Context::current(), class: Class(class) };
    loop {
        sys::rolled();
        let (mut class, mut number) = (0, Context::current().control(control::NEXT_LIST).add(1));
        while class < CLASSES && number >= lists(class).len() {
            sys::rolled();
            (class, number) = (class + 1, number - lists(class).len());
        }
        if class == CLASSES {
            return;
        }
        // SAFETY: the list gives each chain to this lane alone.
        lists(class).drain(number, |chain| unsafe { mark_chain(chain, Class(class)) });
    }
}

/// Moves free blocks to the map, where they merge.
///
/// # Safety
/// The caller has the turn or is helping.
#[inline(always)]
pub(super) unsafe fn gather() {
    // SAFETY: the conditions are this function's own.
    unsafe {
        gather_cache();
        gather_lists();
    }
}

/// Takes the next run that holds a block out of the map. It is empty if there is none before the map's end.
///
/// # Safety
/// The caller has the turn and no helpers.
#[inline(always)]
unsafe fn next_run(class: Class) -> Range<u32> {
    let place = || Context::current().control(control::MAP_PLACE);
    let (mut at, end) = (place().load(), extent().load());
    while at < end && free_granules().load() >> class.0 != 0 {
        sys::rolled();
        // SAFETY: the map covers its extent, and nobody else is using it.
        let run = unsafe { Map::of(Context::current()).first_run(at..end) };
        at = run.end;
        if (run.end - run.start) >> class.0 != 0 {
            place().store(at);
            // SAFETY: the run's bits are set.
            unsafe { mark(run.clone(), false) };
            return run;
        }
    }
    0..0
}

/// Makes the map cover the pool, as large as it is or else once it has grown, and moves what is left of the heap
/// there, or else the new granules.
///
/// # Safety
/// The caller has the turn and no helpers.
#[inline(always)]
unsafe fn extend(growth: Option<Class>) {
    let old = extent().load();
    let new = old.max(match growth {
        Some(class) => growth::ask_for((2 * old + 1).max(old + (1 << class.0)).min(setting!(most_granules))),
        None => setting!(pool_granules),
    });
    extent().store(new);
    // SAFETY: the pool is that large, and nobody else knows of new granules. An empty heap gives none away.
    unsafe {
        Map::of(Context::current()).extend(old..new);
        let empty = Heap::start() + 1;
        mark(if growth.is_some() { old..new } else { Heap(Context::current()).replace(empty..empty) }, true);
    }
}

/// The first granule of a block from the map, or zero. The rest of a long run becomes the heap.
///
/// # Safety
/// The caller has the turn and no helpers, and the heap is empty.
#[inline(always)]
unsafe fn take_mapped(class: Class) -> u32 {
    let (mut own, mut blocks) = (0, 0);
    while blocks < BLOCKS_A_TURN {
        sys::rolled();
        // SAFETY: this lane has the turn and no helpers.
        let mut run = unsafe { next_run(class) };
        if run.is_empty() {
            break;
        }
        let fit = (run.end - run.start) >> class.0;
        blocks += fit;
        if own == 0 {
            (own, run.start) = (run.start, run.start + (1 << class.0));
        }
        // The heap cannot name the arenas.
        if (fit >= BLOCKS_A_TURN || !class.is_small()) && run.start >= Heap::start() {
            // SAFETY: the run is this lane's, and the heap has nothing to give back.
            unsafe { Heap(Context::current()).replace(run) };
            break;
        }
        // SAFETY: the run is this lane's.
        unsafe { stock(run, class) };
    }
    own
}

/// The first granule of a block, or zero. It looks in the map: as that is, after merging, and after the pool has grown.
///
/// # Safety
/// The caller has the turn.
#[inline(always)]
pub(super) unsafe fn find(class: Class) -> u32 {
    for attempt in 0..sys::opaque(3) {
        sys::rolled();
        if attempt > 0 {
            Context::current().control(control::MAP_PLACE).store(0);
        }
        // SAFETY: nobody helps but inside `with_help`. The heap is emptied first, and only an attempt that succeeds fills it.
        unsafe {
            if attempt == 1 {
                Context::current().control(control::NEXT_LIST).store(0);
                turn().with_help(|| gather());
                if free_granules().load() < (extent().load() / LEAST_FREE_SHARE).into() {
                    continue;
                }
            } else {
                extend((attempt > 0).then_some(class));
            }
            if let block @ 1.. = take_mapped(class) {
                return block;
            }
        }
    }
    0
}
