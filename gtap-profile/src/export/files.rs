//! The contents of each file.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::table::TableWriter;
use crate::format::{
    AGGREGATES, BUCKETS, EARLIER_RUNS, Extension, HOST_PHASES, INTERVALS, METADATA, Overview, RANGES, RecordedTotals,
    Table, UNRECORDED, since,
};
use crate::{HostPhase, Profile, Run, Worker};

/// Writes all of a profile's files into an empty directory.
pub(super) fn write(profile: &Profile, label: Option<&str>, directory: &Path) -> io::Result<()> {
    let Some((last, earlier)) = profile.runs.split_last() else {
        return Ok(());
    };
    for run in earlier {
        let directory = directory.join(EARLIER_RUNS).join(run.id.to_string());
        fs::create_dir_all(&directory)?;
        RunFiles::new(run, &directory).write(label)?;
    }
    let mut files = RunFiles::new(last, directory);
    files.extension.earlier_run_ids = earlier.iter().map(|run| run.id).collect();
    files.host_phases(&profile.host_phases)?;
    files.write(label)
}

struct RunFiles<'a> {
    run: &'a Run,
    directory: &'a Path,
    origin_ns: u64,
    extension: Extension,
}

fn cell(value: impl TryInto<i64>) -> Option<i64> {
    Some(value.try_into().unwrap_or(i64::MAX))
}

impl<'a> RunFiles<'a> {
    fn new(run: &'a Run, directory: &'a Path) -> Self {
        Self { run, directory, origin_ns: run.origin_ns(), extension: Extension::of(run) }
    }

    fn write(mut self, label: Option<&str>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Metadata {
            #[serde(flatten)]
            overview: Overview,
            gtap_rs: Extension,
        }

        let overview = Overview::of(self.run, label);
        self.intervals()?;
        self.aggregates(&overview.per_worker)?;
        self.buckets()?;
        self.unrecorded()?;
        self.ranges()?;
        let mut text = serde_json::to_vec_pretty(&Metadata { overview, gtap_rs: self.extension })?;
        text.push(b'\n');
        let mut file = File::create(self.directory.join(METADATA))?;
        file.write_all(&text)?;
        file.sync_data()
    }

    fn table<const N: usize>(
        &mut self,
        table: &Table,
        mut rows: impl Iterator<Item = [Option<i64>; N]>,
    ) -> io::Result<()> {
        let mut writer = TableWriter::create(self.directory, table, self.run.mode)?;
        rows.try_for_each(|row| writer.row(row))?;
        self.extension.files.insert(table.file.to_owned(), writer.finish()?);
        Ok(())
    }

    /// Writes a table that is left out when it has no rows.
    fn optional_table<const N: usize>(
        &mut self,
        table: &Table,
        rows: impl Iterator<Item = [Option<i64>; N]>,
    ) -> io::Result<()> {
        let mut rows = rows.peekable();
        if rows.peek().is_none() {
            return Ok(());
        }
        self.table(table, rows)
    }

    fn workers(&self) -> impl Iterator<Item = (Option<i64>, &'a Worker)> + use<'a> {
        (0..).map(Some).zip(&self.run.workers)
    }

    fn clock(&self) -> impl Fn(u64) -> Option<i64> + Copy + use<> {
        let origin_ns = self.origin_ns;
        move |time_ns| Some(since(origin_ns, time_ns))
    }

    fn intervals(&mut self) -> io::Result<()> {
        let time = self.clock();
        let rows = self.workers().flat_map(|(id, worker)| {
            worker.intervals.iter().map(move |interval| {
                [
                    id,
                    time(interval.start_ns),
                    time(interval.end_ns),
                    cell(interval.tasks),
                    interval.function.and_then(cell),
                    interval.queue.and_then(cell),
                    interval.resumed.and_then(cell),
                    interval.stolen.and_then(cell),
                    interval.busy_lane_ns.and_then(cell),
                ]
            })
        });
        self.table(&INTERVALS, rows)
    }

    fn aggregates(&mut self, totals: &[RecordedTotals]) -> io::Result<()> {
        let (time, origin_ns) = (self.clock(), self.origin_ns);
        let rows = self.workers().zip(totals).map(|((id, worker), totals)| {
            let (first, last) = worker.intervals.bounds().unwrap_or((origin_ns, origin_ns));
            [
                id,
                cell(worker.intervals.len()),
                cell(worker.intervals_dropped),
                cell(totals.tasks),
                cell(totals.executing_ns),
                time(first),
                time(last),
                worker.peak_live_tasks.and_then(cell),
                worker.tasks_created.and_then(cell),
                worker.sm.and_then(cell),
                worker.cycles.and_then(cell),
                worker.steal_attempts.and_then(cell),
                worker.steal_successes.and_then(cell),
                worker.ranges_dropped.and_then(cell),
                worker.start_ns.and_then(time),
                worker.bucket_width_ns.and_then(cell),
            ]
        });
        self.table(&AGGREGATES, rows)
    }

    fn buckets(&mut self) -> io::Result<()> {
        let rows = self.workers().flat_map(|(id, worker)| {
            let used = worker.buckets.iter().rposition(|bucket| *bucket != Default::default());
            let buckets = worker.buckets.iter().take(used.map_or(0, |last| last + 1));
            buckets.enumerate().map(move |(index, bucket)| {
                [id, cell(index), cell(bucket.executing_ns), cell(bucket.scheduling_ns), cell(bucket.idle_ns)]
            })
        });
        self.optional_table(&BUCKETS, rows)
    }

    fn unrecorded(&mut self) -> io::Result<()> {
        let rows = self.workers().flat_map(|(id, worker)| {
            worker.unrecorded.iter().filter(|totals| totals.batches > 0).map(move |totals| {
                [
                    id,
                    cell(totals.function),
                    cell(totals.executing_ns),
                    cell(totals.batches),
                    cell(totals.tasks),
                    totals.busy_lane_ns.and_then(cell),
                ]
            })
        });
        self.optional_table(&UNRECORDED, rows)
    }

    fn ranges(&mut self) -> io::Result<()> {
        let time = self.clock();
        let rows = self.workers().flat_map(|(id, worker)| {
            worker
                .ranges
                .iter()
                .map(move |range| [id, cell(range.name), time(range.start_ns), time(range.end_ns), cell(range.lanes)])
        });
        self.optional_table(&RANGES, rows)
    }

    /// With no clock offset the phases cannot be placed beside the run, and keep the host's times.
    fn host_phases(&mut self, phases: &[HostPhase]) -> io::Result<()> {
        let offset = self.run.clock_offset.map(|offset| offset.device_to_host_ns);
        let origin_ns = offset.map_or(0, |offset| self.origin_ns.wrapping_add_signed(offset));
        let names: BTreeSet<&String> = phases.iter().map(|phase| &phase.name).collect();
        let names: Vec<String> = names.into_iter().cloned().collect();
        let rows = phases.iter().map(|phase| {
            [
                cell(phase.thread),
                names.binary_search(&phase.name).ok().and_then(cell),
                Some(since(origin_ns, phase.start_ns)),
                Some(since(origin_ns, phase.end_ns)),
                cell(phase.depth),
            ]
        });
        self.optional_table(&HOST_PHASES, rows)?;
        self.extension.host_phase_names = names;
        Ok(())
    }
}
