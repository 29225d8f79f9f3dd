//! The fixed words of a block, of a worker, and of what they hold.

use super::{LANES, Settings, Shape, VALUE_WORDS};

/// Words in a range's entry.
pub const RANGE_WORDS: u32 = 5;

/// The first words of a frame, the same in the private tier and in the pool.
pub mod frame {
    /// The children that have not finished.
    pub const PENDING: u32 = 0;
    pub const LINK: u32 = 1;
}

/// Words at the start of a block's memory, after a copy of the [`Settings`].
pub mod header {
    pub const SETTINGS_WORDS: u32 = size_of::<super::Settings>() as u32 / 4;
    /// The distance between two warps' workers.
    pub const WORKER_WORDS: u32 = SETTINGS_WORDS;
    pub const FIRST_WORKER: u32 = WORKER_WORDS + 1;
    pub const TASKS: u32 = FIRST_WORKER + 1;
    /// Where the first worker's [area](super::block_area) starts.
    pub const BLOCK_AREA: u32 = TASKS + 1;
    /// The tag of the root's result type, in two words.
    pub const RESULT_TAG: u32 = BLOCK_AREA + 1;
    /// In block mode, not zero once a thread has faulted, and once the scheduler is done.
    pub const FAULTED: u32 = RESULT_TAG + 2;
    pub const DISMISSED: u32 = FAULTED + 1;
    /// Where a worker's frames start, the words of each, and the word that holds its path or zero.
    pub const FRAMES: u32 = DISMISSED + 1;
    pub const FRAME_WORDS: u32 = FRAMES + 1;
    pub const FRAME_PATH: u32 = FRAME_WORDS + 1;
    /// A row for each task function: its tag in two words, and its first path.
    pub const TABLE: u32 = FRAME_PATH + 1;
    pub const ROW_WORDS: u32 = 3;
}

/// Words at the start of a worker's memory, which code reaches without knowing the program. All start as
/// zero, and each belongs to the part that is named beside it.
pub mod worker {
    /// `run::Context`: the worker's number, and the task function that is running.
    pub const NUMBER: u32 = 0;
    pub const TASK: u32 = 1;
    /// `pool`: granules taken from this worker's arena.
    pub const ARENA: u32 = 2;
    /// `observe`: named ranges ended so far.
    #[cfg(feature = "profiling")]
    pub const NAMED_RANGES: u32 = 3;
    /// `run::fault`: when this worker last offered to check for a timeout or a cancel.
    pub const LAST_HOST_CHECK: u32 = 4;
    /// `task::Detached`: the number of tasks in the chains.
    pub const DETACHED_COUNT: u32 = 5;
    /// `pool`: granules in this worker's cache, in two words: tiny blocks and others.
    pub const CACHED: u32 = 6;
    /// `task::Detached`: for each lane, the latest of a chain of tasks.
    pub const DETACHED: u32 = 8;

    /// Where the parts save what they keep in registers, around the slow path.
    pub mod saved {
        const FIRST: u32 = super::DETACHED + super::super::LANES;
        pub const FREE_FRAMES: u32 = FIRST;
        pub const COMPLETIONS: u32 = FIRST + 1;
        /// Three words.
        pub const TIMER: u32 = FIRST + 2;
        pub const GIVE_AT: u32 = FIRST + 5;
        pub const RANGES: u32 = FIRST + 6;
        pub const LEAF_LISTS: u32 = FIRST + 7;
        pub const SPARE_BLOCKS: u32 = FIRST + 8;
        pub(super) const END: u32 = FIRST + 9;
    }

    /// `run::Statistics`: five counts of two words.
    pub const STATISTICS: u32 = saved::END;
    /// `store::Backlog`: its oldest packet, its newest, and its length.
    pub const BACKLOG: u32 = STATISTICS + 10;
    /// `worker::Demand`: the packets wanted, which `run::Context` also reads, and the ticks at the last steal or gift.
    pub const DEMAND: u32 = BACKLOG + 3;
    /// `store::reclaim`: frames taken back from the pool since the worker last shared or stole.
    pub const RECLAIMED: u32 = DEMAND + 2;
    /// `exec`: the loop body whose last batch here was short, as its place in the program plus one.
    pub const QUICK_LOOP: u32 = RECLAIMED + 1;
    /// `worker::Queue`: 1 while the worker holds the ticket that it starts with, and that ticket.
    pub const FIRST_TICKET: u32 = QUICK_LOOP + 1;
    /// `observe`: the recorder's registers, then its summary.
    pub const RECORDER: u32 = FIRST_TICKET + 2;
    pub const SUMMARY: u32 = RECORDER + if cfg!(feature = "profiling") { 6 } else { 0 };
    /// `pool`: the cache.
    pub const CACHE: u32 = SUMMARY + if cfg!(feature = "profiling") { 10 } else { 0 };
    pub const WORDS: u32 = CACHE + super::pool::CACHE_WORDS;
}

