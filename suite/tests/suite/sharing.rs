//! Paths that share their lists, and batches that are narrowed.

use gtap_kernels::Lasting;
use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::sharing::{NARROW, SCATTERED, bulky, scattered};
use gtap_suite::tree::Nodes;

use crate::support::*;

tests! {
    both: tasks_of_many_paths_each_run_once_and_fill_batches, tasks_in_narrowed_batches_each_run_once;
}

fn tasks_of_many_paths_each_run_once_and_fill_batches(on: Backend) -> Result<()> {
    let n = size(on, [14, 18, 28]);
    for config in [config(on), config(on).workers(4).tier(0, 0, 0), config(on).workers(1)] {
        let mut runtime = Runtime::new(SCATTERED, config)?;
        assert_eq!((runtime.run(scattered(n, 0))?, stats(&runtime).tasks), (fibonacci(n), fib_tasks(n)));
        let stats = stats(&runtime);
        // Neighbours on a list are seldom on one path, so only gathering can fill a batch.
        assert!(runtime.geometry().workers > 1 || stats.segments > 4 * stats.batches, "{stats:?}");
    }
    Ok(())
}

fn tasks_in_narrowed_batches_each_run_once(on: Backend) -> Result<()> {
    let nodes = Nodes { first: 0, len: size(on, [3000, 20_000, 2_000_000]) };
    let mut runtime = Runtime::new(NARROW, config(on))?;
    let mut visits = runtime.zeroed::<u32>(nodes.len as usize)?;
    runtime.run(bulky(nodes, core::array::from_fn(|word| word as u32 + 1), Lasting::new(visits.atomics())))?;
    assert!(visits.to_vec()?.into_iter().eq((0..nodes.len).map(|node| node % 24 + 1)));
    Ok(())
}
