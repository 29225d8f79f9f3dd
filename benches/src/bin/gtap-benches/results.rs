//! What a run of the suite measured, as it is kept in JSON.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The system of gtap's own rows, and of the same rows from its profiling build.
pub const GTAP: &str = "gtap";
pub const PROFILED: &str = "gtap, profiling";

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub device: String,
    pub backend: String,
    /// The driver's version, and the newest CUDA that it supports.
    pub driver: Option<String>,
    pub cuda: Option<String>,
    pub cores: usize,
    /// Whether the build had the `profiling` feature.
    pub profiling: bool,
    pub rows: Vec<Row>,
}

/// One workload on one system.
#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub workload: String,
    pub system: String,
    /// The scaling series that it is a point of.
    pub series: Option<Series>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Series {
    Workers,
    Size,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Its answer was checked.
    Measured(Measured),
    Skipped(String),
    Failed(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Measured {
    pub median_ms: f64,
    pub min_ms: f64,
    pub max_ms: f64,
    pub runs: usize,
    /// Of gtap's last run.
    pub usage: Option<Usage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Usage {
    /// Those that are not the default.
    #[serde(default)]
    pub settings: Vec<String>,
    pub workers: u32,
    pub registers: Option<u32>,
    pub shared_bytes_per_block: u32,
    /// The task memory that the run touched, and all that its runtime held.
    pub used_bytes: u64,
    pub runtime_bytes: u64,
    pub tasks: u64,
    pub batches: u64,
    pub steals: u64,
    pub overflows: u64,
}

impl Measured {
    /// The summary of one or more times, in milliseconds.
    pub fn of(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        let runs = times.len();
        let median_ms = times[(runs - 1) / 2].midpoint(times[runs / 2]);
        Self { median_ms, min_ms: times[0], max_ms: times[runs - 1], runs, usage: None }
    }
}

impl Row {
    pub fn measured(&self) -> Option<&Measured> {
        match &self.outcome {
            Outcome::Measured(measured) => Some(measured),
            _ => None,
        }
    }
}

impl Results {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_str(&text).with_context(|| format!("{} is not a file that --json wrote", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        fs::write(path, serde_json::to_string_pretty(self)?).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn median_ms(&self, workload: &str, system: &str) -> Option<f64> {
        let row = self.rows.iter().find(|row| row.workload == workload && row.system == system)?;
        Some(row.measured()?.median_ms)
    }

    /// The measured points of a series.
    pub fn series(&self, series: Series) -> Vec<Point<'_>> {
        let rows = self.rows.iter().filter(|row| row.series == Some(series) && row.system == GTAP);
        rows.filter_map(Point::of).collect()
    }

    /// Takes gtap's rows from a run of the profiling build.
    pub fn add_profiled(&mut self, profiled: Self) {
        let rows = profiled.rows.into_iter().filter(|row| row.system == GTAP && row.series.is_none());
        self.rows.extend(rows.map(|row| Row { system: PROFILED.into(), ..row }));
    }
}

pub struct Point<'a> {
    pub workload: &'a str,
    pub median_ms: f64,
    pub workers: u32,
    pub tasks: u64,
}

impl<'a> Point<'a> {
    fn of(row: &'a Row) -> Option<Self> {
        let measured = row.measured()?;
        let &Usage { workers, tasks, .. } = measured.usage.as_ref()?;
        Some(Self { workload: &row.workload, median_ms: measured.median_ms, workers, tasks })
    }

    pub fn picoseconds_a_task(&self) -> f64 {
        self.median_ms * 1e9 / self.tasks as f64
    }

    /// Billions of tasks a second.
    pub fn throughput(&self) -> f64 {
        1e3 / self.picoseconds_a_task()
    }
}