/// The room that the pool needs, in each worker and in the control words.
pub mod pool {
    use crate::abi::{MAX_GRANULES, control};
    use crate::tuning::{LISTS_A_CELL, SMALL_CLASSES};

    /// Size classes: a block of class `c` is `2^c` granules.
    pub const CLASSES: u32 = MAX_GRANULES.ilog2() + 1;
    /// The cells of a cache, over all classes.
    pub const CELLS: u32 = cells_of(SMALL_CLASSES - 1).0 + 1;
    /// A counter for each small class, then their cells.
    pub const CACHE_WORDS: u32 = SMALL_CLASSES + CELLS;
    /// The small classes' counts of stocked lists, which come before the lists' heads.
    pub const COUNT_WORDS: u32 = SMALL_CLASSES * control::LINE;
    /// Those counts and heads.
    pub const FREE_LIST_WORDS: u32 = COUNT_WORDS + 2 * (CELLS * LISTS_A_CELL + CLASSES - SMALL_CLASSES);

    /// The bits of the heap's word that hold its cursor. The rest hold its end.
    pub const HEAP_CURSOR_BITS: u32 = 64 - MAX_GRANULES.ilog2();

    /// The granules of the map, which has a bit for each of the pool's.
    #[inline(always)]
    pub const fn map_granules(pool_granules: u32) -> u32 {
        pool_granules.div_ceil(32 * crate::abi::GRANULE_WORDS)
    }

    /// The first of a small class's cells, and how many it has: 64, then halving.
    #[inline(always)]
    pub const fn cells_of(class: u32) -> (u32, u32) {
        let halvings = class.saturating_sub(3);
        (64 * (class - halvings) + 128 - (128 >> halvings), 64 >> halvings)
    }
}

/// The part of a worker's memory that the threads of a block task, or of a warp task, all use. It starts as zero.
///
/// In order: two barrier sites, a word for each thread's turn and marks, a cell for each thread's
/// part in a collective, the scratch, and the [`mailbox`].
pub mod block_area {
    use super::{LANES, Settings, Shape, mailbox};
    use crate::abi::WARP_SCRATCH_WORDS;

    pub const TURNS: u32 = 4;
    /// Words of a thread's cell.
    pub const CELL_WORDS: u32 = 4;

    pub const fn scratch_at(threads: u32) -> u32 {
        TURNS + threads * (1 + CELL_WORDS)
    }

    #[inline(always)]
    pub const fn words(shape: &Shape, settings: &Settings) -> u32 {
        let (threads, scratch_words) = if shape.is_block_mode() {
            (settings.block_threads, settings.block_scratch_words)
        } else {
            (LANES, WARP_SCRATCH_WORDS)
        };
        scratch_at(threads) + scratch_words + mailbox::child_at(shape, shape.width)
    }
}

/// Where the scheduler posts a segment for all the threads of a block or a warp, and thread 0 posts the outcome.
pub mod mailbox {
    use super::{Shape, VALUE_WORDS};

    /// The futures' pinned block.
    pub const PINNED: u32 = 0;
    /// A block to free after the next segment.
    pub const SPENT: u32 = 1;
    /// The words of thread 0's future that the others copy, as `first << 16 | end`.
    pub const LANDING: u32 = 2;
    /// A waiting task's frame keeps the words above.
    pub const KEPT_WORDS: u32 = 3;
    pub const FUNCTION: u32 = 3;
    pub const RESUMED: u32 = 4;
    /// The children of all the threads' groups.
    pub const TOTAL: u32 = 5;
    /// The wait's site or zero, then its queue, children, block and form.
    pub const OUTCOME: u32 = 6;
    /// The arguments, or the result.
    pub const VALUE: u32 = OUTCOME + 5;

    /// Where a child of a `join` is: its path, its landing and its arguments.
    #[inline(always)]
    pub const fn child_at(shape: &Shape, child: u32) -> u32 {
        VALUE + VALUE_WORDS as u32 + child * (2 + shape.argument_words)
    }
}
