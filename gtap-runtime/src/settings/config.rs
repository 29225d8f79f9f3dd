//! A runtime's settings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use gtap_kernels::abi::{Capacity, GRANULE_BYTES, MAX_GRANULES};

use crate::error::{Error, Result};

const BUDGET_VARIABLE: &str = "GTAP_MEMORY_BUDGET";
/// With no budget set, the pool starts at this size, and may grow to one part in so many of the device's memory.
const FIRST_POOL_BYTES: u64 = 256 << 20;
const DEVICE_SHARE: u64 = 8;

/// The bytes of task memory that a runtime starts with, and the most that it may come to.
#[derive(Clone, Copy)]
pub struct Budget {
    pub first: u64,
    pub most: u64,
}

/// Where tasks run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// On a GPU if there is one and the `gpu` feature is on, else on the CPU.
    #[default]
    Auto,
    /// On an NVIDIA GPU.
    Cuda,
    /// On threads of the host, by the same scheduler.
    Cpu,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Cuda => "cuda",
            Self::Cpu => "cpu",
        })
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = [Self::Auto, Self::Cuda, Self::Cpu]
            .into_iter()
            .find(|backend| name.eq_ignore_ascii_case(&backend.to_string()));
        known.ok_or_else(|| Error::setting("backend", name, "auto, cuda or cpu"))
    }
}

/// The settings of a [`Runtime`](crate::Runtime). The defaults suit most programs.
///
/// A later release may retune the defaults that affect only speed, or raise those that are limits.
/// [`Runtime::geometry`](crate::Runtime::geometry) tells what a runtime chose.
///
/// ```
/// use std::time::Duration;
/// use gtap_runtime::{Backend, Config};
///
/// let config = Config::default().backend(Backend::Cpu).workers(2).timeout(Duration::from_secs(5));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) backend: Backend,
    pub(crate) device: u32,
    /// How many GPUs after `device` to go, round and round.
    pub(crate) local_rank: u32,
    pub(crate) workers: Option<u32>,
    pub(crate) workers_per_sm: Option<u32>,
    pub(crate) block_size: Option<u32>,
    pub(crate) block_scratch: usize,
    pub(crate) reserved_sms: u32,
    memory_budget: Option<u64>,
    pub(crate) lent_task_memory: bool,
    pub(crate) stack_size: Option<usize>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) slice: Option<Duration>,
    pub(crate) checkpoint_interval: Duration,
    pub(crate) profile_capacity_per_warp: u32,
    pub(crate) profile_capacity_per_block: u32,
    pub(crate) profile_range_capacity: u32,
    pub(crate) profile_delay: Duration,
    pub(crate) profile_every_run: bool,
    pub(crate) profile_span: bool,
    pub(crate) tier: Option<Capacity>,
    pub(crate) first_ticket: u32,
    pub(crate) most_shared_bytes: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            device: 0,
            local_rank: 0,
            workers: None,
            workers_per_sm: None,
            block_size: None,
            block_scratch: 0,
            reserved_sms: 0,
            memory_budget: None,
            lent_task_memory: false,
            stack_size: None,
            timeout: None,
            slice: None,
            checkpoint_interval: Duration::from_secs(60),
            profile_capacity_per_warp: 15_000,
            profile_capacity_per_block: 15_000,
            profile_range_capacity: 1_000,
            profile_delay: Duration::ZERO,
            profile_every_run: false,
            profile_span: false,
            tier: None,
            first_ticket: 0,
            most_shared_bytes: u32::MAX,
        }
    }
}

