//! Repeating a run until its median can be trusted.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gtap_runtime::Runtime;

use crate::results::Measured;

/// Quick runs repeat for this long, or this often.
const ENOUGH_TIME: Duration = Duration::from_millis(100);
const ENOUGH_RUNS: usize = 201;

/// At least `least` runs after a warm-up. Each gives the time that counts.
fn repeat_at_least(least: usize, mut run: impl FnMut() -> Result<Duration>) -> Result<Measured> {
    run()?;
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < least || start.elapsed() < ENOUGH_TIME && times.len() < ENOUGH_RUNS {
        times.push(run()?.as_secs_f64() * 1e3);
    }
    Ok(Measured::of(times))
}

/// Repeats `run`, which times itself.
pub fn repeat(run: impl FnMut() -> Result<Duration>) -> Result<Measured> {
    repeat_at_least(5, run)
}

/// Repeats `run`, which ends by running a root, and times that launch by CUDA events.
pub fn launches(runtime: &mut Runtime, mut run: impl FnMut(&mut Runtime) -> Result<()>) -> Result<Measured> {
    repeat(|| {
        run(runtime)?;
        let stats = runtime.stats().context("no task ran")?;
        Ok(stats.event_time.unwrap_or(stats.kernel_span))
    })
}

/// Repeats `run` by the host's clock. Some take a second, so three times may be all.
pub fn on_the_host(mut run: impl FnMut() -> Result<()>) -> Result<Measured> {
    repeat_at_least(3, || {
        let start = Instant::now();
        run().map(|()| start.elapsed())
    })
}
