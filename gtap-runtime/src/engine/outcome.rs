//! Reading a run's report: its result or error, and its statistics.

use std::time::Duration;

use bytemuck::Contiguous;
use gtap_kernels::__private::{FunctionInfo, function_name};
use gtap_kernels::abi::{GRANULE_BYTES, Report, Settings, Status, VALUE_WORDS};

use crate::error::{Error, Fault, FaultKind, Location, Result};

/// A request is large if the budget holds fewer than this many.
const LARGE_REQUEST: u64 = 16;

/// What one run did, and what it cost. After a fault the counts may lack the faulting worker's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The run's number on its runtime, from 1.
    pub id: u64,
    /// Tasks started, the root included.
    pub tasks: u64,
    /// Stretches of task code: one for each start, and one for each resume after a wait.
    pub segments: u64,
    /// Scheduler cycles that ran segments: up to 32 each in thread mode, one in block mode.
    pub batches: u64,
    /// Times that work passed from one worker to another.
    pub steals: u64,
    /// Times that a full private tier moved work to the pool.
    #[doc(hidden)]
    pub overflows: u64,
    /// Bytes that the runtime holds for tasks: the budget, or with none set, what its pool has grown to.
    pub runtime_bytes: u64,
    /// Bytes of those that the run touched.
    pub used_bytes: u64,
    /// From the call that started the run until the host saw it end.
    pub host_time: Duration,
    /// Between CUDA events around the launch and the reset before it. `None` on the CPU, and without
    /// `profiling` for a run in lent task memory.
    pub event_time: Option<Duration>,
    /// On the device's clock, from the first worker's start until the last task ended.
    pub kernel_span: Duration,
}

impl Stats {
    pub(crate) fn new(
        id: u64,
        report: &Report,
        settings: &Settings,
        host_time: Duration,
        event_time: Option<Duration>,
    ) -> Self {
        let Report { tasks, segments, batches, steals, overflows, .. } = *report;
        Self {
            id,
            tasks,
            segments,
            batches,
            steals,
            overflows,
            runtime_bytes: bytes_around(settings.pool_granules.max(report.pool_granules)),
            used_bytes: used_bytes(report, settings),
            host_time,
            event_time,
            kernel_span: Duration::from_nanos(report.end_ns.saturating_sub(report.start_ns)),
        }
    }
}

/// The memory that holds a pool of so many `granules`.
fn bytes_around(granules: u32) -> u64 {
    (u64::from(granules) + 1) * GRANULE_BYTES
}

fn budget(settings: &Settings) -> u64 {
    bytes_around(settings.most_granules)
}

fn used_bytes(report: &Report, settings: &Settings) -> u64 {
    if report.pool_granules > 0 {
        return bytes_around(report.pool_granules);
    }
    ((u64::from(settings.arenas) + report.arenas_used + report.heap) * GRANULE_BYTES)
        .min(bytes_around(settings.pool_granules))
}

fn text(bytes: &[u8], len: u32) -> Option<String> {
    bytes.get(..len as usize).filter(|bytes| !bytes.is_empty()).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

/// The function that has a queue on `path`.
fn function_of(path: u64, functions: &[FunctionInfo]) -> Option<&FunctionInfo> {
    functions.iter().flat_map(|function| (0..function.queues).map(move |_| function)).nth(path as usize)
}

/// The encoded result of a run, or why there is none.
pub(crate) fn result<'a>(
    report: &'a Report,
    settings: &Settings,
    functions: &[FunctionInfo],
    stack_bytes: usize,
) -> Result<&'a [u32; VALUE_WORDS]> {
    let (message, [first, second]) = (text(&report.message, report.message_len), report.details);
    let name = |function: Option<&FunctionInfo>| function.map_or("?", |function| &function.name).to_owned();
    let running = functions.get(report.task as usize);
    let kind = match Status::from_integer(report.status).unwrap_or(Status::Panic) {
        Status::Completed => return (report.delivered != 0).then_some(&report.result).ok_or(Error::Unfinished),
        Status::Stopped => return Ok(&report.stop_value),
        Status::Cancelled => return Err(Error::Cancelled),
        Status::TimedOut => return Err(Error::TimedOut { limit: Duration::from_nanos(settings.timeout_ns) }),
        Status::OutOfMemory => {
            // A large request is its own cause.
            let waiting = second.checked_sub(1).filter(|_| first < budget(settings) / LARGE_REQUEST);
            return Err(Error::TaskMemory {
                task: name(waiting.map_or(running, |path| function_of(path, functions))),
                budget: budget(settings),
                used: used_bytes(report, settings).saturating_sub(report.free_granules * GRANULE_BYTES),
                requested: first,
            });
        }
        Status::Panic => FaultKind::Panic { message },
        Status::BadQueue => FaultKind::QueueOutOfRange { index: first as u32, queues: second as u32 },
        Status::Disagreement => FaultKind::Disagreement {},
        Status::UnlistedTask => FaultKind::UnlistedTask { task: function_name(&message.unwrap_or_default()) },
        Status::StopType => FaultKind::StopType {},
        Status::TooManyChildren => FaultKind::TooManyChildren { count: first },
        Status::StackOverrun => FaultKind::StackOverrun { bytes: stack_bytes },
    };
    let location =
        text(&report.file, report.file_len).map(|file| Location { file, line: report.line, column: report.column });
    Err(Error::Fault(Box::new(Fault { task: name(running), location, kind })))
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    #[test]
    fn a_run_has_a_result_only_if_its_root_wrote_one() {
        let mut report = Report::zeroed();
        assert!(matches!(result(&report, &Settings::zeroed(), &[], 0), Err(Error::Unfinished)));
        (report.delivered, report.result[0]) = (1, 7);
        assert_eq!(result(&report, &Settings::zeroed(), &[], 0).unwrap()[0], 7);
    }
}
