//! The pool: all task storage outside the private tiers, under one budget.
//!
//! Blocks are powers of two from 64 bytes up. Any lane may allocate or free at any time, inside a
//! task too. A request tries, in order: the worker's cache, the worker's arena, the free lists that
//! all workers share, and the untouched end of the heap.

pub mod free_list;

use crate::abi::{GRANULE_WORDS, MAX_GRANULES, Report, Status, word_of, worker};
use crate::context::{Context, setting};
use crate::fault;
use crate::sys::{self, Atomics, Local};

/// Size classes: a block of class `c` is `2^c` granules.
const CLASSES: u32 = MAX_GRANULES.ilog2() + 1;
/// Classes up to 32 KiB are common enough to have a cache and many free lists.
const SMALL_CLASSES: u32 = 10;
const STRIPES: u32 = 256;
/// The words of the free lists' heads.
pub const FREE_LIST_WORDS: u32 = 2 * (SMALL_CLASSES * STRIPES + CLASSES - SMALL_CLASSES);
/// The words of a worker's cache: a counter for each class, then their cells.
pub const CACHE_WORDS: u32 = SMALL_CLASSES + Class(SMALL_CLASSES - 1).cells().0 + 1;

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
    const fn cells(self) -> (u32, u32) {
        if self.0 < 3 { (64 * self.0, 64) } else { (320 - (128 >> (self.0 - 3)), 64 >> (self.0 - 3)) }
    }

    /// The address of the head of one of this class's free lists.
    #[inline(always)]
    fn list(self, stripe: u32) -> u32 {
        let index = match self.0.checked_sub(SMALL_CLASSES) {
            None => self.0 * STRIPES + stripe % STRIPES,
            Some(large) => SMALL_CLASSES * STRIPES + large,
        };
        crate::abi::control::FREE_LISTS + 2 * index
    }
}

/// Moves a class's cache up or down by one, and trades `block` for what the cell there holds.
///
/// The cache is a circular stack with no bounds to check: going too far down finds empty cells, and
/// going too far up pushes out the oldest block. The swap makes each block one lane's alone, however
/// lanes interleave, and the fence orders the last owner's accesses before the next one's.
#[inline(always)]
fn trade(local: Local, class: Class, block: u32) -> (u32, u32) {
    let cache = local.at(worker::CACHE);
    let top = match block {
        0 => cache.at(class.0).add(u32::MAX).wrapping_sub(1),
        _ => cache.at(class.0).add(1),
    };
    let (first, count) = class.cells();
    if block != 0 {
        Local::fence();
    }
    let found = cache.at(SMALL_CLASSES + first + (top & (count - 1))).swap(block);
    if found != 0 {
        Local::fence();
    }
    (found, top)
}

/// The word address of a new block, or zero after ending the run for want of one.
#[inline(always)]
pub fn try_allocate(context: Context, class: Class) -> u32 {
    sys::count_storage(1 << class.0.min(CLASSES));
    let (cached, salt) = if class.0 < SMALL_CLASSES { trade(context.local, class, 0) } else { (0, 0) };
    if cached != 0 { cached } else { allocate_uncached(class, salt) }
}

/// The word address of a new block, for task code, which does not go on without one.
#[inline(always)]
pub fn allocate(context: Context, class: Class) -> u32 {
    match try_allocate(context, class) {
        0 => sys::abandon(),
        block => block,
    }
}

#[inline(always)]
pub fn free(context: Context, block: u32, class: Class) {
    sys::count_storage(-(1 << class.0));
    let (evicted, salt) = if class.0 < SMALL_CLASSES { trade(context.local, class, block) } else { (block, 0) };
    if evicted != 0 {
        free_uncached(evicted, class, salt);
    }
}

/// Picks a stripe so that lanes and workers rarely meet, and none fills while others stay empty.
#[inline(always)]
fn stripe(context: Context, salt: u32) -> u32 {
    (context.worker().wrapping_mul(0x9e37_79b9) ^ sys::ticks().wrapping_mul(0x85eb_ca6b)).wrapping_add(salt << 24) >> 24
}

