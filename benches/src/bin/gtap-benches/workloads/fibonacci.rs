//! Fibonacci, which measures the scheduler alone: on the GPU, on the CPU back end, and as it scales.

use std::time::Instant;

use anyhow::Result;
use example_common::check;
use fib::{FIB, FIB_WITH_CUTOFF, fib, fib_with_cutoff, reference};
use gtap_runtime::{Backend, Config, Runtime};

use crate::baselines::cpu;
use crate::bench::{Bench, Rig};
use crate::results::Series;
use crate::timing::{launches, on_the_host, repeat};

/// The scaling series' workers, in 32nds of the full grid.
const SHARES_OF_THE_GRID: [u32; 8] = [1, 2, 4, 8, 16, 24, 28, 32];

fn run(runtime: &mut Runtime, n: u32) -> Result<()> {
    check(runtime.run(fib(n))?, reference(n))
}

fn plain(workload: &str, config: Config, n: u32) -> Bench {
    Bench::gtap(workload, (FIB, config), move |runtime| launches(runtime, |runtime| run(runtime, n)))
}

/// As [`plain`], but from the call until its result is on the host.
fn to_host(workload: &str, config: Config, n: u32) -> Bench {
    Bench::gtap(workload, (FIB, config), move |runtime| on_the_host(|| run(runtime, n)))
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let (sizes, config) = (rig.size([40, 30, 20], [15, 10, 5]), || rig.settings.config());
    let mut rows = Vec::from(sizes.map(|n| plain(&format!("fib-{n}"), config(), n)));
    let (n, name) = (sizes[0], format!("fib-{}", sizes[0]));
    rows.extend([
        to_host("fib-2-to-host", config(), 2),
        // The suite keeps a context alive. `CUDA_CACHE_DISABLE=1` makes this the time of a first load.
        Bench::baseline("fib-2-to-host", "Runtime::new", |rig| {
            repeat(|| {
                let start = Instant::now();
                let _runtime = Runtime::new(FIB, rig.settings.config())?;
                Ok(start.elapsed())
            })
        }),
        Bench::gtap(&format!("{name}-cutoff-14-queues-3"), (FIB_WITH_CUTOFF, config()), move |runtime| {
            launches(runtime, |runtime| check(runtime.run(fib_with_cutoff(n as u8, 14, 3))?, reference(n)))
        }),
        cpu::rayon_fib(&name, n),
        cpu::chili_fib(&name, n),
    ]);
    rows
}

/// The CPU back end against rayon, with as many threads.
pub fn on_the_cpu(rig: &Rig) -> Vec<Bench> {
    let n = rig.size(35, 15);
    let config = rig.settings.config().backend(Backend::Cpu).workers(rayon::current_num_threads() as u32);
    let name = format!("cpu-fib-{n}");
    vec![to_host(&name, config, n), cpu::rayon_fib(&name, n)]
}

pub fn scaling(rig: &Rig) -> Vec<Bench> {
    let mut counts = Vec::from(SHARES_OF_THE_GRID.map(|share| (rig.full_grid * share).div_ceil(32)));
    counts.dedup();
    let (n, config) = (rig.size(40, 15), || rig.settings.config());
    let with_workers = |count| plain(&format!("workers-{count}-fib-{n}"), config().workers(count), n);
    let of_size = |n| plain(&format!("size-fib-{n}"), config(), n);
    let by_workers = counts.into_iter().map(|count| with_workers(count).in_series(Series::Workers));
    by_workers.chain(rig.size(35..=45, 12..=14).map(|n| of_size(n).in_series(Series::Size))).collect()
}
