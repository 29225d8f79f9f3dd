//! The tables of the two scaling series.

use super::figures::STEADY_SIZES;
use super::{number, table, verdict};
use crate::results::{Results, Series};

pub fn workers(results: &Results) -> String {
    let points = results.series(Series::Workers);
    let rises = points.is_sorted_by(|fewer, more| fewer.throughput() <= more.throughput());
    let rows = points.iter().map(|at| [at.workers.to_string(), number(at.median_ms), number(at.throughput())]);
    let note = format!("Target: throughput does not fall as workers are added: {}.", verdict(rises));
    table(["Workers", "ms", "Billion tasks a second"], rows, &note)
}

/// The problem that a row of the series over sizes solves.
fn size(workload: &str) -> String {
    workload.trim_start_matches("size-").replace('-', " ")
}

pub fn sizes(results: &Results) -> String {
    let (points, (ends, limit)) = (results.series(Series::Size), STEADY_SIZES);
    let place = |workload| points.iter().position(|point| point.workload == workload);
    let steady = place(ends[0]).zip(place(ends[1])).and_then(|(first, last)| points.get(first..=last));
    let note = steady.map_or("The target needs the whole series.".into(), |steady| {
        let changes = steady.iter().map(|point| point.picoseconds_a_task() / steady[0].picoseconds_a_task() - 1.0);
        let percent = 100.0 * changes.map(f64::abs).fold(0.0, f64::max);
        let ([first, last], verdict) = (ends.map(size), verdict(percent <= limit));
        format!("From {first} to {last} the time a task moves by {percent:.1}% (target {limit}%: {verdict}).")
    });
    let rows = points
        .iter()
        .map(|at| [size(at.workload), at.tasks.to_string(), number(at.median_ms), number(at.picoseconds_a_task())]);
    table(["Size", "Tasks", "ms", "Picoseconds a task"], rows, &note)
}
