//! What slices, progress and a second rank cost a long walk, by the host's clock.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use example_common::check;
use gtap_runtime::{Config, Monitor, Runtime, Team};
use nqueens::{Board, NQUEENS_WALK, place};

use crate::bench::{Bench, Rig};
use crate::timing::{on_the_host, repeat};

/// How often a watched walk's progress is read.
const POLL: Duration = Duration::from_millis(10);

/// The time at which progress was read, and the share of the walk that it took to be done.
type Estimate = (Duration, Option<f64>);

/// Runs the walk, and gives its time and the estimates on the way.
fn watched(monitor: &Monitor, walk: impl FnOnce() -> Result<()>) -> Result<(Duration, Vec<Estimate>)> {
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let ticks =
                std::iter::from_fn(|| (ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout)).then_some(()));
            Vec::from_iter(ticks.filter_map(|()| monitor.progress()).map(|seen| (seen.elapsed, seen.estimated_share)))
        });
        let start = Instant::now();
        let time = walk().map(|()| start.elapsed());
        drop(running);
        Ok((time?, watcher.join().expect("reading progress does not panic")))
    })
}

/// The largest factor by which an estimate was out, from a tenth of the run on. It is infinite if there was none.
fn worst_error(time: Duration, estimates: &[Estimate]) -> f64 {
    let later = estimates.iter().filter(|(at, _)| *at >= time / 10);
    let ratios = later.map(|(at, share)| share.unwrap_or(0.0) / at.div_duration_f64(time));
    ratios.map(|ratio| ratio.max(ratio.recip())).fold(1.0, f64::max)
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    // The counts are from OEIS A000170.
    let (n, count) = rig.size((18, 666_090_624), (9, 352));
    let (board, config) = (Board::empty(n).expect("both sizes fit"), rig.settings.config());
    let walk = move |runtime: &mut Runtime| check(runtime.run(place(board))?, count);
    let name = |form: &str| format!("nqueens-{n}-walk{form}-to-host");
    let row = |form, config: Config| {
        Bench::gtap(&name(form), (NQUEENS_WALK, config), move |runtime| on_the_host(|| walk(runtime)))
    };
    let team_config = config.clone();
    vec![
        row("", config.clone()),
        row("-in-slices", config.clone().slice(Duration::from_millis(100))),
        Bench::gtap(&name("-watched"), (NQUEENS_WALK, config), move |runtime| {
            let (monitor, mut worst) = (runtime.monitor(), 1.0_f64);
            let measured = repeat(|| {
                let (time, estimates) = watched(&monitor, || walk(runtime))?;
                worst = worst.max(worst_error(time, &estimates));
                Ok(time)
            });
            eprintln!("from a tenth of the walk on, its estimates were within a factor of {worst:.2}");
            measured
        }),
        Bench::baseline(&name(""), "two ranks on one device", move |_| {
            let start = |team| Runtime::in_team(NQUEENS_WALK, team_config.clone(), team);
            let mut ranks = Team::of_threads(2).into_iter().map(start).collect::<gtap_runtime::Result<Vec<_>>>()?;
            on_the_host(|| {
                thread::scope(|scope| {
                    let threads = Vec::from_iter(ranks.iter_mut().map(|rank| scope.spawn(move || walk(rank))));
                    threads.into_iter().try_for_each(|thread| thread.join().expect("a run does not panic"))
                })
            })
        }),
    ]
}
