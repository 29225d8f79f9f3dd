//! The CPU back end: each worker is a thread, and so is each submission.

mod kernel;
#[cfg(target_os = "linux")]
mod overrun;
mod peek;

use std::alloc::{self, Layout};
use std::any::Any;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, thread};

use gtap_kernels::__private::Parts;

use self::kernel::{CpuKernel, CpuRun, cores};
use crate::backend::{Command, DeviceInfo, Driver, Fence, Kernel, Place, RawStream};
use crate::error::{Error, Result};
use crate::process::fork::Process;
use crate::settings::{Backend, Config};

pub struct Cpu;

impl Cpu {
    pub fn open() -> (Box<dyn Driver>, DeviceInfo) {
        let name = format!("{} CPU, {} cores", std::env::consts::ARCH, cores());
        let info = DeviceInfo {
            backend: Backend::Cpu,
            reason: String::new(),
            name,
            ordinal: None,
            compute_capability: None,
            sm_count: None,
            cuda_version: None,
            has_watchdog: false,
        };
        (Box::new(Self), info)
    }
}

impl Driver for Cpu {
    fn check_process(&self) -> Result<()> {
        Ok(())
    }

    fn allocate(&self, _: Place, bytes: usize) -> Result<Option<u64>> {
        // SAFETY: the size is not zero, since `Device::allocate` adds a byte to every request.
        let address = Layout::from_size_align(bytes, 256).map_or(0, |layout| unsafe { alloc::alloc(layout) } as u64);
        Ok((address != 0).then_some(address))
    }

    fn is_paged(&self) -> bool {
        true
    }

    unsafe fn free(&self, _: Place, address: u64, bytes: usize) {
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(address as *mut u8, Layout::from_size_align_unchecked(bytes, 256)) }
    }

    fn free_bytes(&self) -> Option<u64> {
        let table = std::fs::read_to_string("/proc/meminfo").ok()?;
        let line = table.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    }

    fn new_stream(&self) -> Result<(RawStream, Box<dyn Any + Send + Sync>)> {
        Ok((RawStream(0), Box::new(())))
    }

    unsafe fn submit(
        &self,
        _: RawStream,
        earlier: Vec<Arc<dyn Fence>>,
        commands: Vec<Command>,
    ) -> Result<Arc<dyn Fence>> {
        if earlier.iter().filter_map(|fence| (&**fence as &dyn Any).downcast_ref()).any(CpuFence::is_abandoned) {
            return Err(Error::Forked);
        }
        let done = Arc::new(CpuFence { outcome: OnceLock::new(), process: Process::current() });
        let signal = done.clone();
        let work = move || {
            // An earlier failure was reported to whoever waited for that work.
            earlier.into_iter().for_each(|fence| _ = fence.wait());
            // SAFETY: `submit`'s caller leaves the memory to these commands until the fence is done, and it
            // is done only once they have returned. The work that used the memory before has just ended.
            let _ = signal.outcome.set(commands.into_iter().try_for_each(|command| unsafe { execute(command) }));
        };
        thread::Builder::new().name("gtap stream".into()).spawn(work).map_err(|error| Error::Thread { error })?;
        Ok(done)
    }

    unsafe fn peek(&self, _: RawStream, address: u64, values: &mut [u64]) -> Option<()> {
        // SAFETY: on this back end an address is a pointer of the host's, here to words that runs change atomically.
        unsafe { peek::read(address as *mut u64, values) }
    }

    fn load(&self, program: &Parts, config: &Config) -> Result<Box<dyn Kernel>> {
        Ok(Box::new(CpuKernel::load(program, config)?))
    }
}

/// # Safety
/// The memory that `command` touches is valid, and not otherwise used, until this returns.
unsafe fn execute(command: Command) -> io::Result<()> {
    // SAFETY: on this back end an address is a pointer of the host's. Each arm touches only what the
    // command names, and has ended when this returns.
    unsafe {
        match command {
            Command::Zero { address, bytes } => peek::unseen(|| (address as *mut u8).write_bytes(0, bytes)),
            Command::Copy { from, to, bytes } => peek::unseen(|| (to as *mut u8).copy_from(from as *const u8, bytes)),
            Command::Run { runnable, cancel, .. } => {
                return (&*runnable as &dyn Any).downcast_ref::<CpuRun>().map_or(Ok(()), |run| run.run(cancel));
            }
        }
    }
    Ok(())
}

struct CpuFence {
    outcome: OnceLock<io::Result<()>>,
    process: Process,
}

impl CpuFence {
    /// Whether a fork has left the work half done, with no thread to finish it.
    fn is_abandoned(&self) -> bool {
        !self.process.is_current() && self.outcome.get().is_none()
    }
}

impl Fence for CpuFence {
    fn is_done(&self) -> bool {
        self.outcome.get().is_some() || self.is_abandoned()
    }

    fn wait(&self) -> Result<()> {
        if self.is_abandoned() {
            return Err(Error::Forked);
        }
        self.outcome.wait().as_ref().copied().map_err(|error| Error::Thread { error: error.kind().into() })
    }

    fn device_time(&self) -> Option<Duration> {
        None
    }
}
