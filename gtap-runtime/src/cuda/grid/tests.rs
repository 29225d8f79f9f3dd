//! The plans for some GPUs, by their published limits.

use gtap_kernels::{ViewMut, join, program, task};

use super::*;

#[task]
async fn chain(depth: u32) {
    if depth > 0 {
        chain(depth - 1).await;
    }
}

program!(CHAIN: chain);

#[task(queues = 32)]
async fn spread(n: u32) {
    if n > 1 {
        join(spread(n - 1).queue(n % 32), spread(n - 2)).await;
    }
}

program!(SPREAD: spread);

#[task]
async fn clear(mut values: ViewMut<'_, u32>) {
    values.par_fill(0).await;
}

program!(CLEAR: clear);

/// A GPU's limits, and the most warps on each of its multiprocessors.
type Card = (Limits, u32);

const H100: Card = (Limits { sms: 132, shared_bytes: 227 << 10, memory_bytes: 80 << 30 }, 64);

/// The warps on each multiprocessor of that card, and why.
fn fit_on((limits, most_warps): Card, config: Config, shape: Shape, registers: u32) -> (u32, WorkerLimit) {
    let occupancy = |threads: u32, bytes: u32| {
        let warps = (REGISTERS / 4 / (32 * registers) * 4).min(most_warps);
        (warps * 32 / threads).min((limits.shared_bytes + 1024) / (bytes + 1024)).min(32)
    };
    let (budget, occupancy) = (config.budget(limits.memory_bytes).unwrap(), &occupancy);
    let geometry = Fitter { config: &config, shape: &shape, limits, budget, registers, local_bytes: 0, occupancy }
        .plan()
        .unwrap()
        .geometry;
    assert!(geometry.shared_bytes <= limits.shared_bytes);
    (geometry.grid_size * geometry.block_size / 32 / limits.sms, geometry.limited_by)
}

fn fit(config: Config, shape: Shape, registers: u32) -> (u32, WorkerLimit) {
    fit_on(H100, config, shape, registers)
}

#[test]
fn the_geometry_says_what_bounds_the_workers() {
    let config = || Config::default().memory_budget(256 << 20);
    let small = Shape { pooled_words: 0, spare_blocks: 0, ..CHAIN.parts.shape };
    assert_eq!(fit(config(), small, 168), (12, WorkerLimit::Registers));
    assert_eq!(fit(config(), Shape { future_words: 24, width: 2, ..small }, 64), (12, WorkerLimit::SharedMemory));
    assert_eq!(fit(config(), Shape { pooled_words: 256, ..small }, 64), (3, WorkerLimit::MemoryBudget));
    assert_eq!(fit(config().workers_per_sm(4), small, 64), (4, WorkerLimit::Setting));
    assert_eq!(fit(config().workers(132), small, 64), (1, WorkerLimit::Setting));
    assert_eq!(fit(config().tier(0, 0, 0), small, 32), (32, WorkerLimit::Hardware));

    let blocks = Shape { block_mode: 1, batch: 1, area: 1, ..small };
    assert_eq!(fit(config(), blocks, 64), (32, WorkerLimit::Registers));
    assert_eq!(fit(config().block_scratch(100 << 10), blocks, 64), (8, WorkerLimit::SharedMemory));
    assert_eq!(fit(config(), Shape { pooled_words: 32, ..blocks }, 64), (12, WorkerLimit::MemoryBudget));
    assert_eq!(fit(config(), blocks, 24), (64, WorkerLimit::Hardware));
}

#[test]
fn many_paths_keep_eight_warps_and_can_be_given_more() {
    let shape = Shape { link_words: 1, pooled_words: 0, spare_blocks: 0, future_words: 3, ..SPREAD.parts.shape };
    assert_eq!(fit(Config::default(), shape, 120), (8, WorkerLimit::SharedMemory));
    assert_eq!(fit(Config::default().workers(10 * 132), shape, 120), (10, WorkerLimit::Setting));
}

#[test]
fn a_program_of_only_steps_leaves_most_of_the_shared_memory_to_the_cache() {
    let (config, shape) = (Config::default(), CLEAR.parts.shape);
    assert_eq!(fit(config.clone(), shape, 128), (16, WorkerLimit::Registers));
    assert!(plan::shared_bytes(&config, &shape, plan::capacity(&config, &shape, plan::FULL_DEPTH), 16) <= 48 << 10);
}

#[test]
fn steps_among_large_tasks_get_every_warp_that_fits() {
    let large = Shape { width: 2, ranges: 1, all_entry_words: 40, future_words: 24, ..CHAIN.parts.shape };
    let shape = |batch, warps| Shape { batch, warps, area: 1, pooled_words: 0, spare_blocks: 0, ..large };
    let warps = [shape(32, 1), shape(16, 1), shape(16, 0)].map(|shape| fit(Config::default(), shape, 168).0);
    assert_eq!(warps, [5, 10, 8]);
}

#[test]
fn with_no_budget_large_futures_keep_most_of_their_warps() {
    let shape = Shape { pooled_words: 256, spare_blocks: 32, ..CHAIN.parts.shape };
    assert_eq!(fit(Config::default(), shape, 168), (8, WorkerLimit::MemoryBudget));
    assert_eq!(fit(Config::default().memory_budget(2 << 30), shape, 168), (12, WorkerLimit::Registers));
}

/// The shapes are those of the benchmarks' kernels.
#[cfg(not(feature = "profiling"))]
#[test]
fn small_gpus_get_the_warps_that_their_shared_memory_holds() {
    const RTX_3060: Card = (Limits { sms: 28, shared_bytes: 99 << 10, memory_bytes: 12 << 30 }, 48);
    const T4: Card = (Limits { sms: 40, shared_bytes: 64 << 10, memory_bytes: 15 << 30 }, 32);

    let fib = Shape { width: 2, link_words: 1, pooled_words: 0, spare_blocks: 0, future_words: 5, ..CHAIN.parts.shape };
    let cilksort = Shape {
        tasks: 2,
        paths: 2,
        lists: 2,
        width: 4,
        argument_words: 14,
        all_entry_words: 22,
        future_words: 18,
        ..fib
    };
    let bfs = Shape {
        tasks: 3,
        paths: 3,
        width: 1,
        ranges: 1,
        link_words: 2,
        argument_words: 4,
        lists: 3,
        all_entry_words: 6,
        future_words: 12,
        ..fib
    };
    let blocks = Shape { block_mode: 1, batch: 1, area: 1, pooled_words: 8, spare_blocks: 1, future_words: 3, ..fib };
    let warps = |card| {
        [(fib, 104), (cilksort, 128), (bfs, 144), (blocks, 64)]
            .map(|(shape, registers)| fit_on(card, Config::default(), shape, registers).0)
    };
    assert_eq!([H100, RTX_3060, T4].map(warps), [[12, 8, 12, 32], [12, 3, 6, 32], [8, 2, 4, 32]]);
}