#[inline(never)]
fn free_uncached(block: u32, class: Class, salt: u32) {
    let context = Context::current();
    free_list::push(context.pool, class.list(stripe(context, salt)), block);
}

#[inline(never)]
fn allocate_uncached(class: Class, salt: u32) -> u32 {
    let context = Context::current();
    if class.0 < CLASSES {
        let stripe = stripe(context, salt);
        let found = from_arena(context, class)
            .or_else(|| free_list::pop(context.pool, class.list(stripe)))
            .or_else(|| free_list::pop(context.pool, class.list(stripe + 101)))
            .or_else(|| from_heap(context, class))
            .or_else(|| scavenge(context, class));
        if let Some(block) = found {
            return block;
        }
    }
    fault::claim(Status::OutOfMemory, None, 64u64.saturating_mul(1 << class.0.min(63)), 0);
    0
}

/// A short run takes all it needs from its arenas, without a trip to shared state.
#[inline(always)]
fn from_arena(context: Context, class: Class) -> Option<u32> {
    let (size, granules) = (setting!(arena_granules).get(), 1 << class.0);
    let used = context.local.at(worker::ARENA);
    // Looking first keeps a full arena's counter from growing until it wraps.
    if class.0 >= SMALL_CLASSES || used.add(0) + granules > size {
        return None;
    }
    let offset = used.add(granules);
    (offset + granules <= size).then(|| (setting!(arenas).get() + context.worker() * size + offset) * GRANULE_WORDS)
}

/// Relaxed: the counter hands out words that nobody has touched in this run.
#[inline(always)]
fn from_heap(context: Context, class: Class) -> Option<u32> {
    let start = setting!(arenas).get() + setting!(workers).get() * setting!(arena_granules).get();
    let (size, granules) = (u64::from(setting!(pool_granules).get() - start), 1 << class.0);
    let used = word_of!(Report, heap_used);
    // A large request that cannot fit must not use up the room that small ones still have.
    if class.0 >= SMALL_CLASSES && context.pool.load64(used) + granules > size {
        return None;
    }
    let offset = context.pool.add64(used, granules);
    (offset + granules <= size).then(|| (start + offset as u32) * GRANULE_WORDS)
}

/// The last resort: looks in every list of this class or larger, and splits what it finds.
#[inline(always)]
fn scavenge(context: Context, class: Class) -> Option<u32> {
    for larger in class.0..CLASSES {
        let stripes = if larger < SMALL_CLASSES { STRIPES } else { 1 };
        let first = stripe(context, 0);
        if let Some(block) =
            (0..stripes).find_map(|step| free_list::pop(context.pool, Class(larger).list(first + step)))
        {
            for rest in (class.0..larger).map(Class) {
                free_list::push(context.pool, rest.list(first), block + rest.words());
            }
            return Some(block);
        }
    }
    None
}

/// A block that task code owns, freed when it is dropped.
pub struct Owned {
    /// Zero for none.
    pub at: u32,
    pub class: Class,
}

impl Owned {
    pub const NONE: Self = Self { at: 0, class: Class(0) };

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn new(words: u64) -> Self {
        let class = Class::holding(words);
        Self { at: allocate(Context::current(), class), class }
    }

    /// One word for both fields, since a block's address has its low bits clear.
    #[inline(always)]
    pub fn into_word(self) -> u32 {
        let word = (self.at / GRANULE_WORDS) << 5 | self.class.0;
        core::mem::forget(self);
        word
    }

    #[inline(always)]
    pub fn from_word(word: u32) -> Self {
        Self { at: (word >> 5) * GRANULE_WORDS, class: Class(word & 31) }
    }
}

impl Drop for Owned {
    #[inline(always)]
    fn drop(&mut self) {
        if self.at != 0 && sys::in_task() {
            free(Context::current(), self.at, self.class);
        }
    }
}
