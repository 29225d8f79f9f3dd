//! Free task memory is reused across sizes, and with no budget set the pool grows.

use gtap_runtime::{Backend, Error, Result, Runtime};
use gtap_suite::pool::*;

use crate::support::*;

tests! {
    both: phases_of_other_sizes_reuse_the_memory, the_error_does_not_count_freed_blocks, a_pool_with_no_budget_grows;
    gpu: ten_million_children_fit_in_one_group;
}

/// Small and large blocks in turn, each of which needs another's memory.
pub const SIZES: [u8; 12] = [4, 14, 5, 12, 6, 13, 7, 11, 8, 10, 9, 4];

pub fn blocks_in(live: u32) -> u32 {
    SIZES.iter().map(|size| live >> size).sum()
}

fn phases_of_other_sizes_reuse_the_memory(on: Backend) -> Result<()> {
    // Together the phases need half as much again as the budget.
    let live = size(on, [1 << 15, 1 << 18, 1 << 23]);
    let configs = [Some(config(on).memory_budget(32 * u64::from(live))), (on == Backend::Cuda).then(|| config(on))];
    for config in configs.into_iter().flatten() {
        let mut runtime = Runtime::new(POOL, config)?;
        assert_eq!(runtime.run(phases(live, size(on, [64, 64, 4096]), SIZES))?, blocks_in(live));
        assert!(stats(&runtime).runtime_bytes <= 256 << 20, "{:?}", stats(&runtime));
    }
    Ok(())
}

fn the_error_does_not_count_freed_blocks(on: Backend) -> Result<()> {
    let mut runtime = Runtime::new(POOL, config(on).workers(2).memory_budget(4 << 20))?;
    assert_eq!(runtime.run(free_then_ask(768, 1 << 18))?, 1 << 18);
    let mut runtime = Runtime::new(POOL, config(on).workers(2).memory_budget((4 << 20) + 1024))?;
    let result = runtime.run(free_then_ask(768, 1 << 20));
    assert!(matches!(result, Err(Error::TaskMemory { used: ..0x8_0000, requested: 0x40_0000, .. })), "{result:?}");
    Ok(())
}

fn a_pool_with_no_budget_grows(on: Backend) -> Result<()> {
    let mut runtime = runtime(POOL, on)?;
    for (wanted, held) in [(1 << 20, 256..=256), (1 << 26, 257..=512), (1 << 27, 513..=1024)] {
        assert_eq!(runtime.run(free_then_ask(1, wanted))?, wanted);
        assert!(held.contains(&(stats(&runtime).runtime_bytes >> 20)), "{:?}", stats(&runtime));
    }
    assert_refused(runtime.run(free_then_ask(1, 1 << 30)), &["4.0 GiB more was needed"]);
    assert_eq!(runtime.run(sum_squares(4))?, 14);
    Ok(())
}

fn ten_million_children_fit_in_one_group(on: Backend) -> Result<()> {
    let expected = (0..10_000_000).map(|number: u64| number * number).fold(0, u64::wrapping_add);
    assert_eq!(runtime(POOL, on)?.run(sum_squares(10_000_000))?, expected);
    Ok(())
}
