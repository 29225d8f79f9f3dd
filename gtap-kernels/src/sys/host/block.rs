//! The threads of a block task or a warp task, as fibers that take turns between barriers.

use core::cell::{Cell, RefCell};
use std::vec::Vec;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

use crate::abi::{LANES, Settings, word_of};

std::thread_local! {
    /// The fiber that is running: its thread number, and its way back to [`run`].
    static FIBER: Cell<(u32, *const Yielder<(), ()>)> = const { Cell::new((0, core::ptr::null())) };
    static STACK_BYTES: Cell<usize> = const { Cell::new(1 << 20) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Sets the stack of each fiber that this worker makes. Only the pages that one touches take memory.
pub fn set_fiber_stack(bytes: usize) {
    STACK_BYTES.set(bytes);
}

/// This thread's number in its block.
#[inline]
pub fn thread() -> u32 {
    FIBER.get().0
}

/// Threads in a block.
#[inline]
pub fn threads() -> u32 {
    crate::sys::header().get(word_of!(Settings, block_threads))
}

pub(super) fn is_running() -> bool {
    !FIBER.get().1.is_null()
}

/// A barrier. It is always true: when a thread faults, the others are unwound where they stand.
pub fn arrive() -> bool {
    let fiber = FIBER.get();
    assert!(is_running(), "a Block or a Warp works only inside the task that was given it");
    if !std::thread::panicking() {
        // SAFETY: the pointer is that of the running fiber, set below and here.
        unsafe { (*fiber.1).suspend(()) };
        FIBER.set(fiber);
    }
    true
}

pub use arrive as arrive_in_warp;

/// Tells the block of a fault, which here unwinds all its threads.
pub fn note_fault() {}

/// Marks the thread as outside any fiber, also when a fault unwinds.
struct Leave;

impl Drop for Leave {
    fn drop(&mut self) {
        FIBER.set((0, core::ptr::null()));
    }
}

/// Has every thread of the block run `job`.
///
/// # Safety
/// Every thread may now call it once.
pub unsafe fn run(job: unsafe fn()) {
    run_fibers(threads(), job);
}

/// Has every lane of the warp run `job`.
///
/// # Safety
/// Every lane may now call it once.
pub unsafe fn run_in_warp(job: unsafe fn()) {
    run_fibers(LANES, job);
}

fn run_fibers(threads: u32, job: unsafe fn()) {
    let mut fibers: Vec<_> = (0..threads).map(|thread| fiber(thread, job)).collect();
    let leave = Leave;
    let mut outcome = Ok(());
    // Every job ends with a barrier that all its threads agree on, so they finish in one round.
    while outcome.is_ok() && !fibers[0].done() {
        let round = || fibers.iter_mut().for_each(|fiber| _ = fiber.resume(()));
        outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(round));
    }
    for mut fiber in fibers {
        fiber.force_unwind();
        SPARE_STACKS.with_borrow_mut(|stacks| stacks.push(fiber.into_stack()));
    }
    drop(leave);
    if let Err(fault) = outcome {
        std::panic::resume_unwind(fault);
    }
}

fn fiber(thread: u32, job: unsafe fn()) -> Coroutine<(), (), ()> {
    let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
        DefaultStack::new(STACK_BYTES.get()).expect("no memory for a block thread's stack: lower block_size or workers")
    });
    Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| {
        FIBER.set((thread, yielder));
        // SAFETY: only `run` and `run_in_warp` make fibers, one for each thread.
        unsafe { job() };
    })
}

/// Takes part in each [`run`] from a warp that is not the scheduler's, of which there are none.
///
/// # Safety
/// As on the GPU, it is the job that the scheduler runs.
pub unsafe fn serve(_job: unsafe fn()) {}

/// Ends the block's other threads, of which there are none between segments.
pub fn dismiss() {}
