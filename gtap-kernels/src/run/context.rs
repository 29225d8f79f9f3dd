//! What code running on a worker can find without being handed it.

use crate::abi::{GRANULE_WORDS, Settings, control, header, worker};
use crate::sys::{self, Address, Atomic, Global, Local, Memory, Numbers};

/// Reads a field of the run's [`Settings`] from the block's header.
macro_rules! setting {
    ($($field:tt)+) => {
        $crate::sys::header().get($crate::abi::word_of!($crate::abi::Settings, $($field)+))
    };
}

/// The same, for a field of 64 bits.
macro_rules! setting64 {
    ($field:ident) => {
        $crate::sys::header().get64($crate::abi::word_of!($crate::abi::Settings, $field))
    };
}
pub(crate) use {setting, setting64};

/// The run's settings. The compiler drops the reads of fields that are not used.
#[inline(always)]
pub fn settings() -> Settings {
    bytemuck::cast(core::array::from_fn::<u32, { header::SETTINGS_WORDS as usize }, _>(|word| {
        sys::header().get(word as u32)
    }))
}

/// The start of the pool.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub fn pool() -> Global {
    let words = u64::from(setting!(most_granules)) * u64::from(GRANULE_WORDS);
    Global::new(setting64!(pool), words)
}

/// The fixed words of a worker, which [`worker`] shares out among its parts.
pub type WorkerWords = Numbers<{ worker::WORDS }>;

/// The calling worker's memories: its own, as [`Layout`](crate::abi::Layout) has it, and the run's pool.
#[derive(Clone, Copy)]
pub struct Context {
    local: Local,
    pool: Global,
}

impl Context {
    /// # Safety
    /// They are this worker's memory, with its fixed words zeroed, and the pool of its launch.
    #[inline(always)]
    pub unsafe fn new(local: Local, pool: Global) -> Self {
        Self { local, pool }
    }

    /// # Panics
    /// On the host, outside a task.
    #[gtap_macros::inlined]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn current() -> Self {
        Self::of_own_warp(sys::warp_in_block())
    }

    /// The same for the whole warp, which tells the compiler that all lanes have one address.
    #[inline(always)]
    pub fn of_warp() -> Self {
        Self::of_own_warp(sys::uniform(sys::warp_in_block()))
    }

    #[gtap_macros::inlined]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn of_own_warp(warp: u32) -> Self {
        let header = sys::header();
        // The stride is zero in block mode, where all warps belong to one worker.
        let offset = header.get(header::FIRST_WORKER) + warp * header.get(header::WORKER_WORDS);
        Self { local: Local::origin().at(offset), pool: pool() }
    }

    /// The same context, found anew: else the compiler works out the addresses of every rare step up
    /// front, and holds them all in registers.
    #[inline(always)]
    pub fn afresh(self) -> Self {
        Self { local: self.local.unknown(), pool: pool() }
    }

    #[inline(always)]
    pub fn local(self) -> Local {
        self.local
    }

    #[inline(always)]
    pub fn pool(self) -> Global {
        self.pool
    }

    #[inline(always)]
    pub fn words(self) -> WorkerWords {
        // SAFETY: a worker's memory starts with these words, zeroed, and only its own threads reach them.
        unsafe { Numbers::new(self.local) }
    }

    /// This worker's number.
    #[inline(always)]
    pub fn worker(self) -> u32 {
        self.words().get(worker::NUMBER)
    }

    /// Whether other workers wanted work when this one last looked.
    #[inline(always)]
    pub fn saw_demand(self) -> bool {
        self.words().get(worker::DEMAND) > 0
    }

    /// One of the pool's [`control`] words, or of the report's that workers update together.
    #[inline(always)]
    pub fn control(self, at: u32) -> impl Atomic<u32> {
        assert!(at < control::RING);
        // SAFETY: every pool starts with these words, zeroed. Those that are written plainly belong to
        // a `Claim` or to the root's result, and nobody asks for them here.
        unsafe { self.pool.atomic(at) }
    }

    /// The same, for two words.
    #[inline(always)]
    pub fn control64(self, at: u32) -> impl Atomic<u64> {
        assert!(at < control::RING && at.is_multiple_of(2));
        // SAFETY: the pair is aligned, and among the control words, whose number is even.
        unsafe { self.pool.atomic64(at) }
    }

    /// Where this worker tells the host how many tasks it has started.
    #[inline(always)]
    pub(super) fn tasks_for_host(self) -> impl Atomic<u64> {
        // SAFETY: the control words end with an aligned pair for each worker, which has no other use.
        unsafe { self.pool.atomic64(control::tasks_of(self.worker(), super::setting!(ring_slots))) }
    }

    /// One of the copies of the flag that ends the run.
    #[inline(always)]
    pub(super) fn end_flag(self, copy: u32) -> impl Atomic<u32> {
        // SAFETY: the remainder keeps it among the flags, which are only ever used as atomics.
        unsafe { self.pool.atomic(control::END_FLAGS + copy % control::END_FLAG_COPIES * control::LINE) }
    }

    /// Whether the run is over. Relaxed: a worker that sees the flag reads nothing more.
    #[inline(always)]
    pub fn has_ended(self) -> bool {
        self.end_flag(self.worker()).load() != 0
    }
}
