//! The registers that a kernel is compiled to fit in. The runtime and the device build must agree on them.

use super::Shape;

/// Registers on a multiprocessor, which one block must not exceed.
pub const REGISTERS: u32 = 1 << 16;
/// The limit that every thread has anyway.
pub const UNLIMITED: u32 = 255;
/// The warps that a multiprocessor needs to hide the scheduler's latency. Registers and tiers are cut to fit them.
pub const ENOUGH_WARPS: u32 = 12;
/// The same for a program of only walks, warp tasks or `par_` steps, which needs fewer of the scheduler's registers.
const UNBATCHED_WARPS: u32 = 16;

/// The threads that by default must fit together on a multiprocessor that has `shared_bytes` for a block.
pub const fn default_threads(shape: &Shape, shared_bytes: u32) -> u32 {
    if shape.is_block_mode() {
        // Block mode hides its barriers behind other blocks; this leaves each thread 72 registers.
        return 896;
    }
    if shape.walk_words == 0 {
        return 32 * if shape.batch == 1 { UNBATCHED_WARPS } else { ENOUGH_WARPS };
    }
    // A walk's lane stacks cannot be cut, so the warps that they leave room for decide the registers of each.
    let layout = shape.least_layout();
    32 * match shared_bytes / (4 * (layout.header_words + layout.worker_words)) {
        0 => 1,
        UNBATCHED_WARPS.. if shape.batch == 1 => UNBATCHED_WARPS,
        ENOUGH_WARPS.. => ENOUGH_WARPS,
        fit => fit,
    }
}

/// The most that each of `threads` can have. Each of four schedulers gives out a quarter of them, eight at a time.
pub const fn limit(threads: u32) -> u32 {
    let registers = REGISTERS / threads.next_multiple_of(128) / 8 * 8;
    if registers < UNLIMITED { registers } else { UNLIMITED }
}

/// The limit at default settings, for each number of KiB of shared memory. `gtap-build` reads it from the PTX.
pub const fn default_limits(shape: &Shape) -> [u8; 256] {
    let (mut limits, mut kib) = ([0; 256], 0);
    while kib < limits.len() {
        limits[kib] = limit(default_threads(shape, (kib as u32) << 10)) as u8;
        kib += 1;
    }
    limits
}
