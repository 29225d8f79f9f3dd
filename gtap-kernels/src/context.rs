//! What code running on a worker can find without being handed it.

use crate::abi::{GRANULE_WORDS, Settings, control, header, word_of, worker};
use crate::sys::{self, Atomics, Global, Local};

/// The calling worker's memories.
#[derive(Clone, Copy)]
pub struct Context {
    /// The worker's private memory.
    pub local: Local,
    pub pool: Global,
}

/// Reads a field of the run's [`Settings`] from the block's header.
macro_rules! setting {
    ($($field:tt)+) => {
        $crate::sys::Local::origin().at($crate::abi::word_of!($crate::abi::Settings, $($field)+))
    };
}
pub(crate) use setting;

impl Context {
    /// # Panics
    /// On the host, outside a task.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn current() -> Self {
        Self::of_warp(sys::warp_in_block())
    }

    /// The context of warp number `warp` of this block.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn of_warp(warp: u32) -> Self {
        let origin = Local::origin();
        // The stride is zero in block mode, where all warps belong to one worker.
        let offset = origin.at(header::FIRST_WORKER).get() + warp * origin.at(header::WORKER_WORDS).get();
        Self { local: origin.at(offset), pool: Self::pool() }
    }

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn pool() -> Global {
        let words = u64::from(setting!(pool_granules).get()) * u64::from(GRANULE_WORDS);
        Global::new(Local::origin().at(word_of!(Settings, pool)).get64(), words)
    }

    /// The run's settings. The compiler drops the reads of fields that are not used.
    #[inline(always)]
    pub fn settings() -> Settings {
        bytemuck::cast(core::array::from_fn::<u32, { header::WORKER_WORDS as usize }, _>(|word| {
            Local::origin().at(word as u32).get()
        }))
    }

    #[inline(always)]
    pub fn worker(self) -> u32 {
        self.local.at(worker::NUMBER).get()
    }

    /// Threads in a block-mode worker; zero in thread mode.
    #[inline(always)]
    pub fn block_threads(self) -> u32 {
        setting!(block_threads).get()
    }

    /// The address of this worker's copy of the flag that ends the run.
    #[inline(always)]
    pub fn end_flag(self) -> u32 {
        control::END_FLAGS + self.worker() % control::END_FLAG_COPIES * control::LINE
    }

    /// Whether the run is over. Relaxed: a worker that sees the flag reads nothing more.
    #[inline(always)]
    pub fn has_ended(self) -> bool {
        self.pool.load(self.end_flag()) != 0
    }
}