macro_rules! setters {
    ($($(#[$attribute:meta])* $name:ident($value:ident: $type:ty);)*) => {$(
        $(#[$attribute])*
        pub fn $name(mut self, $value: $type) -> Self {
            self.$name = $value.into();
            self
        }
    )*};
}

#[allow(clippy::useless_conversion)]
impl Config {
    setters! {
        /// Where tasks run. The default is [`Backend::Auto`].
        backend(backend: Backend);
        /// The GPU's number, as CUDA counts them. The default is 0.
        device(ordinal: u32);
        /// The number of workers: warps in thread mode, blocks in block mode, threads on the CPU.
        /// The default fills the GPU, or takes every core.
        workers(count: u32);
        /// The workers to fit on each of a GPU's multiprocessors, by giving each fewer registers and a
        /// smaller private tier. The default favours tiny tasks; long ones that wait on memory often
        /// run faster with more. It is an upper limit, and the CPU ignores it.
        workers_per_sm(count: u32);
        /// Threads a block, a multiple of 32 up to 1,024. In block mode the default is 128. In
        /// thread mode it only groups the warps, by default into one block a multiprocessor.
        block_size(threads: u32);
        /// Bytes of shared scratch for each block-mode worker. The default is none.
        block_scratch(bytes: usize);
        /// Multiprocessors to leave to other kernels. In block mode it leaves that much room, but
        /// the GPU decides where.
        reserved_sms(count: u32);
        /// A hard limit on the bytes of all task storage, up to 4 GiB. The default is `GTAP_MEMORY_BUDGET` (such as
        /// `512MiB`). With neither, the runtime starts with 256 MiB and takes more as runs need it: up to an eighth of the
        /// GPU's memory and 4 GiB, or 2 GiB on the CPU. Buffers, profiles and thread stacks are not counted.
        memory_budget(bytes: u64);
        /// Allocates no task memory. Every run is then an [`enqueue`](crate::Runtime::enqueue) that lends its own.
        lent_task_memory(is_lent: bool);
        /// Bytes of stack for each thread, which plain recursion inside a task uses. On a GPU the default
        /// suits the program: none if it has no recursion, and else from 4 KiB up. It is on top of the
        /// kernel's own frame, and raises the limit of the whole CUDA context. On the CPU it is never less
        /// than 8 MiB.
        stack_size(bytes: usize);
        /// Ends a run with [`Error::TimedOut`] this long after it starts. The default is never.
        timeout(limit: Duration);
        /// How long a resumable root walk runs before it pauses and is launched again. The default is a second, or
        /// 100 ms on a GPU that has a watchdog.
        slice(length: Duration);
        /// The time between two saves of a checkpoint. The default is a minute.
        checkpoint_interval(interval: Duration);
        /// Intervals that each worker records in thread mode, at 16 bytes each. The default is 15,000.
        profile_capacity_per_warp(intervals: u32);
        /// Intervals that each worker records in block mode, at 16 bytes each. The default is 15,000.
        profile_capacity_per_block(intervals: u32);
        /// Named ranges that each worker records, at 32 bytes each. The default is 1,000.
        profile_range_capacity(ranges: u32);
        /// Starts recording intervals and ranges this long after a run starts.
        profile_delay(delay: Duration);
        /// Keeps the profile of every run since the last reset, in place of only the last.
        profile_every_run(keep: bool);
        /// Has each profile measure the run's work and its span, or critical path. That slows the run further, and
        /// takes shared memory. It cannot be combined with `profile_delay`.
        profile_span(measure: bool);
        /// For tests: the number of the first ticket.
        #[doc(hidden)]
        first_ticket(ticket: u32);
        /// For tests: uses no more of a multiprocessor's shared memory than a smaller GPU has.
        #[doc(hidden)]
        most_shared_bytes(bytes: u32);
    }

    /// For tests: the size of the private tier, raised to the least that works.
    #[doc(hidden)]
    pub fn tier(mut self, tasks: u32, frames: u32, ranges: u32) -> Self {
        self.tier = Some(Capacity { tasks, frames, ranges });
        self
    }

    /// The budget on a device that has `device_bytes` of memory.
    pub(crate) fn budget(&self, device_bytes: u64) -> Result<Budget> {
        let fixed = |bytes| Budget { first: bytes, most: bytes };
        match (self.memory_budget, std::env::var_os(BUDGET_VARIABLE)) {
            (Some(bytes), _) => Ok(fixed(bytes)),
            (None, Some(text)) if !text.is_empty() => {
                let text = text.to_string_lossy();
                let size = text.trim().parse::<ByteSize>();
                size.map(|size| fixed(size.as_u64()))
                    .map_err(|_| Error::setting(BUDGET_VARIABLE, text, "a size such as 512MiB"))
            }
            (None, _) if self.lent_task_memory => Ok(fixed(FIRST_POOL_BYTES)),
            (None, _) => {
                let most =
                    (device_bytes / DEVICE_SHARE).clamp(FIRST_POOL_BYTES, u64::from(MAX_GRANULES) * GRANULE_BYTES);
                Ok(Budget { first: FIRST_POOL_BYTES, most })
            }
        }
    }
}
