//! The requests that a worker's own cache and arena cannot meet.
//!
//! `gtap-build` knows the allocator's two calls by this module's path.

use core::ops::Range;

use super::cache::Cache;
use super::class::{Chain, Class};
use super::heap::Heap;
use super::lists::Lists;
use super::merge;
use crate::abi::GRANULE_WORDS;
use crate::run::{self, Context, fault, setting};
use crate::sys;
use crate::tuning::{HUGE_CLASS, MEMORY_PATIENCE};

/// Passes a chain that the cache has counted, if its class is small, to the free lists.
#[inline(never)]
pub(super) fn free_uncached(chain: Chain, class: Class) {
    let context = Context::current();
    if let Some(cache) = Cache::of(context, class) {
        cache.count(chain.len().wrapping_neg());
    }
    Lists { context, class }.push(chain);
}

#[inline(never)]
fn search(class: Class) -> Chain {
    Lists { context: Context::current(), class }.search().unwrap_or(Chain::EMPTY)
}

/// At least one block; or none, after ending the run.
///
/// When the heap runs out, one lane at a time finds a new one, while the others wait. If it finds none, tasks elsewhere
/// get some time to finish and free their memory.
#[inline(never)]
pub(super) fn allocate_uncached(class: Class) -> Chain {
    let (heap, mut taken) = (|| Heap(Context::current()), 0..0);
    if class.is_small() {
        let lists = Lists { context: Context::current(), class };
        if let Some(chain) = lists.pop(|| lists.find_stocked()) {
            return chain;
        }
        taken = heap().take(1 << class.0);
    }
    let (began, mut turns) = (sys::ticks(), 0);
    while class.exists() && 1 << class.0 < setting!(most_granules) {
        sys::rolled();
        if (taken.end - taken.start) >> class.0 != 0 {
            // SAFETY: the heap, or the turn, has just given those granules to this lane.
            return unsafe { Chain::new(taken.start * GRANULE_WORDS) };
        }
        // SAFETY: they were the last of a heap, and are this lane's too.
        unsafe { merge::stock(core::mem::take(&mut taken), class) };
        let chain = search(class);
        if chain != Chain::EMPTY {
            return chain;
        } else if Context::current().has_ended() {
            break;
        }
        if class.0 < HUGE_CLASS && heap().has(1 << class.0) {
            taken = heap().take(1 << class.0);
        } else if let Some(found) = sys::awaited(
            #[inline(always)]
            || take_turn(class),
        ) {
            let has_waited = sys::ticks().wrapping_sub(began) > MEMORY_PATIENCE.0 || turns > MEMORY_PATIENCE.1;
            if found.is_none() && has_waited {
                break;
            }
            (taken, turns) = (found.unwrap_or(0..0), turns + 1);
        } else {
            let is_over = || {
                fault::check_host(Context::current());
                Context::current().has_ended()
            };
            // SAFETY: it is called only when the holder has asked for help.
            merge::turn().wait(|| unsafe { merge::gather() }, is_over);
        }
    }
    // Even in a run that has ended, since this also tells the thread's block that it is leaving.
    run::out_of_memory(class.0);
    Chain::EMPTY
}

/// `None` if another lane has the turn. Else what the heap gave, or a block from elsewhere, if there is room for one.
#[inline(always)]
fn take_turn(class: Class) -> Option<Option<Range<u32>>> {
    if !merge::turn().try_take() {
        return None;
    }
    let found = match Heap(Context::current()) {
        heap if heap.has(1 << class.0) => Some(heap.take(1 << class.0)),
        // SAFETY: this lane has the turn.
        _ => Some(unsafe { merge::find(class) }).filter(|&first| first != 0).map(|first| first..first + (1 << class.0)),
    };
    merge::turn().end();
    Some(found)
}
