//! Reading one run's directory, and checking its files against each other.

use std::path::{Path, PathBuf};

use super::metadata::Metadata;
use super::table::{Row, TableReader};
use super::{Progress, ReadError};
use crate::format::{AGGREGATES, INTERVALS, RecordedTotals, Table};
use crate::model::check_interval;
use crate::{Interval, Mode, Run, Worker};

pub(super) struct RunReader<'a> {
    pub directory: &'a Path,
    pub metadata: &'a Metadata,
    pub progress: &'a dyn Progress,
}

/// What a row of the aggregates says about a worker's intervals.
#[derive(Clone, Copy)]
struct Claim {
    line: u64,
    values: [u64; CLAIMED_COLUMNS.len()],
}

const CLAIMED_COLUMNS: [usize; 5] = [1, 3, 4, 5, 6];

/// What the rows of one worker's intervals have shown so far.
#[derive(Clone, Copy, Default)]
struct Seen {
    totals: RecordedTotals,
    unordered: bool,
}

impl RunReader<'_> {
    pub fn read(&self) -> Result<Run, ReadError> {
        let mut run = self.metadata.run();
        let claims = self.aggregates(&mut run)?;
        let seen = self.intervals(&mut run)?;
        for (index, (claim, seen)) in claims.iter().zip(seen).enumerate() {
            if seen.unordered {
                self.sort(&mut run, index)?;
            }
            self.check_claim(&run.workers[index], claim, seen.totals)?;
        }
        self.buckets(&mut run)?;
        self.unrecorded(&mut run)?;
        self.ranges(&mut run)?;
        Ok(run)
    }

    pub fn path(&self, table: &Table) -> PathBuf {
        self.directory.join(table.file)
    }

    pub fn table(
        &self,
        (table, mode): (&Table, Mode),
        required: usize,
        rows: u64,
        each: impl FnMut(&Row) -> Result<(), String>,
    ) -> Result<bool, ReadError> {
        let extension = self.metadata.gtap_rs.as_ref();
        let check = extension.and_then(|extension| extension.files.get(table.file));
        let reader = TableReader {
            path: &self.path(table),
            table,
            mode,
            required,
            extended: extension.is_some(),
            rows,
            last_column_sum: check.map(|check| check.last_column_sum),
            progress: self.progress,
        };
        reader.read(each)
    }

    fn aggregates(&self, run: &mut Run) -> Result<Vec<Claim>, ReadError> {
        let mut claims = vec![None; run.workers.len()];
        let mut last_line = 0;
        let required = if self.metadata.schema_version == 1 { 7 } else { 9 };
        let terminated = self.table((&AGGREGATES, run.mode), required, claims.len() as u64, |row| {
            let index = worker_index(row, claims.len())?;
            let mut claim = Claim { line: row.line, values: Default::default() };
            for (value, column) in claim.values.iter_mut().zip(CLAIMED_COLUMNS) {
                *value = row.required(column)?;
            }
            if let Some(Claim { line, .. }) = claims[index].replace(claim) {
                return Err(format!("{} {index} is on line {line} already", row.name(0)));
            }
            last_line = row.line;
            run.workers[index] = self.worker(row)?;
            Ok(())
        })?;
        self.check_sums(run, terminated).map_err(|cause| ReadError::at(&self.path(&AGGREGATES), last_line, cause))?;
        Ok(claims.into_iter().flatten().collect())
    }

    fn worker(&self, row: &Row) -> Result<Worker, String> {
        let started = row.optional::<i64>(14)?.is_some();
        Ok(Worker {
            intervals_dropped: row.required(2)?,
            peak_live_tasks: row.optional(7)?,
            tasks_created: row.optional(8)?,
            sm: row.optional(9)?,
            cycles: row.optional(10)?,
            steal_attempts: row.optional(11)?,
            steal_successes: row.optional(12)?,
            ranges_dropped: row.optional(13)?,
            start_ns: started.then(|| row.time(14, self.metadata.origin_ns)).transpose()?,
            bucket_width_ns: row.optional(15)?,
            ..Worker::default()
        })
    }

    fn check_sums(&self, run: &Run, terminated: bool) -> Result<(), String> {
        let (dropped, counted) = (run.dropped_intervals(), self.metadata.task_execution.intervals.dropped_count);
        if dropped != counted {
            return Err(format!(
                "intervals_dropped adds up to {dropped} here and is {counted} in profile.json: the files are not of one export"
            ));
        }
        // GTaP's files have no checksum, but their last column has its mean in profile.json.
        let pool = self.metadata.task_pool.as_ref().filter(|_| !terminated && self.metadata.gtap_rs.is_none());
        let mean = pool.and_then(|pool| pool.task_id_allocation_count.as_ref()?.mean);
        let created: f64 = run.workers.iter().filter_map(|worker| worker.tasks_created).map(|n| n as f64).sum();
        if mean.is_some_and(|mean| (created / run.workers.len() as f64 - mean).abs() > 0.05) {
            return Err("the line is cut short: task_id_allocation_count does not have the mean in profile.json".into());
        }
        Ok(())
    }

    fn intervals(&self, run: &mut Run) -> Result<Vec<Seen>, ReadError> {
        let mut seen = vec![Seen::default(); run.workers.len()];
        let mut highest = 0;
        self.each_interval(run.mode, |row, interval| {
            let index = worker_index(row, seen.len())?;
            check_interval(run, &interval)?;
            if index > highest {
                run.workers[highest].intervals.shrink_to_fit();
                highest = index;
            }
            let intervals = &mut run.workers[index].intervals;
            seen[index].unordered |= intervals.bounds().is_some_and(|(_, end)| interval.start_ns < end);
            seen[index].totals.add(&interval);
            intervals.push(interval);
            Ok(())
        })?;
        Ok(seen)
    }

    fn each_interval(
        &self,
        mode: Mode,
        mut each: impl FnMut(&Row, Interval) -> Result<(), String>,
    ) -> Result<(), ReadError> {
        let rows = self.metadata.task_execution.intervals.recorded_count;
        let read = self.table((&INTERVALS, mode), 4, rows, |row| {
            let (start_ns, end_ns) = row.start_and_end(1, self.metadata.origin_ns)?;
            let interval = Interval {
                start_ns,
                end_ns,
                tasks: if mode == Mode::Thread { row.required(3)? } else { 1 },
                function: row.optional(4)?,
                queue: row.optional(5)?,
                resumed: row.flag(6)?,
                stolen: row.flag(7)?,
                busy_lane_ns: row.optional(8)?,
            };
            each(row, interval)
        });
        read.map(drop)
    }

    /// Orders a worker's intervals. Lines are not kept, so an overlap's are found by reading again.
    fn sort(&self, run: &mut Run, index: usize) -> Result<(), ReadError> {
        let mut intervals: Vec<Interval> = run.workers[index].intervals.iter().collect();
        intervals.sort_by_key(|interval| (interval.start_ns, interval.end_ns));
        if let Some(pair) = intervals.windows(2).find(|pair| pair[1].start_ns < pair[0].end_ns) {
            let mut other = None;
            self.each_interval(run.mode, |row, interval| {
                let involved = pair.contains(&interval) && row.required::<usize>(0)? == index;
                match involved.then(|| other.replace(row.line)).flatten() {
                    Some(line) => {
                        Err(format!("the interval overlaps the one on line {line}, of the same {}", run.mode.unit()))
                    }
                    None => Ok(()),
                }
            })?;
        }
        run.workers[index].intervals = intervals.into_iter().collect();
        Ok(())
    }

    fn check_claim(&self, worker: &Worker, claim: &Claim, totals: RecordedTotals) -> Result<(), ReadError> {
        let origin = self.metadata.origin_ns;
        let (first, last) = worker.intervals.bounds().unwrap_or((origin, origin));
        let found = [
            worker.intervals.len() as u64,
            totals.tasks,
            totals.executing_ns,
            first.saturating_sub(origin),
            last.saturating_sub(origin),
        ];
        let Some(wrong) = (0..found.len()).find(|&i| found[i] != claim.values[i]) else {
            return Ok(());
        };
        let cause = format!(
            "{} is {}, but this worker's rows in {} give {}: one of the two files was changed or cut short",
            AGGREGATES.columns[CLAIMED_COLUMNS[wrong]], claim.values[wrong], INTERVALS.file, found[wrong],
        );
        Err(ReadError::at(&self.path(&AGGREGATES), claim.line, cause))
    }
}

#[inline]
pub(super) fn worker_index(row: &Row, workers: usize) -> Result<usize, String> {
    match row.required(0)? {
        index if index < workers => Ok(index),
        index => Err(format!("{} is {index}, but profile.json counts {workers}, from 0", row.name(0))),
    }
}
