//! Paths that share their lists.

use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::sharing::{SCATTERED, scattered};

use crate::support::*;

tests! {
    both: tasks_of_many_paths_each_run_once_and_fill_batches;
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
