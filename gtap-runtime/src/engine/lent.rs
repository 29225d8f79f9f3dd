//! Runs over memory that their caller answers for, which may be part of the caller's graph.

use std::sync::Arc;

use gtap_kernels::__private::Encoder;
use gtap_kernels::abi::{Report, Status};
use gtap_kernels::{Call, Task};

use super::slots::Slot;
use super::{Engine, Prepared};
use crate::backend::Command;
use crate::device::Stream;
use crate::error::{Error, Result};

/// What the driver gives every allocation.
const POOL_ALIGNMENT: u64 = 256;

/// Where each replay of a captured run leaves its report, in place of the last one's.
pub struct ReplayReport(Slot);

impl ReplayReport {
    fn status(&self) -> *mut u32 {
        (self.0.address as usize + std::mem::offset_of!(Report, status)) as *mut u32
    }
}

impl Engine {
    pub fn pool_bytes(&self) -> usize {
        super::pool::bytes(self.settings.pool_granules)
    }

    /// A run that neither holds its buffers nor takes its turn on them. Its pool is at `pool`, or else is the engine's.
    ///
    /// # Safety
    /// Whenever it runs, that pool and what its views lead to are valid memory of this device, and are its alone.
    pub unsafe fn prepare_lent<T: Task>(&self, call: Call<T>, pool: Option<u64>) -> Result<Arc<Prepared>> {
        let pool = match pool {
            Some(address) if address == 0 || !address.is_multiple_of(POOL_ALIGNMENT) => {
                let limit = format!("a multiple of {POOL_ALIGNMENT}, and not null");
                return Err(Error::setting("task_memory", format!("{address:#x}"), limit));
            }
            Some(address) => address,
            None => self.own_pool()?,
        };
        self.prepare_in(pool, call, false, |task, words| {
            Encoder::write(task, words, &mut |_| {});
            Ok(Vec::new())
        })
    }

    /// Makes `prepared` a part of the graph that `stream` is being captured into.
    ///
    /// # Safety
    /// It is from [`prepare_lent`](Self::prepare_lent), and has no arguments to drop. The engine and what this
    /// gives outlast every replay, and none overlaps another user of the engine's recording.
    pub unsafe fn add_to_capture(&self, prepared: &Prepared, stream: &Stream<'_>) -> Result<ReplayReport> {
        let report = ReplayReport(self.slots.take(&self.device)?);
        let commands = [
            Command::Run { runnable: prepared.runnable.clone(), cancel: self.settings.cancel, is_timed: false },
            Command::Copy { from: prepared.launch.settings.pool, to: report.0.address, bytes: size_of::<Report>() },
        ];
        // SAFETY: the slot is aligned, and nothing else has it yet. The commands touch only it, the run's own
        // memory and the flag that nothing raises, all of which outlast the replays.
        unsafe {
            report.status().write(Status::Completed as u32);
            self.device.add_to_capture(stream, &commands)?;
        }
        Ok(report)
    }

    /// The error of the last replay that has ended, once.
    pub fn take_error(&self, report: &ReplayReport) -> Result<Option<Error>> {
        self.device.driver.check_process()?;
        // SAFETY: the slot is this process's, and any bytes are a report. The device may be writing it, which can
        // garble the error's details, or hide a second error behind this one, and nothing more.
        unsafe {
            let status = report.status().read_volatile();
            if status == Status::Completed as u32 || status == Status::Stopped as u32 {
                return Ok(None);
            }
            let whole = Report { status, ..(report.0.address as *const Report).read_volatile() };
            report.status().write_volatile(Status::Completed as u32);
            Ok(self.result(&whole).err())
        }
    }
}
