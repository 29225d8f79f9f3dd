//! A back end, and the rule that keeps its memory safe.
//!
//! Every allocation remembers the last submission that used it. A new submission starts after those
//! of all its allocations, on whatever stream, and freeing or reading one waits for its own. So work
//! that is still running never shares memory with other work or with the host.

mod phase;
#[cfg(feature = "profiling")]
mod phase_log;
mod stream;
mod transfers;

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use gtap_kernels::Pod;
pub use phase::Phase;
pub use stream::Stream;

use self::phase::Phases;
use crate::backend::{Command, DeviceInfo, Driver, Fence, Place};
use crate::cpu::Cpu;
use crate::error::{Error, Result};
use crate::process::fork;
use crate::process::lock::{BriefLock, Lock};
use crate::settings::{Backend, Config};

pub struct Device {
    pub driver: Box<dyn Driver>,
    pub info: DeviceInfo,
    pub phases: Phases,
}

/// A device's ordinal, and an address in its memory.
type Address = (Option<u32>, u64);

/// Every live allocation, so that a view leads back to its own.
static LIVE: BriefLock<BTreeMap<Address, Weak<Allocation>>> = BriefLock::new(BTreeMap::new());

impl Device {
    /// The device that `config` asks for, if it can run a program whose device code is `ptx`.
    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    pub fn open(config: &Config, ptx: Option<&str>) -> Result<Arc<Self>> {
        fork::watch();
        let gpu = || -> Result<(Box<dyn Driver>, DeviceInfo)> {
            #[cfg(feature = "gpu")]
            return crate::cuda::open(config.device, config.local_rank, ptx);
            #[cfg(not(feature = "gpu"))]
            Err(Error::CudaDisabled)
        };
        let ((driver, info), reason) = match config.backend {
            Backend::Cpu => (Cpu::open(), "asked for".into()),
            Backend::Cuda => (gpu()?, "asked for".into()),
            Backend::Auto => match gpu() {
                Ok(found) => (found, "a GPU was found".into()),
                Err(Error::CudaDisabled) => (Cpu::open(), "the `gpu` feature is off".into()),
                Err(Error::NoGpu { reason }) => (Cpu::open(), reason),
                Err(error) => return Err(error),
            },
        };
        Ok(Arc::new(Self { driver, info: DeviceInfo { reason, ..info }, phases: Phases::default() }))
    }

    pub fn new_stream(&self) -> Result<Stream<'static>> {
        Stream::new(&*self.driver, &self.info)
    }

    pub fn allocate(self: &Arc<Self>, place: Place, bytes: usize, purpose: &'static str) -> Result<Arc<Allocation>> {
        // One byte more, so that the address just past the end is no other allocation's.
        let address = match isize::try_from(bytes) {
            Ok(..isize::MAX) => self.driver.allocate(place, bytes + 1)?,
            _ => None,
        };
        let address = address.ok_or(Error::OutOfMemory { bytes: bytes as u64, purpose })?;
        Ok(self.register(address, bytes, Owner::Driver(place)))
    }

    pub fn register(self: &Arc<Self>, address: u64, bytes: usize, owner: Owner) -> Arc<Allocation> {
        let allocation = Arc::new(Allocation {
            device: self.clone(),
            address,
            bytes,
            owner,
            last: Lock::default(),
            referenced: BriefLock::default(),
            is_lent_to_write: AtomicBool::new(false),
            best: OnceLock::new(),
        });
        LIVE.with(|live| live.insert((self.info.ordinal, address), Arc::downgrade(&allocation)));
        allocation
    }

    /// The allocations that a view at `address` may belong to, and those that their values point into.
    pub fn allocations_at(&self, address: u64, found: &mut Vec<Arc<Allocation>>) -> Result<()> {
        let ordinal = self.info.ordinal;
        // Memory from elsewhere may end where the next begins, and an empty view there is of either.
        let nearest: Vec<_> = LIVE.with(|live| {
            live.range((ordinal, 0)..=(ordinal, address)).rev().take(2).filter_map(|(_, weak)| weak.upgrade()).collect()
        });
        let count = found.len();
        for allocation in
            nearest.into_iter().filter(|allocation| address - allocation.address <= allocation.bytes as u64)
        {
            allocation.referenced.with(|referenced| found.extend_from_slice(referenced));
            found.push(allocation);
        }
        if found.len() > count { Ok(()) } else { Err(Error::Foreign { what: "view" }) }
    }

    /// Starts `commands` on `stream`, after all earlier work on it and on `allocations`.
    ///
    /// # Safety
    /// The commands touch only `allocations`, and memory that stays borrowed until the fence is done.
    pub unsafe fn submit(
        &self,
        stream: &Stream<'_>,
        allocations: &[&Allocation],
        commands: Vec<Command>,
    ) -> Result<Arc<dyn Fence>> {
        let raw = stream.raw_on(&self.info)?;
        if allocations.iter().any(|allocation| allocation.device.info.ordinal != self.info.ordinal) {
            return Err(Error::Foreign { what: "buffer" });
        }
        // Holding all the locks makes reading and replacing the fences one step, and taking them in
        // order of address rules out deadlock. A copy to ordinary host memory blocks meanwhile.
        let mut lasts = Vec::from_iter(allocations.iter().map(|allocation| &allocation.last).chain([&stream.last]));
        lasts.sort_by_key(|last| ptr::from_ref(*last));
        lasts.dedup_by_key(|last| ptr::from_ref(*last));
        let mut lasts = Result::<Vec<_>>::from_iter(lasts.into_iter().map(Lock::lock))?;
        let earlier = lasts.iter().filter_map(|last| Option::clone(last)).collect();
        // SAFETY: every other use of the allocations waits for the fence stored below.
        let fence = unsafe { self.driver.submit(raw, earlier, commands) }?;
        lasts.iter_mut().for_each(|last| **last = Some(fence.clone()));
        Ok(fence)
    }

    pub fn is_capturing(&self, stream: &Stream<'_>) -> Result<bool> {
        self.driver.is_capturing(stream.raw_on(&self.info)?)
    }

    /// # Safety
    /// During each replay of the stream's graph, the commands' memory is valid and not otherwise used.
    pub unsafe fn add_to_capture(&self, stream: &Stream<'_>, commands: &[Command]) -> Result<()> {
        // SAFETY: the memory is theirs during each replay, and the stream is this back end's.
        unsafe { self.driver.add_to_capture(stream.raw_on(&self.info)?, commands) }
    }
}

