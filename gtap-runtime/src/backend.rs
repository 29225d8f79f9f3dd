//! What a back end does for the runtime. Addresses are plain numbers in the back end's memory.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use gtap_kernels::__private::Parts;
use gtap_kernels::abi::{Launch, Shape};

use crate::error::{Error, Result};
use crate::settings::plan::Plan;
use crate::settings::{Backend, Config};

/// The back end that a runtime chose, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// [`Backend::Cuda`] or [`Backend::Cpu`].
    pub backend: Backend,
    /// Why it is this one.
    pub reason: String,
    /// The product's name.
    pub name: String,
    /// A GPU's number.
    pub ordinal: Option<u32>,
    /// A GPU's major and minor version.
    pub compute_capability: Option<(u32, u32)>,
    /// A GPU's multiprocessors.
    pub sm_count: Option<u32>,
    /// The newest major and minor version of CUDA that a GPU's driver supports.
    pub cuda_version: Option<(u32, u32)>,
    /// Whether the driver ends any kernel after a few seconds, as it does on a GPU that drives a display.
    pub has_watchdog: bool,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}: {})", self.name, self.backend, self.reason)
    }
}

/// Where memory lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Device,
    /// Host memory that the device can reach, at the same address, without the host's help.
    Pinned,
}

/// One step of work on a stream.
pub enum Command {
    Zero {
        address: u64,
        bytes: usize,
    },
    /// Between any two of device, pinned and ordinary host memory.
    Copy {
        from: u64,
        to: u64,
        bytes: usize,
    },
    /// Resets the pool, then runs the kernel, whose workers poll the flag at `cancel`.
    Run {
        runnable: Arc<dyn Runnable>,
        cancel: u64,
        #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
        is_timed: bool,
    },
}

/// A stream of a back end: the driver's handle, or nothing on the CPU.
#[derive(Clone, Copy)]
pub struct RawStream(pub usize);

pub trait Driver: Send + Sync {
    /// Fails in the child of a fork, if the back end's memory, pinned or not, stayed with the parent.
    fn check_process(&self) -> Result<()>;

    /// `None` if there is not enough. The memory is aligned to 256 bytes, and not initialised.
    fn allocate(&self, place: Place, bytes: usize) -> Result<Option<u64>>;
    /// Device memory of at least `bytes`, which can grow to `most`; if the back end has such memory, and enough.
    fn allocate_extensible(&self, _bytes: usize, _most: usize) -> Option<Box<dyn Extensible>> {
        None
    }
    /// Whether an allocation takes up memory only where it has been touched.
    fn is_paged(&self) -> bool {
        false
    }
    /// Frees it, now or later, without waiting for a run.
    ///
    /// # Safety
    /// It came from `allocate`, and nothing uses it any more.
    unsafe fn free(&self, place: Place, address: u64, bytes: usize);
    /// The same for `bytes` of another library's memory, which dropping `owner` frees.
    fn free_adopted(&self, owner: Box<dyn Any + Send>, _bytes: usize) {
        drop(owner);
    }
    /// The bytes that could be allocated, where that is known.
    #[cfg_attr(not(feature = "profiling"), expect(dead_code))]
    fn free_bytes(&self) -> Option<u64>;

    /// A new stream, and what destroys it when dropped.
    fn new_stream(&self) -> Result<(RawStream, Box<dyn Any + Send + Sync>)>;
    /// Starts `commands` in order, after `earlier`, without waiting for them.
    ///
    /// # Safety
    /// The memory that they touch stays valid, and is not otherwise used, until the fence is done.
    /// At most one of them is a run.
    unsafe fn submit(
        &self,
        stream: RawStream,
        earlier: Vec<Arc<dyn Fence>>,
        commands: Vec<Command>,
    ) -> Result<Arc<dyn Fence>>;
    /// Whether what is put on `stream` now goes into a graph.
    fn is_capturing(&self, _stream: RawStream) -> Result<bool> {
        Ok(false)
    }
    /// Puts `commands` on a stream that is being captured, and nothing else.
    ///
    /// # Safety
    /// As for `submit`, during each replay of the graph.
    unsafe fn add_to_capture(&self, _stream: RawStream, _commands: &[Command]) -> Result<()> {
        Err(Error::Foreign { what: "stream" })
    }
    /// Fills `values` from `address`, while runs may be changing them. `None` if it cannot just now.
    ///
    /// # Safety
    /// They are aligned and initialised, runs change them only atomically, and the stream is idle.
    unsafe fn peek(&self, stream: RawStream, address: u64, values: &mut [u64]) -> Option<()> {
        let copy = Command::Copy { from: address, to: values.as_mut_ptr() as u64, bytes: size_of_val(values) };
        // SAFETY: the slice is borrowed until the copy has ended, and a device's copy may read beside its atomics.
        unsafe { self.submit(stream, Vec::new(), vec![copy]) }.ok()?.wait().ok()
    }

    fn load(&self, program: &Parts, config: &Config) -> Result<Box<dyn Kernel>>;
}

/// Device memory that can get longer while runs are using it. Dropping it frees it, without waiting for a run.
pub trait Extensible: Send {
    fn address(&self) -> u64;
    fn bytes(&self) -> usize;
    /// Makes it at least that long, if there is the memory.
    fn extend_to(&mut self, bytes: usize);
}

/// The end of some submitted commands.
pub trait Fence: Any + Send + Sync {
    fn is_done(&self) -> bool;
    fn wait(&self) -> Result<()>;
    /// How long the device took over the commands' run, once it is done.
    fn device_time(&self) -> Option<Duration>;
}

/// A program, loaded, with its grid and private tier decided.
pub trait Kernel: Send + Sync {
    fn shape(&self) -> Shape;
    fn plan(&self) -> Plan;
    /// The stack that each thread has for plain recursion.
    fn stack_bytes(&self) -> usize;
    /// A run that can be submitted many times; as a CUDA graph if `captured`.
    fn prepare(&self, launch: &Launch, captured: bool) -> Result<Arc<dyn Runnable>>;
    #[cfg(feature = "profiling")]
    fn read_clock(&self) -> Result<ClockReading>;
}

/// The workers' clock, read between two readings of the host's, in nanoseconds.
#[cfg(feature = "profiling")]
pub struct ClockReading {
    pub before: u64,
    pub device: u64,
    pub after: u64,
    /// The smallest step that the workers' clock was seen to take.
    pub step: u64,
}

/// A run that only its own back end can start.
pub trait Runnable: Any + Send + Sync {}
