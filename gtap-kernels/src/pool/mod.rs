//! The pool: all task storage outside the private tiers, under one budget.
//!
//! Blocks are powers of two from 64 bytes up. Any lane may allocate or free at any time, inside a
//! task too. A request tries, in order: the worker's cache, the worker's arena, the free lists that
//! all workers share, and the untouched end of the heap.

pub mod free_list;

use self::free_list::Pop;
use crate::abi::{GRANULE_WORDS, MAX_GRANULES, Report, Status, word_of, worker};
use crate::context::{Context, setting};
use crate::fault;
use crate::sys::{self, Atomics, Local};

/// Size classes: a block of class `c` is `2^c` granules.
const CLASSES: u32 = MAX_GRANULES.ilog2() + 1;
/// Classes up to 32 KiB are common enough to have a cache and many free lists.
const SMALL_CLASSES: u32 = 10;
/// Free lists for each of the smallest classes. Larger ones have fewer, as they have fewer cells.
const STRIPES_A_CELL: u32 = 16;
const CELLS: u32 = Class(SMALL_CLASSES - 1).cells().0 + 1;
/// Free lists whose heads are read together.
const AT_ONCE: u32 = 4;
/// The words of the free lists' heads.
pub const FREE_LIST_WORDS: u32 = 2 * (CELLS * STRIPES_A_CELL + CLASSES - SMALL_CLASSES);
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
    const fn cells(self) -> (u32, u32) {
        let halvings = self.0.saturating_sub(3);
        (64 * (self.0 - halvings) + 128 - (128 >> halvings), 64 >> halvings)
    }

    #[inline(always)]
    fn stripes(self) -> u32 {
        if self.0 < SMALL_CLASSES { self.cells().1 * STRIPES_A_CELL } else { 1 }
    }

    /// The address of the head of one of this class's free lists.
    #[inline(always)]
    fn list(self, stripe: u32) -> u32 {
        let index = match self.0.checked_sub(SMALL_CLASSES) {
            None => self.cells().0 * STRIPES_A_CELL + (stripe & (self.stripes() - 1)),
            Some(large) => CELLS * STRIPES_A_CELL + large,
        };
        crate::abi::control::FREE_LISTS + 2 * index
    }

    /// The most blocks in a chain.
    #[inline(always)]
    fn chain_limit(self) -> u32 {
        if self.0 < 2 { 8 } else { 4 }
    }
}

/// Free blocks of one class that move as one: the first one's address, plus how many follow it.
/// The word at [`REST`] of each holds the chain after it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Chain(u32);

const REST: u32 = 1;

impl Chain {
    const EMPTY: Self = Self(0);

    #[inline(always)]
    fn first(self) -> u32 {
        self.0 & !(GRANULE_WORDS - 1)
    }

    #[inline(always)]
    fn len(self) -> u32 {
        if self == Self::EMPTY { 0 } else { self.0 % GRANULE_WORDS + 1 }
    }
}

/// One cell of a worker's cache, which holds a chain.
///
/// A class's cells form a circular stack with no bounds to check: going too far down finds empty
/// cells, and going too far up lengthens the chains. Swaps make each chain one lane's alone, however
/// lanes interleave, and the fences order one owner's accesses before the next one's.
#[derive(Clone, Copy)]
struct Cell(Local);

impl Cell {
    /// Moves the top of the stack, and gives the cell that it passed.
    #[inline(always)]
    fn step(local: Local, class: Class, up: bool) -> Self {
        let cache = local.at(worker::CACHE);
        let top = if up { cache.at(class.0).add(1) } else { cache.at(class.0).add(u32::MAX).wrapping_sub(1) };
        let (first, count) = class.cells();
        Self(cache.at(SMALL_CLASSES + first + (top & (count - 1))))
    }

    #[inline(always)]
    fn take(self) -> Chain {
        let chain = Chain(self.0.swap(0));
        if chain != Chain::EMPTY {
            Local::fence();
        }
        chain
    }

    /// Leaves `chain` here, and gives what another lane has left here meanwhile.
    #[inline(always)]
    fn leave(self, chain: Chain) -> Chain {
        Local::fence();
        Chain(self.0.swap(chain.0))
    }
}

/// Adds `blocks`, which may be negative, to the granules in the worker's cache, and gives the old sum.
///
/// Blocks that are freed on another worker than took them would in time fill every cache.
#[inline(always)]
fn count_cached(context: Context, class: Class, blocks: u32) -> i32 {
    context.local.at(worker::CACHED).add(blocks << class.0) as i32
}

