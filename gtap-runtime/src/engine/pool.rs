//! A runtime's task memory, and the thread that makes it larger when a run asks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gtap_kernels::abi::growth::{GRANTED, WANTED};
use gtap_kernels::abi::{GRANULE_BYTES, Settings};

use super::slots::{Slot, Slots};
use crate::backend::{Extensible, Place};
use crate::device::{Allocation, Device, Owner};
use crate::error::{Error, Result};
use crate::process::fork::Process;
use crate::process::lock::BriefLock;

/// How often the thread looks for a request. A pool grows only a few times in its life.
const POLL: Duration = Duration::from_millis(5);

pub fn bytes(granules: u32) -> usize {
    granules as usize * GRANULE_BYTES as usize
}

/// One of the two words at `address`. Relaxed will do for both, since they guard none of the host's data.
///
/// # Safety
/// The slot of a [`Grower`] is there, in this process, and outlasts the result.
unsafe fn word<'a>(address: u64, offset: u64) -> &'a AtomicU32 {
    // SAFETY: the slot is aligned host memory, and these two words of it are only ever used atomically.
    unsafe { AtomicU32::from_ptr((address + offset) as *mut u32) }
}

/// The thread that owns a pool's memory. It ends, and frees that, when this is dropped.
struct Grower {
    thread: Option<(Sender<()>, JoinHandle<()>)>,
    process: Process,
    _words: Slot,
}

impl Grower {
    fn start(mut memory: Box<dyn Extensible>, words: Slot) -> Result<Self> {
        // SAFETY: `drop` joins the thread before it gives up the slot.
        let [wanted, granted] = [WANTED, GRANTED].map(|offset| unsafe { word(words.address, offset) });
        // A granule is kept back, as it is from a budget.
        let grant = |memory: &dyn Extensible| granted.store((memory.bytes() / bytes(1)) as u32 - 1, Ordering::Relaxed);
        grant(&*memory);
        wanted.store(0, Ordering::Relaxed);
        let (sender, receiver) = mpsc::channel();
        let serve = move || {
            while receiver.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if let granules @ 1.. = wanted.load(Ordering::Relaxed) {
                    memory.extend_to(bytes(granules + 1));
                    grant(&*memory);
                    // Release: a run that sees this finds the answer.
                    wanted.store(0, Ordering::Release);
                }
            }
        };
        let thread =
            thread::Builder::new().name("gtap pool".into()).spawn(serve).map_err(|error| Error::Thread { error })?;
        Ok(Self { thread: Some((sender, thread)), process: Process::current(), _words: words })
    }
}

impl Drop for Grower {
    fn drop(&mut self) {
        match self.thread.take() {
            Some((sender, thread)) if self.process.is_current() => {
                drop(sender);
                let _ = thread.join();
            }
            // The child of a fork has no such thread.
            inherited => std::mem::forget(inherited),
        }
    }
}

/// The pool that `settings` describe, which get its address. If it cannot be made to grow, they are told so.
pub fn allocate(device: &Arc<Device>, slots: &Slots, settings: &mut Settings) -> Result<Arc<Allocation>> {
    const PURPOSE: &str = "task memory (`memory_budget`)";
    let (first, most) = (bytes(settings.pool_granules), bytes(settings.most_granules));
    let pool = if first == most {
        device.allocate(Place::Device, first, PURPOSE)?
    } else if let Some(memory) = device.driver.allocate_extensible(first + 1, most + 1) {
        let (address, words) = (memory.address(), slots.take(device)?);
        settings.growth = words.address;
        device.register(address, most, Owner::Thread(BriefLock::new(Some(Box::new(Grower::start(memory, words)?)))))
    } else if let Some(pool) =
        device.driver.is_paged().then(|| device.allocate(Place::Device, most, PURPOSE).ok()).flatten()
    {
        pool
    } else {
        settings.most_granules = settings.pool_granules;
        device.allocate(Place::Device, first, PURPOSE)?
    };
    settings.pool = pool.address;
    Ok(pool)
}

/// The granules with which a run in that pool can start now.
///
/// # Safety
/// The pool that [`allocate`] made for `settings` is alive, and is this process's.
pub unsafe fn granules_now(settings: &Settings) -> u32 {
    match settings.growth {
        0 => settings.pool_granules,
        // SAFETY: the pool keeps the slot.
        words => unsafe { word(words, GRANTED) }.load(Ordering::Relaxed).min(settings.most_granules),
    }
}