/// What frees an allocation.
pub enum Owner {
    Driver(Place),
    /// Dropping this, if anything.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    Other(BriefLock<Option<Box<dyn Any + Send>>>),
    /// A thread, which dropping this ends.
    Thread(BriefLock<Option<Box<dyn Any + Send>>>),
}

pub struct Allocation {
    pub device: Arc<Device>,
    pub address: u64,
    pub bytes: usize,
    pub owner: Owner,
    last: Lock<Option<Arc<dyn Fence>>>,
    /// Allocations that views stored in this one point into.
    pub referenced: BriefLock<Vec<Arc<Allocation>>>,
    /// Whether the last view of it could write. Borrows keep any other that is still alive to the same kind, and
    /// order its loan after this one's, so it is relaxed.
    is_lent_to_write: AtomicBool,
    /// Set if it holds a best-so-far.
    pub best: OnceLock<Box<dyn BestKind>>,
}

/// What can be done with a best-so-far's cells by those who do not know its types.
pub trait BestKind: Send + Sync + RefUnwindSafe + UnwindSafe {
    fn is_number(&self) -> bool;
    /// The key whose rank is in the first cell, if it is a number and has beaten the bound.
    fn number(&self, rank: u64) -> Option<f64>;
    /// Whether its payload means the same on any device.
    fn is_plain(&self) -> bool;
    /// Cells that hold the first best offer among `copies`, each of which is the cells of one like this.
    fn best_of(&self, copies: &mut dyn Iterator<Item = &[u64]>) -> Vec<u64>;
}

impl Allocation {
    pub fn note_loan(&self, can_write: bool) {
        self.is_lent_to_write.store(can_write, Ordering::Relaxed);
    }

    pub fn is_lent_to_write(&self) -> bool {
        self.is_lent_to_write.load(Ordering::Relaxed)
    }

    /// Carries out `command` after all work that uses this allocation, and waits for it.
    ///
    /// # Safety
    /// The command touches only this allocation, and memory that the caller has borrowed.
    pub unsafe fn execute(&self, command: Command) -> Result<()> {
        // Waiting here, and not inside the driver's copy, keeps no lock from other threads.
        self.wait()?;
        // A stream of its own, so that it never waits behind work on other memory.
        let stream = self.device.new_stream()?;
        // SAFETY: the command's memory is this allocation, which is named here, or is borrowed by the
        // caller until this returns, which is after the wait.
        unsafe { self.device.submit(&stream, &[self], vec![command]) }?.wait()
    }

    /// Fills `values` from `offset` bytes in.
    pub fn read<T: Pod>(&self, offset: usize, values: &mut [T]) -> Result<()> {
        let bytes = size_of_val(values);
        assert!(offset + bytes <= self.bytes, "the read is inside the allocation");
        // SAFETY: both sides are that long, and the slice is borrowed.
        unsafe {
            self.execute(Command::Copy { from: self.address + offset as u64, to: values.as_mut_ptr() as u64, bytes })
        }
    }

    /// Waits for all work that uses it.
    pub fn wait(&self) -> Result<()> {
        self.device.driver.check_process()?;
        let last = self.last.lock()?.clone();
        last.map_or(Ok(()), |fence| fence.wait())?;
        let mut last = self.last.lock()?;
        if last.as_ref().is_some_and(|fence| fence.is_done()) {
            *last = None;
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // If the wait fails, the work has ended too, or is in another process.
        let _ = self.wait();
        let key = (self.device.info.ordinal, self.address);
        LIVE.with(|live| {
            if live.get(&key).is_some_and(|weak| weak.strong_count() == 0) {
                live.remove(&key);
            }
        });
        match &self.owner {
            // SAFETY: `Device::allocate` asked the driver for this place and size, and its last use has ended.
            &Owner::Driver(place) => unsafe { self.device.driver.free(place, self.address, self.bytes + 1) },
            Owner::Thread(owner) => drop(owner.with(Option::take)),
            Owner::Other(owner) => {
                if let Some(owner) = owner.with(Option::take) {
                    self.device.driver.free_adopted(owner, self.bytes);
                }
            }
        }
    }
}
