//! Sums over batches, and how full their lanes were.

use crate::{Backend, FunctionTotals, Interval, Mode, Run, Worker};

const LANES: f64 = 32.0;

/// Whether an empty or waiting lane costs time. A CPU worker steps through its lanes in turn.
pub(crate) fn lanes_run_together(run: &Run) -> bool {
    run.mode == Mode::Thread && run.backend != Some(Backend::Cpu)
}

/// The share of a batch's lanes that were running, or failing that, that had a task.
#[inline]
pub(crate) fn lane_use(interval: &Interval) -> f64 {
    let filled = f64::from(interval.tasks) / LANES;
    match (interval.busy_lane_ns, interval.duration_ns()) {
        (Some(busy), duration @ 1..) => filled.min(busy as f64 / (duration as f64 * LANES)),
        _ => filled,
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub batches: u64,
    pub tasks: u64,
    pub executing_ns: u64,
    /// Executing time, weighted by the share of lanes that had a task.
    filled_ns: f64,
    /// Executing time, weighted by [`lane_use`].
    used_ns: f64,
    timed_lanes: bool,
}

impl Totals {
    #[inline]
    pub fn add_interval(&mut self, interval: &Interval) {
        let duration = interval.duration_ns();
        let filled_ns = duration as f64 * f64::from(interval.tasks) / LANES;
        self.add(&Self {
            batches: 1,
            tasks: interval.tasks.into(),
            executing_ns: duration,
            filled_ns,
            used_ns: interval.busy_lane_ns.map_or(filled_ns, |busy| filled_ns.min(busy as f64 / LANES)),
            timed_lanes: interval.busy_lane_ns.is_some(),
        });
    }

    /// Without the single batches, the mean batch size has to stand for all of their time.
    pub fn add_unrecorded(&mut self, totals: &FunctionTotals) {
        let executing = totals.executing_ns as f64;
        let filled_ns = executing * (totals.tasks as f64 / totals.batches.max(1) as f64 / LANES).min(1.0);
        let used_ns = totals.busy_lane_ns.map_or(filled_ns, |busy| executing.min(busy as f64 / LANES));
        self.add(&Self {
            batches: totals.batches,
            tasks: totals.tasks,
            executing_ns: totals.executing_ns,
            filled_ns: filled_ns.max(used_ns),
            used_ns,
            timed_lanes: totals.busy_lane_ns.is_some(),
        });
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        self.batches = self.batches.saturating_add(other.batches);
        self.tasks = self.tasks.saturating_add(other.tasks);
        self.executing_ns = self.executing_ns.saturating_add(other.executing_ns);
        self.filled_ns += other.filled_ns;
        self.used_ns += other.used_ns;
        self.timed_lanes |= other.timed_lanes;
    }

    pub fn unrecorded(worker: &Worker) -> Self {
        let mut sum = Self::default();
        worker.unrecorded.iter().for_each(|totals| sum.add_unrecorded(totals));
        sum
    }

    fn share(&self, weighted_ns: f64) -> Option<f64> {
        (self.executing_ns > 0).then(|| weighted_ns / self.executing_ns as f64)
    }

    /// The share of lanes that had a task, weighted by time.
    pub fn lane_fill(&self, run: &Run) -> Option<f64> {
        self.share(self.filled_ns).filter(|_| run.mode == Mode::Thread)
    }

    /// The share of lanes that were running, if their times were recorded.
    pub fn lanes_running(&self, run: &Run) -> Option<f64> {
        self.lane_use().filter(|_| self.timed_lanes && lanes_run_together(run))
    }

    pub fn lane_use(&self) -> Option<f64> {
        self.share(self.used_ns)
    }

    /// Executing time, weighted by the share of lanes that did not run.
    pub fn unused_ns(&self) -> f64 {
        self.executing_ns as f64 - self.used_ns
    }
}

/// A run's batches, recorded or not.
#[derive(Clone, Debug)]
pub(crate) struct RunTotals {
    pub all: Totals,
    /// In the order of the run's function names.
    pub functions: Vec<Totals>,
    /// Whether every batch of the run is in them.
    pub complete: bool,
}

impl RunTotals {
    pub fn of(run: &Run) -> Self {
        let unnamed = run.function_names.len();
        let mut functions = vec![Totals::default(); unnamed + 1];
        let place = |function: Option<u16>| function.map_or(unnamed, |index| usize::from(index).min(unnamed));
        let mut complete = true;
        for worker in &run.workers {
            worker.intervals.iter().for_each(|interval| functions[place(interval.function)].add_interval(&interval));
            worker.unrecorded.iter().for_each(|totals| functions[place(Some(totals.function))].add_unrecorded(totals));
            let ran =
                worker.intervals_dropped.max(worker.cycles.unwrap_or(0).saturating_sub(worker.intervals.len() as u64));
            complete &= Totals::unrecorded(worker).batches >= ran;
        }
        let mut all = Totals::default();
        functions.iter().for_each(|totals| all.add(totals));
        functions.pop();
        Self { all, functions, complete }
    }
}

/// The sum of a counter over the workers, if any of them has it.
pub(crate) fn sum_of(run: &Run, counter: fn(&Worker) -> Option<u64>) -> Option<u64> {
    run.workers.iter().filter_map(counter).reduce(u64::saturating_add)
}
