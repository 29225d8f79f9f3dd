//! Fibonacci: answers, counts, and agreement between grids.

use gtap_runtime::{Backend, Result, Runtime};

use crate::support::*;

tests! {
    both: small_values_are_right_again_and_again, counts_are_exact_and_work_is_stolen,
        one_block_agrees_with_the_full_grid, tickets_wrap, the_smallest_tier_overflows_and_agrees;
    gpu: fib_40_fits_the_default_budget;
}

fn small_values_are_right_again_and_again(on: Backend) -> Result<()> {
    in_each_mode!(fib, {
        let (times, most) =
            size(on, if IS_BLOCK_MODE { [(1, 4), (2, 10), (20, 22)] } else { [(1, 9), (3, 20), (200, 32)] });
        let mut runtime = runtime(PROGRAM, on)?;
        for n in (0..times).flat_map(|_| 0..=most) {
            assert_eq!((runtime.run(fib(n))?, stats(&runtime).tasks), (fibonacci(n), fib_tasks(n)), "fib({n})");
        }
    });
    Ok(())
}

fn counts_are_exact_and_work_is_stolen(on: Backend) -> Result<()> {
    in_each_mode!(fib, {
        let (mut runtime, n) = (runtime(PROGRAM, on)?, busy_fib(on, IS_BLOCK_MODE));
        assert_eq!((runtime.device().backend, runtime.stats()), (on, None));
        assert_eq!(runtime.run(fib(n))?, fibonacci(n));
        let stats = stats(&runtime);
        assert_eq!((stats.id, stats.tasks, stats.segments), (1, fib_tasks(n), fib_tasks(n) + fib_tasks(n) / 2));
        let batch = if IS_BLOCK_MODE { 1 } else { 32 };
        assert!((stats.segments.div_ceil(batch)..=stats.segments).contains(&stats.batches), "{stats:?}");
        assert!(stats.steals > 0 && (1..=stats.runtime_bytes).contains(&stats.used_bytes), "{stats:?}");
        assert_eq!(stats.event_time.is_some(), on == Backend::Cuda);
        assert!(!stats.kernel_span.is_zero() && stats.kernel_span < stats.host_time, "{stats:?}");
    });
    Ok(())
}

fn one_block_agrees_with_the_full_grid(on: Backend) -> Result<()> {
    in_each_mode!(fib, {
        let n = busy_fib(on, IS_BLOCK_MODE);
        let warps = if IS_BLOCK_MODE || on == Backend::Cpu { 1 } else { 4 };
        let mut one = Runtime::new(PROGRAM, config(on).workers(warps).block_size(32 * warps))?;
        let mut full = runtime(PROGRAM, on)?;
        assert!(one.geometry().grid_size == 1 && full.geometry().grid_size > 1);
        assert_eq!([one.run(fib(n))?, full.run(fib(n))?], [fibonacci(n); 2]);
        assert_eq!(stats(&one).segments, stats(&full).segments);
    });
    Ok(())
}

fn tickets_wrap(on: Backend) -> Result<()> {
    in_each_mode!(fib, {
        let n = busy_fib(on, IS_BLOCK_MODE);
        for first in [u32::MAX, u32::MAX - 1, i32::MAX as u32] {
            let mut runtime = Runtime::new(PROGRAM, config(on).first_ticket(first))?;
            assert_eq!(runtime.run(fib(n))?, fibonacci(n));
            assert!(stats(&runtime).steals >= 2, "the tickets did not pass the limit");
        }
    });
    Ok(())
}

fn the_smallest_tier_overflows_and_agrees(on: Backend) -> Result<()> {
    in_each_mode!(fib, {
        let n = busy_fib(on, IS_BLOCK_MODE);
        for workers in [1, 4] {
            let mut runtime = Runtime::new(PROGRAM, config(on).tier(0, 0, 0).workers(workers))?;
            assert_eq!(runtime.run(fib(n))?, fibonacci(n));
            let stats = stats(&runtime);
            assert!(stats.tasks == fib_tasks(n) && (stats.overflows > 0 || is_small() && workers > 1), "{stats:?}");
            assert_eq!(stats.steals > 0, workers > 1);
        }
    });
    Ok(())
}

fn fib_40_fits_the_default_budget(on: Backend) -> Result<()> {
    let (mut runtime, n) = (runtime(gtap_suite::fib::thread::PROGRAM, on)?, size(on, [15, 24, 40]));
    assert_eq!((fibonacci(40), fib_tasks(40)), (102_334_155, 331_160_281));
    assert_eq!(runtime.run(gtap_suite::fib::thread::fib(n))?, fibonacci(n));
    let stats = stats(&runtime);
    println!("{stats:?}");
    assert!(stats.tasks == fib_tasks(n) && stats.steals > 0 && stats.runtime_bytes <= 256 << 20);
    Ok(())
}