/// The word address of a new block, or zero after ending the run for want of one.
#[inline(always)]
pub fn try_allocate(context: Context, class: Class) -> u32 {
    sys::count_storage(1 << class.0.min(CLASSES));
    let cell = (class.0 < SMALL_CLASSES).then(|| Cell::step(context.local, class, false));
    let mut chain = cell.map_or(Chain::EMPTY, Cell::take);
    let mut cached = u32::MAX;
    if chain == Chain::EMPTY {
        chain = from_arena(context, class).map_or_else(|| allocate_uncached(class), Chain);
        cached = chain.len().saturating_sub(1);
    }
    if cell.is_some() {
        count_cached(context, class, cached);
    }
    if let Some(cell) = cell.filter(|_| chain.len() > 1) {
        let displaced = cell.leave(Chain(context.pool.get(chain.first() + REST)));
        if displaced != Chain::EMPTY {
            free_uncached(displaced, class);
        }
    }
    chain.first()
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
    let mut surplus = Chain(block);
    if class.0 < SMALL_CLASSES {
        let cell = Cell::step(context.local, class, true);
        let rest = cell.take();
        if rest != Chain::EMPTY {
            context.pool.set(block + REST, rest.0);
        }
        surplus = Chain(block + rest.len());
        let has_room = count_cached(context, class, 1) < setting!(cache_granules).get() as i32;
        if has_room && surplus.len() < class.chain_limit() {
            surplus = cell.leave(surplus);
        }
    }
    if surplus != Chain::EMPTY {
        free_uncached(surplus, class);
    }
}

/// A stripe at random, so that lanes rarely meet, and none fills while others stay empty.
#[inline(always)]
fn any_stripe(context: Context) -> u32 {
    let thread = context.worker() << 10 | sys::block::thread();
    let mixed = thread.wrapping_mul(0x9e37_79b9).wrapping_add(sys::ticks().wrapping_mul(0x85eb_ca6b));
    (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 16
}

#[inline(never)]
fn free_uncached(chain: Chain, class: Class) {
    let context = Context::current();
    if class.0 < SMALL_CLASSES {
        count_cached(context, class, chain.len().wrapping_neg());
    }
    push_chain(context, chain, class);
}

#[inline(always)]
fn push_chain(context: Context, chain: Chain, class: Class) {
    Local::fence();
    if chain.len() == 1 {
        context.pool.set(chain.first() + REST, Chain::EMPTY.0);
    }
    // Whoever loses a race for one list tries another: retrying the same one does not scale.
    while !free_list::try_push(context.pool, class.list(any_stripe(context)), chain.first()) {}
}

/// A list that was not empty just now, if one of a few is not. Their heads are read together.
#[inline(always)]
fn stocked_list(context: Context, class: Class) -> u32 {
    if class.0 >= SMALL_CLASSES {
        return class.list(0);
    }
    // The lists' lengths drift apart, so a fixed number of tries would let memory grow with the number
    // of requests. The more of the heap is gone, the harder a request looks.
    let used = context.pool.load64(word_of!(Report, heap_used)).min(MAX_GRANULES.into()) as u32;
    let mut list = 0;
    for _ in 0..2 + (used >> setting!(pool_granules).get().ilog2().saturating_sub(5)).min(32) {
        sys::rolled();

        list = class.list(any_stripe(context) & !(AT_ONCE - 1));
        let heads = context.pool.at(list);
        let stocked =
            (0..AT_ONCE).fold(0u32, |stocked, index| stocked | u32::from(heads.load64(2 * index) as u32 != 0) << index);
        if stocked != 0 {
            return list + 2 * stocked.trailing_zeros();
        }
    }
    list
}

/// The chain on top of a list, or `None` if the list was empty.
#[inline(always)]
fn pop_chain(context: Context, mut list: impl FnMut() -> u32) -> Option<Chain> {
    loop {
        match free_list::try_pop(context.pool, list()) {
            Pop::Block(block) => return Some(Chain(block + Chain(context.pool.get(block + REST)).len())),
            Pop::Empty => return None,
            Pop::Lost => {}
        }
    }
}

#[inline(never)]
fn allocate_uncached(class: Class) -> Chain {
    let context = Context::current();
    if class.0 < CLASSES {
        if let Some(chain) = pop_chain(context, || stocked_list(context, class)) {
            return chain;
        }
        if let Some(chain) = from_heap(context, class).map(Chain).or_else(|| scavenge(context, class)) {
            return chain;
        }
    }
    fault::claim(Status::OutOfMemory, None, 64u64.saturating_mul(1 << class.0.min(63)), 0);
    Chain::EMPTY
}

/// A short run takes all it needs from its arenas, without a trip to shared state.
#[inline(always)]
fn from_arena(context: Context, class: Class) -> Option<u32> {
    let (size, granules) = (setting!(arena_granules).get(), 1 << class.0.min(SMALL_CLASSES));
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
fn scavenge(context: Context, class: Class) -> Option<Chain> {
    let first = any_stripe(context);
    for larger in (class.0..CLASSES).map(Class) {
        for stripe in first..first + larger.stripes() {
            sys::rolled();
            if context.has_ended() {
                return None;
            }
            let Some(chain) = pop_chain(context, || larger.list(stripe)) else { continue };
            if larger.0 == class.0 {
                return Some(chain);
            }
            if chain.len() > 1 {
                push_chain(context, Chain(context.pool.get(chain.first() + REST)), larger);
            }
            for half in (class.0..larger.0).map(Class) {
                sys::rolled();
                push_chain(context, Chain(chain.first() + half.words()), half);
            }
            return Some(Chain(chain.first()));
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
