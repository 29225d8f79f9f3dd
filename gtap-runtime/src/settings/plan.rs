//! Deciding the grid, the private tier and the pool, and refusing settings that cannot work.

use bytemuck::Zeroable;
use bytesize::ByteSize;
use gtap_kernels::abi::{
    Capacity, GRANULE_BYTES, GRANULE_WORDS, Layout, MAX_GRANULES, Settings, Shape, control, profile,
};

use super::config::{Budget, Config};
use crate::error::{Error, Result};

/// The most workers that a packet has room to name.
const MAX_WORKERS: u32 = 1 << 18;
/// The least heap that is worth starting a run with.
const LEAST_HEAP: u64 = 64 << 10;
/// The arenas together take one part in this many of the budget.
const ARENAS_SHARE: u32 = 16;
/// Batches that a private stack holds when memory allows. A binary tree spills about once in
/// two to this power batches.
pub const FULL_DEPTH: u32 = 14;

/// The same for a program of warp tasks or steps that has no `join`.
const NO_JOIN_DEPTH: u32 = 3;

/// A tier shallower than this spills often. It then has fewer ranges, which are cheaper to spill than frames.
const SHORT_OF_ROOM: u32 = 10;

/// The shape and cost of a runtime's launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Geometry {
    /// Warps in thread mode, blocks in block mode; threads on the CPU.
    pub workers: u32,
    /// Blocks in the grid.
    pub grid_size: u32,
    /// Threads a block.
    pub block_size: u32,
    /// Bytes of shared memory a block.
    pub shared_bytes: u32,
    /// Registers a thread, on a GPU.
    pub registers: Option<u32>,
    /// Bytes of local memory a thread, on a GPU: spilled registers, and arrays that registers cannot hold.
    pub local_bytes: Option<u32>,
    /// Why there are no more workers.
    pub limited_by: WorkerLimit,
}

/// What bounds the number of a runtime's workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WorkerLimit {
    /// A multiprocessor has no registers for more.
    Registers,
    /// A multiprocessor has no shared memory for more private tiers, walks' stacks or block scratch.
    SharedMemory,
    /// The futures that more workers would keep in the pool might not fit in [`Config::memory_budget`].
    MemoryBudget,
    /// [`Config::workers`] or [`Config::workers_per_sm`] asked for no more.
    Setting,
    /// The threads or blocks that a multiprocessor can run, or the CPU's cores.
    Hardware,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub geometry: Geometry,
    pub capacity: Capacity,
    pub budget: Budget,
    /// The multiprocessors of a GPU that are not reserved.
    #[cfg_attr(not(feature = "profiling"), allow(dead_code))]
    pub sms: Option<u32>,
}

/// Checks what does not depend on the device.
pub fn check(config: &Config, shape: &Shape) -> Result<()> {
    if let Some(workers) = config.workers.filter(|workers| !(1..MAX_WORKERS).contains(workers)) {
        return Err(Error::setting("workers", workers, format!("from 1 to {}", MAX_WORKERS - 1)));
    }
    if let Some(threads) = config.block_size.filter(|threads| threads % 32 != 0 || !(32..=1024).contains(threads)) {
        return Err(Error::setting("block_size", threads, "a multiple of 32, from 32 to 1024"));
    }
    if let Some(count) = config.workers_per_sm.filter(|count| !(1..=32).contains(count)) {
        return Err(Error::setting("workers_per_sm", count, "from 1 to 32"));
    }
    if config.profile_span && !config.profile_delay.is_zero() {
        let limit = "zero with `profile_span`, which has to see every task";
        return Err(Error::setting("profile_delay", format!("{:?}", config.profile_delay), limit));
    }
    if config.block_scratch > 0 && !shape.is_block_mode() {
        return Err(Error::setting("block_scratch", config.block_scratch, "0 for a program in thread mode"));
    }
    if config.block_scratch > 1 << 20 {
        return Err(Error::setting("block_scratch", config.block_scratch, "at most 1048576 bytes, and less on a GPU"));
    }
    Ok(())
}

/// Threads in a block-mode worker; zero in thread mode.
pub fn block_threads(config: &Config, shape: &Shape) -> u32 {
    if shape.is_block_mode() { config.block_size.unwrap_or(128) } else { 0 }
}

/// The most registers that a thread may have, so that all the threads that must share a multiprocessor can.
#[cfg(feature = "gpu")]
pub fn register_limit(config: &Config, shape: &Shape, most_shared_bytes: u32) -> u32 {
    use gtap_kernels::abi::registers;

    let (block, by_default) = (block_threads(config, shape), registers::default_threads(shape, most_shared_bytes));
    // Blocks that do not fill the default exactly would lose a whole one of their few to it.
    let by_default = if shape.is_block_mode() && !by_default.is_multiple_of(block) { 1024 } else { by_default };
    let wanted = config.workers_per_sm.map_or(by_default, |workers| (workers * block.max(32)).min(2048));
    registers::limit(wanted.max(block).max(config.block_size.unwrap_or(32)))
}

