//! What the host and the scheduler agree on. It is not public API: it changes with any release.
//!
//! Rust promises no layout agreement between two targets, so every type here is `repr(C)` and made
//! of fixed-width integers.

mod layout;
pub mod profile;
pub mod registers;
mod slice;
#[cfg(feature = "profiling")]
pub mod span;
mod words;

use bytemuck::{Contiguous, Pod, Zeroable};

pub use layout::{Capacity, Layout, Shape};
pub use slice::{Slice, WalkCounts};
pub(crate) use words::{RANGE_WORDS, block_area, frame, header, mailbox, pool, worker};

/// Lanes in a warp.
pub(crate) const LANES: u32 = 32;
/// Words of shared memory in which a whole warp works: 4 KiB, as `Warp::scratch` promises.
pub(crate) const WARP_SCRATCH_WORDS: u32 = 1024;
/// The most words that a task's arguments, or its result, may take.
pub const VALUE_WORDS: usize = 64;
/// Words in the pool's unit of allocation.
pub const GRANULE_WORDS: u32 = 16;
/// The same in bytes.
pub const GRANULE_BYTES: u64 = 4 * GRANULE_WORDS as u64;
/// The most granules that a link can address.
pub const MAX_GRANULES: u32 = 1 << 26;
/// The most bytes kept of a fault's file name, and of its message.
pub const TEXT_BYTES: usize = 256;

/// The settings of one run.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// The pool, whose first [`control::words`] words are zero at launch.
    pub pool: u64,
    /// A word of host memory that becomes nonzero to cancel the run.
    pub cancel: u64,
    pub timeout_ns: u64,
    pub profile: u64,
    pub profile_delay_ns: u64,
    pub profile_sizes: profile::Sizes,
    /// Two words of host memory through which the pool [grows](growth); zero if all of it is there from the start.
    pub growth: u64,
    /// The granules that the run starts with, and those to which it may extend them.
    pub pool_granules: u32,
    pub most_granules: u32,
    pub padding: u32,
    /// The first granule of the workers' arenas, and the size of each. The map and the heap follow them.
    pub arenas: u32,
    pub arena_granules: u32,
    /// The granules that a worker may keep in its cache: in blocks up to 512 bytes, and in larger ones.
    pub cache_granules: [u32; 2],
    pub workers: u32,
    /// Slots in the exchange, a power of two.
    pub ring_slots: u32,
    pub capacity: Capacity,
    /// Threads in a block-mode worker; zero in thread mode.
    pub block_threads: u32,
    pub block_scratch_words: u32,
    /// The root's place in the program's list.
    pub root: u32,
    /// The number of the first ticket. Tests start it near the point where it wraps.
    pub first_ticket: u32,
    #[cfg(feature = "profiling")]
    pub span: span::SpanSettings,
}

/// The kernel's one parameter.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub settings: Settings,
    /// The root's arguments, encoded.
    pub arguments: [u32; VALUE_WORDS],
}

/// Why a run ended. The first to be claimed stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u32)]
pub enum Status {
    /// Nothing was claimed: every task finished.
    Completed,
    Stopped,
    Cancelled,
    TimedOut,
    Panic,
    /// Details: the bytes asked for; and the path on which most tasks wait, plus one, if there is one.
    OutOfMemory,
    /// Details: the index, and the number of queues.
    BadQueue,
    Disagreement,
    UnlistedTask,
    StopType,
    /// Details: the count.
    TooManyChildren,
    StackOverrun,
}

/// What a run leaves at the start of the pool.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    pub status: u32,
    /// The faulting task's place in the program's list.
    pub task: u32,
    pub line: u32,
    pub column: u32,
    pub file_len: u32,
    pub message_len: u32,
    /// 1 once the root has written its result.
    pub delivered: u32,
    /// The pool's size, once the heap has run out; until then zero.
    pub pool_granules: u32,
    pub details: [u64; 2],
    pub start_ns: u64,
    pub end_ns: u64,
    pub tasks: u64,
    pub segments: u64,
    pub batches: u64,
    pub steals: u64,
    pub overflows: u64,
    /// Granules taken from the workers' arenas.
    pub arenas_used: u64,
    /// The heap's word. Until the heap runs out, it is the granules that have been asked of it.
    pub heap: u64,
    /// Free granules: those in the map, and at the end those in the workers' caches too.
    pub free_granules: u64,
    /// The root's result, encoded.
    pub result: [u32; VALUE_WORDS],
    /// The value given to `stop`, encoded.
    pub stop_value: [u32; VALUE_WORDS],
    pub file: [u8; TEXT_BYTES],
    pub message: [u8; TEXT_BYTES],
}

/// The word address of a field of a struct that starts at word 0.
macro_rules! word_of {
    ($type:ty, $($field:tt)+) => {
        (core::mem::offset_of!($type, $($field)+) / 4) as u32
    };
}
pub(crate) use word_of;

/// Word addresses of the shared state at the start of the pool, after the [`Report`].
pub mod control {
    /// Words in a cache line. Words that many workers poll each get their own.
    pub const LINE: u32 = 32;
    pub(crate) const REPORT_WORDS: u32 = size_of::<super::Report>() as u32 / 4;
    pub const TICKETS: u32 = REPORT_WORDS.next_multiple_of(LINE);
    /// The last step of time in which a worker read the cancel flag.
    pub const HOST_CHECK: u32 = TICKETS + LINE;
    /// The [`WalkCounts`](super::WalkCounts).
    pub const WALK_COUNTS: u32 = HOST_CHECK + LINE / 2;
    /// The turn at finding a new heap; where in the map to look next; and the next free list to merge.
    pub(crate) const TURN: u32 = HOST_CHECK + LINE;
    pub(crate) const MAP_PLACE: u32 = TURN + LINE;
    pub(crate) const NEXT_LIST: u32 = MAP_PLACE + 1;
    /// Copies of the flag that ends the run.
    pub const END_FLAGS: u32 = MAP_PLACE + LINE;
    pub const END_FLAG_COPIES: u32 = 32;
    pub const FREE_LISTS: u32 = END_FLAGS + END_FLAG_COPIES * LINE;
    pub const RING: u32 = (FREE_LISTS + super::pool::FREE_LIST_WORDS).next_multiple_of(LINE);

    /// Slots enough that a giver never waits for one: every worker may give 32 packets on one check
    /// of the demand, on top of those left waiting before long batches.
    pub const fn ring_slots(workers: u32) -> u32 {
        (34 * workers).next_power_of_two()
    }

    /// Idle workers less waiting packets, from the word at [`TICKETS`].
    #[inline(always)]
    pub const fn demand(tickets: u64, workers: u32) -> i32 {
        tickets as i32 + workers as i32 - 1
    }

    /// The two words after the ring in which a worker tells the host how many tasks it has started.
    #[inline(always)]
    pub const fn tasks_of(worker: u32, ring_slots: u32) -> u32 {
        RING + ring_slots + 2 * worker
    }

    /// The words that must be zero at launch. A ring has more than 32 slots for each worker.
    #[inline(always)]
    pub const fn words(ring_slots: u32) -> u32 {
        tasks_of(ring_slots / 32, ring_slots).next_multiple_of(LINE)
    }
}

/// The words of host memory through which a run asks for a larger pool. Both count granules.
pub mod growth {
    /// The size that a run wants. The host sets it to zero when it has done what it can.
    pub const WANTED: u64 = 0;
    pub const GRANTED: u64 = 4;
}

/// Set in the address of a view that host code holds, so that only a run can use it.
pub const HOST_HANDLE: u64 = 1 << 63;
