//! The keys that GTaP's schema gives profile.json, computed from a run.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::SCHEMA_VERSION;
use crate::stats::{Sample, Stats};
use crate::{Interval, Mode, Run, Worker};

/// The sums over one worker's recorded intervals.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RecordedTotals {
    pub tasks: u64,
    pub executing_ns: u64,
}

impl RecordedTotals {
    #[inline]
    pub fn add(&mut self, interval: &Interval) {
        self.tasks += u64::from(interval.tasks);
        self.executing_ns = self.executing_ns.saturating_add(interval.duration_ns());
    }
}

#[derive(Debug, serde::Serialize)]
pub(crate) struct Overview {
    schema_version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub mode: Mode,
    pub grid_size: u32,
    pub block_size: u32,
    pub task_execution: TaskExecution,
    task_pool: Option<TaskPool>,
    #[serde(skip)]
    pub per_worker: Vec<RecordedTotals>,
}

#[derive(Debug)]
pub(crate) struct TaskExecution {
    unit: &'static str,
    pub counts: Counts,
    pub intervals: IntervalStats,
    ratio_of_all: Stats<f64>,
    ratio_of_active: Stats<f64>,
}

#[derive(Debug, serde::Serialize)]
pub(crate) struct Counts {
    pub total: usize,
    pub with_executed_tasks: usize,
}

#[derive(Debug, serde::Serialize)]
pub(crate) struct IntervalStats {
    #[serde(flatten)]
    limit: Keyed<u64, 1>,
    pub recorded_count: u64,
    pub dropped_count: u64,
    pub duration_ns: Stats<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks_executed_per_interval: Option<Stats<u64>>,
}

#[derive(Debug, serde::Serialize)]
struct TaskPool {
    scheduling_unit: &'static str,
    capacity: Option<u64>,
    peak_usage: Stats<u64>,
    task_id_allocation_count: Stats<u64>,
}

impl Overview {
    pub fn of(run: &Run, label: Option<&str>) -> Self {
        let (mut durations, mut batches) = (Sample::default(), Sample::default());
        let mut per_worker = vec![RecordedTotals::default(); run.workers.len()];
        for (worker, totals) in run.workers.iter().zip(&mut per_worker) {
            for interval in &worker.intervals {
                durations.add(interval.duration_ns());
                batches.add(interval.tasks.into());
                totals.add(&interval);
            }
        }
        let intervals = IntervalStats {
            limit: Keyed([(format!("recording_limit_per_{}", run.mode.unit()), run.interval_capacity)]),
            recorded_count: run.recorded_intervals(),
            dropped_count: run.dropped_intervals(),
            duration_ns: durations.stats().uncounted(),
            tasks_executed_per_interval: (run.mode == Mode::Thread).then(|| batches.stats().uncounted()),
        };
        Self {
            schema_version: SCHEMA_VERSION,
            label: label.map(str::to_owned),
            mode: run.mode,
            grid_size: run.grid_size,
            block_size: run.block_size,
            task_execution: TaskExecution::of(run, &per_worker, intervals),
            task_pool: TaskPool::of(run),
            per_worker,
        }
    }
}

impl TaskExecution {
    fn of(run: &Run, per_worker: &[RecordedTotals], intervals: IntervalStats) -> Self {
        let span = run.recorded_bounds().map_or(0, |(start, end)| end.saturating_sub(start)).max(1);
        let ratio = |totals: &RecordedTotals| totals.executing_ns as f64 / span as f64;
        let active: Vec<f64> = per_worker.iter().filter(|totals| totals.tasks > 0).map(ratio).collect();
        Self {
            unit: run.mode.unit(),
            counts: Counts { total: per_worker.len(), with_executed_tasks: active.len() },
            intervals,
            ratio_of_all: Stats::of_reals(per_worker.iter().map(ratio).collect()),
            ratio_of_active: Stats::of_reals(active),
        }
    }
}

impl TaskPool {
    fn of(run: &Run) -> Option<Self> {
        let stats =
            |field: fn(&Worker) -> Option<u64>| run.workers.iter().filter_map(field).collect::<Sample>().stats();
        let pool = Self {
            scheduling_unit: run.mode.unit(),
            capacity: run.task_pool_capacity,
            peak_usage: stats(|worker| worker.peak_live_tasks),
            task_id_allocation_count: stats(|worker| worker.tasks_created),
        };
        let known = [pool.capacity, pool.peak_usage.max, pool.task_id_allocation_count.max];
        known.iter().any(Option::is_some).then_some(pool)
    }
}

impl Serialize for TaskExecution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let unit = self.unit;
        let ratios = Keyed([
            (format!("all_{unit}s"), self.ratio_of_all),
            (format!("{unit}s_with_executed_tasks"), self.ratio_of_active),
        ]);
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry(&format!("{unit}_counts"), &self.counts)?;
        map.serialize_entry("intervals", &self.intervals)?;
        map.serialize_entry(&format!("execution_ratio_per_{unit}"), &ratios)?;
        map.end()
    }
}

/// An object whose keys depend on the mode.
#[derive(Debug)]
struct Keyed<T, const N: usize>([(String, T); N]);

impl<T: Serialize, const N: usize> Serialize for Keyed<T, N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