/// A private tier whose stacks hold about `depth` batches, unless the configuration fixes one.
pub fn capacity(config: &Config, shape: &Shape, depth: u32) -> Capacity {
    let wanted = config.tier.unwrap_or(if shape.is_block_mode() {
        Capacity { tasks: 3 * depth + shape.width, frames: 4 * depth, ranges: 3 * depth }
    } else if shape.walk_words > 0 && shape.future_words == 0 {
        // Nothing waits, and the room is better spent on more warps.
        shape.least_capacity()
    } else if shape.batch == 1 && shape.has_warps() {
        // With no join, little waits at once, and the room is better left to the cache.
        let depth = if shape.width > 1 { depth } else { depth.min(NO_JOIN_DEPTH) };
        Capacity { tasks: 2 * depth + shape.width, frames: 2 * depth, ranges: 2 * depth }
    } else {
        // Without joins a stack only stages what ranges expand to.
        let tasks = if shape.width > 1 { 32 * (depth + shape.width) - 16 } else { 0 };
        let frames = 32 + if shape.has_many_paths() { 80 } else { 24 } * depth;
        let ranges = 32 + if depth < SHORT_OF_ROOM { 12 } else { 16 } * depth;
        // Those are for batches of 32.
        let [tasks, frames, ranges] = [tasks, frames, ranges].map(|entries| entries * shape.batch / 32);
        Capacity { tasks, frames, ranges }
    });
    let least = shape.least_capacity();
    Capacity {
        tasks: wanted.tasks.max(least.tasks),
        frames: wanted.frames.max(least.frames),
        ranges: wanted.ranges.max(least.ranges) * shape.ranges,
    }
}

/// The settings that decide the layout of a worker's private memory.
fn private_settings(config: &Config, shape: &Shape, capacity: Capacity) -> Settings {
    let block_scratch_words = config.block_scratch.div_ceil(4) as u32;
    let settings =
        Settings { capacity, block_threads: block_threads(config, shape), block_scratch_words, ..Settings::zeroed() };
    #[cfg(feature = "profiling")]
    if config.profile_span {
        return settings.with_span(shape);
    }
    settings
}

/// Bytes of shared memory for a block of `workers`.
pub fn shared_bytes(config: &Config, shape: &Shape, capacity: Capacity, workers: u32) -> u32 {
    let layout = Layout::new(shape, &private_settings(config, shape, capacity));
    4 * (layout.header_words + workers * layout.worker_words)
}

/// All of a run's settings but its addresses and its root.
pub fn settings(config: &Config, shape: &Shape, plan: &Plan) -> Result<Settings> {
    let (budget, workers) = (plan.budget.first, plan.geometry.workers);
    let ring_slots = control::ring_slots(workers);
    let arenas = control::words(ring_slots) / GRANULE_WORDS;
    let (least, most) = (u64::from(arenas) * GRANULE_BYTES + LEAST_HEAP, u64::from(MAX_GRANULES) * GRANULE_BYTES);
    if !(least..=most).contains(&budget) {
        return Err(Error::setting(
            "memory_budget",
            ByteSize(budget),
            format!("from {least} bytes, for {workers} workers, to {}", ByteSize(most)),
        ));
    }
    // A granule under the budget, so that the allocation's extra byte is inside it.
    let [pool_granules, most_granules] = [budget, plan.budget.most].map(|bytes| (bytes / GRANULE_BYTES) as u32 - 1);
    let nanoseconds = |duration: std::time::Duration| u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
    Ok(Settings {
        timeout_ns: config.timeout.map_or(u64::MAX, nanoseconds),
        profile_delay_ns: nanoseconds(config.profile_delay),
        profile_sizes: profile_sizes(config, shape)?,
        pool_granules,
        most_granules,
        arenas,
        arena_granules: (pool_granules - arenas) / ARENAS_SHARE / workers,
        // A block task's futures are large; in thread mode only packets and scratch are.
        // Caches may take more of a pool that can grow.
        cache_granules: if shape.is_block_mode() {
            [16, 3]
        } else {
            [if most_granules > pool_granules { 2 } else { 3 }, 10]
        }
        .map(|share| pool_granules / share / workers),
        workers,
        ring_slots,
        first_ticket: config.first_ticket,
        ..private_settings(config, shape, plan.capacity)
    })
}

/// The name and value of the interval capacity that applies.
pub fn profile_capacity(config: &Config, shape: &Shape) -> (&'static str, u32) {
    if shape.is_block_mode() {
        ("profile_capacity_per_block", config.profile_capacity_per_block)
    } else {
        ("profile_capacity_per_warp", config.profile_capacity_per_warp)
    }
}

fn profile_sizes(config: &Config, shape: &Shape) -> Result<profile::Sizes> {
    // Together they keep a worker's recording addressable in 32 bits of words.
    const MOST: u32 = 1 << 28;
    let (name, intervals) = profile_capacity(config, shape);
    if !(1..=MOST).contains(&intervals) {
        return Err(Error::setting(name, intervals, format!("from 1 to {MOST}")));
    }
    if config.profile_range_capacity > MOST {
        return Err(Error::setting("profile_range_capacity", config.profile_range_capacity, format!("at most {MOST}")));
    }
    Ok(profile::Sizes { intervals, ranges: config.profile_range_capacity })
}
