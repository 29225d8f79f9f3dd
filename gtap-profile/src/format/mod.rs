//! The names and shapes that the exporter and the reader share.

mod extension;
mod overview;

#[cfg(feature = "analysis")]
pub(crate) use extension::{Durations, EXTENSION_VERSION};
pub(crate) use extension::{Extension, TableCheck};
pub(crate) use overview::{Overview, RecordedTotals};

pub(crate) const SCHEMA_VERSION: u64 = 2;
pub(crate) const METADATA: &str = "profile.json";

/// Holds one whole profile directory for each run but the last, named by its id.
pub(crate) const EARLIER_RUNS: &str = "earlier_runs";

/// Holds a whole new profile while its files are being put in place.
pub(crate) const COMMITTED: &str = ".gtap-new";

/// A CSV file of integers.
pub(crate) struct Table {
    pub file: &'static str,
    pub columns: &'static [&'static str],
}

/// Stands for `warp_id` or `block_id`, by the mode.
pub(crate) const WORKER: &str = "worker";

/// A column that only thread mode has.
pub(crate) const BATCH: &str = "batch_task_count";

pub(crate) const INTERVALS: Table = Table {
    file: "task_execution_intervals.csv",
    columns: &[WORKER, "start_ns", "end_ns", BATCH, "function", "queue", "resumed", "stolen", "busy_lane_ns"],
};

pub(crate) const AGGREGATES: Table = Table {
    file: "task_execution_aggregates.csv",
    columns: &[
        WORKER,
        "intervals_recorded",
        "intervals_dropped",
        "tasks_executed",
        "recorded_task_execution_ns",
        "first_execution_ns",
        "last_execution_ns",
        "task_pool_peak_usage",
        "task_id_allocation_count",
        "sm",
        "cycles",
        "steal_attempts",
        "steal_successes",
        "ranges_dropped",
        "worker_start_ns",
        "bucket_width_ns",
    ],
};

pub(crate) const BUCKETS: Table =
    Table { file: "time_buckets.csv", columns: &[WORKER, "bucket", "executing_ns", "scheduling_ns", "idle_ns"] };

pub(crate) const UNRECORDED: Table = Table {
    file: "unrecorded_totals.csv",
    columns: &[WORKER, "function", "executing_ns", "batches", "tasks", "busy_lane_ns"],
};

pub(crate) const RANGES: Table =
    Table { file: "task_ranges.csv", columns: &[WORKER, "range", "start_ns", "end_ns", "lanes"] };

pub(crate) const HOST_PHASES: Table =
    Table { file: "host_phases.csv", columns: &["thread", "phase", "start_ns", "end_ns", "depth"] };

/// Every file of one run. The metadata is first: without it the others are not a profile.
pub(crate) const FILES: [&str; 7] =
    [METADATA, INTERVALS.file, AGGREGATES.file, BUCKETS.file, UNRECORDED.file, RANGES.file, HOST_PHASES.file];

impl Table {
    /// The name of each column in this mode, or `None` where the mode lacks it.
    pub fn header(&self, mode: crate::Mode) -> Vec<Option<&'static str>> {
        let thread = mode == crate::Mode::Thread;
        let name = |&column| match column {
            WORKER => Some(if thread { "warp_id" } else { "block_id" }),
            BATCH => thread.then_some(BATCH),
            other => Some(other),
        };
        self.columns.iter().map(name).collect()
    }
}

/// The time from `origin_ns` to `time_ns`, which is negative for what came before the origin.
#[inline]
pub(crate) fn since(origin_ns: u64, time_ns: u64) -> i64 {
    time_ns.wrapping_sub(origin_ns) as i64
}
