//! The seam on the CPU: a worker is a thread that steps through its lanes.

pub mod block;
mod lanes;
mod memory;
pub mod user;

use core::cell::Cell;
use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering};
use std::sync::OnceLock;
use std::time::Instant;

pub use lanes::*;
pub use memory::*;
pub use std::thread::panicking as is_unwinding;

/// Whether a suspended future may be copied away and back. Each thread has a stack of its own.
pub const FUTURES_MOVE: bool = false;

/// Whether a warp's lanes run at the same time, so that one can hold up the others.
#[cfg(feature = "profiling")]
pub const LANES_IN_STEP: bool = false;

/// What a simulation supplies in place of real threads and a real clock.
pub trait Simulator {
    /// Called before each access to state that workers share. It may run other workers.
    fn preempt(&self);
    /// The simulated time.
    fn ticks(&self) -> u32;
    /// Called with the size of each block taken from the pool, negated for one given back.
    fn count_storage(&self, granules: i64);
}

/// What a thread knows while it is a worker.
#[derive(Clone, Copy)]
struct Identity {
    local: Local,
    /// This worker's number, and how many there are.
    place: (u32, u32),
    /// Whether the program has block tasks or warp tasks.
    has_fibers: bool,
}

std::thread_local! {
    static IDENTITY: Cell<Option<Identity>> = const { Cell::new(None) };
    /// Apart from the identity, since every allocation and atomic asks for it.
    static SIMULATOR: Cell<Option<*const dyn Simulator>> = const { Cell::new(None) };
}

#[inline]
#[track_caller]
fn identity() -> Identity {
    IDENTITY.get().expect("this function of gtap-kernels works only inside a task: call it from a #[task] function")
}

/// Runs `work` as worker `place.0` of `place.1`, with `words` of private memory.
///
/// # Safety
/// `work` does not unwind, and starts by writing the header, which the layers above trust any worker to have.
pub unsafe fn as_worker(
    place: (u32, u32),
    words: u32,
    has_fibers: bool,
    simulator: Option<&(dyn Simulator + 'static)>,
    work: impl FnOnce(),
) {
    let mut memory = std::vec![0u128; words.div_ceil(4) as usize];
    let local = Local::over(&mut memory);
    let outer = (
        IDENTITY.replace(Some(Identity { local, place, has_fibers })),
        SIMULATOR.replace(simulator.map(core::ptr::from_ref)),
    );
    work();
    IDENTITY.set(outer.0);
    SIMULATOR.set(outer.1);
}

#[inline]
fn simulated<R>(f: impl FnOnce(&dyn Simulator) -> R) -> Option<R> {
    // SAFETY: `as_worker` borrows the simulator for as long as it is set.
    SIMULATOR.get().map(|simulator| f(unsafe { &*simulator }))
}

/// Lets a simulation switch workers, and says whether there is one.
#[inline]
fn preempt() -> bool {
    simulated(|simulator| {
        // A block's fibers run to the end of their segment: their worker's stack is not this one.
        if !block::is_running() {
            let own = (IDENTITY.take(), SIMULATOR.take());
            simulator.preempt();
            IDENTITY.set(own.0);
            SIMULATOR.set(own.1);
        }
    })
    .is_some()
}

/// Whether this worker is one of a simulation's.
#[inline]
pub fn is_simulated() -> bool {
    SIMULATOR.get().is_some()
}

/// Keeps a simulation from switching workers until this one has left.
pub fn leave_simulation() {
    SIMULATOR.set(None);
}

/// Unwinds out of the worker after a fault was recorded.
pub fn abandon() -> ! {
    std::panic::resume_unwind(std::boxed::Box::new(()))
}

/// A cheap wrapping clock that ticks about once a nanosecond.
#[inline]
pub fn ticks() -> u32 {
    simulated(|simulator| simulator.ticks()).unwrap_or_else(|| now_ns() as u32)
}

/// For tests: a clock to take the place of [`now_ns`]'s in the whole process.
#[cfg(feature = "profiling")]
pub static TEST_CLOCK: OnceLock<fn() -> u64> = OnceLock::new();

/// Nanoseconds on the clock that all workers share.
pub fn now_ns() -> u64 {
    #[cfg(feature = "profiling")]
    if let Some(clock) = TEST_CLOCK.get() {
        return clock();
    }
    static EPOCH: OnceLock<Instant> = OnceLock::new();
    EPOCH.get_or_init(Instant::now).elapsed().as_nanos() as u64
}

/// The multiprocessor that this worker runs on: none.
#[cfg(feature = "profiling")]
pub fn processor() -> u32 {
    u32::MAX
}

/// Whether the run measures its span.
#[cfg(feature = "profiling")]
#[inline]
pub fn measures_span() -> bool {
    super::header().get(crate::abi::word_of!(crate::abi::Settings, span.legs)) != 0
}

/// This block's number, and how many blocks there are. Each worker is a block of its own.
#[inline]
pub fn block_in_grid() -> (u32, u32) {
    identity().place
}

/// This warp's number in its block.
#[inline]
pub fn warp_in_block() -> u32 {
    0
}

/// The barrier after which a block's header can be read. Only one thread has written it.
#[inline]
pub fn start_block() {}

/// Whether the caller is task code in a run.
#[inline]
pub fn in_task() -> bool {
    IDENTITY.get().is_some()
}

/// Writes a word of the host's. Relaxed, since it guards no data.
///
/// # Safety
/// The host keeps the word at `address` alive, and uses it atomically.
pub unsafe fn write_host_flag(address: u64, value: u32) {
    // SAFETY: the word is alive, and the host's accesses to it are atomic too.
    unsafe { AtomicU32::from_ptr(address as *mut u32) }.store(value, Ordering::Relaxed);
}

/// Runs `f`, for which other threads may be waiting. A simulation cannot switch away from fibers, so in a program that
/// has some it does not switch away from `f` either.
pub fn awaited<R>(f: impl FnOnce() -> R) -> R {
    let simulator = SIMULATOR.replace(SIMULATOR.get().filter(|_| !identity().has_fibers));
    let result = f();
    SIMULATOR.set(simulator);
    result
}

/// Reads a word of the host's, such as its cancel flag. Relaxed, since it guards no data.
///
/// # Safety
/// The host keeps the word at `address` alive, and writes it atomically.
pub unsafe fn read_host_flag(address: u64) -> u32 {
    // SAFETY: the word is alive, and the host's writes to it are atomic too.
    unsafe { AtomicU32::from_ptr(address as *mut u32) }.load(Ordering::Relaxed)
}

/// Tells a simulation of `granules` more or fewer in use.
#[inline]
pub fn count_storage(granules: i64) {
    simulated(|simulator| simulator.count_storage(granules));
}

/// The same number. Registers are not scarce here.
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    value
}

#[inline(always)]
pub fn rolled() {}

/// Calls `f` with each number below `count`.
#[inline(always)]
pub fn unrolled(count: usize, f: impl FnMut(usize)) {
    (0..count).for_each(f);
}

/// Prints one line.
pub fn print(text: fmt::Arguments<'_>) {
    std::println!("{text}");
}
