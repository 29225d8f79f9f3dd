//! Batches that went on long after the work around them was done.

use crate::analysis::Analysis;
use crate::analysis::activity::Level;
use crate::analysis::span::Span;
use crate::analysis::totals::lanes_run_together;
use crate::analysis::unrecorded::{Stretch, stretches};
use crate::{Interval, Worker};

/// A batch shorter than this many slices of the run is too short to be judged.
const FEWEST_SLICES: f64 = 4.0;

/// A long batch takes this many times the mean of the others.
const TIMES_THE_MEAN: f64 = 4.0;

/// A batch, or a row of time buckets that lie within one.
#[derive(Clone, Copy, Debug)]
pub(super) struct LongBatch {
    pub worker: usize,
    pub span: Span,
    /// `None` if it was not recorded.
    pub interval: Option<Interval>,
}

pub(super) struct LongBatches {
    /// The longest that is no straggler.
    pub longest: Option<LongBatch>,
    pub stragglers: Vec<LongBatch>,
}

struct Search<'a> {
    analysis: &'a Analysis<'a>,
    long: Vec<LongBatch>,
    /// For each slice, the latest time in it at which some batch is known to have ended.
    last_ends: Vec<u64>,
}

impl LongBatches {
    pub fn of(analysis: &Analysis) -> Self {
        let mut search = Search { analysis, long: Vec::new(), last_ends: vec![0; analysis.activity().levels.len()] };
        for (id, worker) in analysis.run.workers.iter().enumerate() {
            search.add_recorded(id, worker);
            search.add_unrecorded(id, &stretches(analysis.run, worker, analysis.span));
        }
        let (stragglers, others): (Vec<LongBatch>, Vec<LongBatch>) =
            search.long.iter().partition(|batch| search.straggles(batch));
        let longest = others.into_iter().max_by_key(|batch| batch.span.len_ns());
        Self { longest, stragglers }
    }
}

impl Search<'_> {
    #[inline]
    fn note_end(&mut self, time_ns: u64) {
        let latest = &mut self.last_ends[self.analysis.activity().slice_at(time_ns)];
        *latest = time_ns.max(*latest);
    }

    fn shortest_ns(&self) -> u64 {
        // Solves `length >= TIMES_THE_MEAN * (executing - length) / (batches - 1)`.
        let all = &self.analysis.totals().all;
        let unusual = TIMES_THE_MEAN * all.executing_ns as f64 / (all.batches as f64 - 1.0 + TIMES_THE_MEAN);
        unusual.max(FEWEST_SLICES * self.analysis.activity().slice_ns()) as u64 + 1
    }

    fn add_recorded(&mut self, id: usize, worker: &Worker) {
        let shortest_ns = self.shortest_ns();
        for interval in &worker.intervals {
            self.note_end(interval.end_ns);
            if interval.duration_ns() >= shortest_ns {
                self.long.push(LongBatch { worker: id, span: Span::from(&interval), interval: Some(interval) });
            }
        }
    }

    fn add_unrecorded(&mut self, id: usize, stretches: &[Stretch]) {
        let one_batch = |a: &Stretch, b: &Stretch| a.unbroken && b.unbroken && a.span.end_ns == b.span.start_ns;
        for row in stretches.chunk_by(one_batch) {
            let span = Span::new(row[0].span.start_ns, row[row.len() - 1].span.end_ns);
            if row[0].unbroken && span.len_ns() >= self.shortest_ns() {
                self.long.push(LongBatch { worker: id, span, interval: None });
            } else if row[0].executing.is_some_and(|share| share > 0.0) {
                // A batch ended in this bucket, no earlier than its start.
                self.note_end(span.start_ns);
            }
        }
    }

    /// A serial step begins after the others have finished; a straggler runs beside them first.
    fn straggles(&self, batch: &LongBatch) -> bool {
        self.outlasts_its_lanes(batch) || (self.sees_others_finish(batch) && self.is_left_behind(batch.span))
    }

    fn outlasts_its_lanes(&self, batch: &LongBatch) -> bool {
        let mostly_one_lane = |interval: Interval| {
            let (tasks, duration) = (f64::from(interval.tasks), interval.duration_ns() as f64);
            let others_ran = interval.busy_lane_ns.map(|busy| busy as f64 - duration);
            tasks > 1.0 && others_ran.is_some_and(|ns| ns < 0.25 * (tasks - 1.0) * duration)
        };
        lanes_run_together(self.analysis.run) && batch.interval.is_some_and(mostly_one_lane)
    }

    /// Whether other batches ended in its first half, and surely after its start.
    fn sees_others_finish(&self, batch: &LongBatch) -> bool {
        let activity = self.analysis.activity();
        let (run, span) = (self.analysis.run, batch.span);
        let doubt_ns = match batch.interval {
            Some(_) => run.timer_step_ns,
            None => run.workers[batch.worker].bucket_width_ns,
        };
        let after = span.start_ns.saturating_add(doubt_ns.unwrap_or(0));
        let first_half = activity.slice_at(span.start_ns)..activity.slice_at(span.start_ns + span.len_ns() / 2);
        self.last_ends[first_half].iter().any(|&end| end > after)
    }

    /// Whether a third or more of the workers that were busy beside it had stopped by its end.
    fn is_left_behind(&self, span: Span) -> bool {
        let activity = self.analysis.activity();
        let beside =
            &activity.levels[activity.slice_at(span.start_ns).saturating_sub(1)..activity.slice_at(span.end_ns)];
        let most = beside.iter().map(Level::busy).fold(0.0, f64::max);
        beside.last().is_some_and(|at_end| most >= 1.5 * at_end.busy())
    }
}
