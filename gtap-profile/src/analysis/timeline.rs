//! The ramp-up, the tail, and each worker's gaps.

use std::fmt;

use serde::Serialize;

use super::Analysis;
use super::page::Page;
use super::shape::Shape;
use super::span::Span;
use super::text::{self, count, known, nanos, percent};

/// The run's ramp-up and tail, and each worker's gaps.
#[derive(Debug, Serialize)]
pub struct Timeline {
    #[serde(skip)]
    heading: String,
    span_ns: u64,
    peak_busy_workers: f64,
    ramp_up_ns: u64,
    /// `None` when the end of the run was not recorded.
    tail_ns: Option<u64>,
    workers: Page<WorkerRow>,
}

#[derive(Debug, Serialize)]
struct WorkerRow {
    id: usize,
    sm: Option<u32>,
    executing: f64,
    first_start_ns: Option<u64>,
    last_end_ns: Option<u64>,
    gap_count: u64,
    gap_total_ns: u64,
    longest_gap_ns: Option<u64>,
    longest_gap_start_ns: Option<u64>,
    intervals_dropped: u64,
}

impl Analysis<'_> {
    /// The run's ramp-up and tail, and the gaps between each worker's recorded intervals.
    pub fn timeline(&self) -> Timeline {
        let activity = self.activity();
        let shape = Shape::of(activity);
        let end_known = activity.levels.last().is_some_and(|level| level.unknown == 0.0);
        let ids = self.paging.of((0..self.run.workers.len()).collect());
        let items = ids.items.into_iter().map(|id| self.worker_row(id)).collect();
        Timeline {
            heading: self.heading(),
            span_ns: self.span.len_ns(),
            peak_busy_workers: shape.peak_busy,
            ramp_up_ns: shape.ramp_up_ns(activity),
            tail_ns: end_known.then(|| shape.tail_ns(activity)),
            workers: Page { total: ids.total, offset: ids.offset, items },
        }
    }

    fn worker_row(&self, id: usize) -> WorkerRow {
        let worker = &self.run.workers[id];
        let pairs = worker.intervals.iter().zip(worker.intervals.iter().skip(1));
        let gaps = pairs.map(|(before, after)| Span::new(before.end_ns, after.start_ns));
        let (mut gap_count, mut gap_total_ns, mut longest) = (0, 0_u64, None::<Span>);
        for gap in gaps.filter(|gap| gap.len_ns() > 0) {
            gap_count += 1;
            gap_total_ns = gap_total_ns.saturating_add(gap.len_ns());
            longest = longest.filter(|longest| longest.len_ns() >= gap.len_ns()).or(Some(gap));
        }
        let bounds = worker.intervals.bounds();
        WorkerRow {
            id,
            sm: worker.sm,
            executing: self.activity().worker_shares[id],
            first_start_ns: bounds.map(|(first, _)| self.span.offset_ns(first)),
            last_end_ns: bounds.filter(|_| worker.intervals_dropped == 0).map(|(_, last)| self.span.offset_ns(last)),
            gap_count,
            gap_total_ns,
            longest_gap_ns: longest.map(Span::len_ns),
            longest_gap_start_ns: longest.map(|gap| self.span.offset_ns(gap.start_ns)),
            intervals_dropped: worker.intervals_dropped,
        }
    }
}

impl fmt::Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |ns: u64| format!("{} ({} of the run)", nanos(ns), percent(ns as f64 / self.span_ns as f64));
        writeln!(f, "{}\n", self.heading)?;
        writeln!(f, "Ramp-up  {}", part(self.ramp_up_ns))?;
        writeln!(f, "Peak     {:.1} busy", self.peak_busy_workers)?;
        writeln!(f, "Tail     {}\n", self.tail_ns.map_or("not recorded".to_owned(), part))?;
        let rows = self.workers.items.iter().map(|row| {
            [
                row.id.to_string(),
                known(row.sm, |sm| sm.to_string()),
                percent(row.executing),
                known(row.first_start_ns, nanos),
                known(row.last_end_ns, nanos),
                count(row.gap_count),
                nanos(row.gap_total_ns),
                known(row.longest_gap_ns, nanos),
                known(row.longest_gap_start_ns, nanos),
                count(row.intervals_dropped),
            ]
        });
        let header = ["Worker", "SM", "executing", "first", "last", "gaps", "in gaps", "longest", "at", "dropped"];
        text::table(f, header, rows)?;
        self.workers.footer(f)
    }
}
