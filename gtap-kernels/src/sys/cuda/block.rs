//! The threads of a block.

use super::Local;
use crate::abi::header;
use crate::sys::header;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    safe fn barrier(number: u32);
}

/// This thread's number in its block.
#[inline(always)]
pub fn thread() -> u32 {
    special!("tid.x")
}

/// Threads in a block.
#[inline(always)]
pub fn threads() -> u32 {
    special!("ntid.x")
}

/// Waits for the block's living threads, and orders their memory accesses.
///
/// Warps reach it from different places, which `compute-sanitizer` allows only for this form, the
/// unaligned one. A warp that reaches it in pieces may pass it early or never, so it first converges.
#[inline(always)]
pub(super) fn gather() {
    super::sync();
    barrier(0);
}

/// A barrier that orders the block's memory accesses. False if a thread has faulted.
#[inline(always)]
pub fn arrive() -> bool {
    gather();
    header().get(header::FAULTED) == 0
}

/// The same among a warp's lanes, which may come to it from different places. A lane that has faulted has left.
#[inline(always)]
pub fn arrive_in_warp() -> bool {
    super::sync();
    super::ballot(|_| true) == crate::sys::Mask::MAX
}

/// Has every lane of the warp run `job`.
///
/// # Safety
/// Every lane may now call it once.
#[inline(always)]
pub unsafe fn run_in_warp(job: unsafe fn()) {
    super::sync();
    // SAFETY: this is the lane's one call.
    unsafe { job() };
}

/// Tells the block that this thread is leaving the kernel, which will open the next barrier.
///
/// A thread that is still at the last barrier may see this early; the run is over either way.
#[inline(always)]
pub fn note_fault() {
    header().set(header::FAULTED, 1);
    Local::fence();
}

/// Called by the scheduler's warp: has every thread of the block run `job`.
///
/// # Safety
/// The other warps are in [`serve`] with the same job, which every thread may now call once.
#[inline(always)]
pub unsafe fn run(job: unsafe fn()) {
    if !arrive() {
        super::abandon();
    }
    // SAFETY: this is the thread's one call for this run of the job.
    unsafe { job() };
}

/// Called by the other warps: takes part in each [`run`], until [`dismiss`].
///
/// # Safety
/// It is the job that the scheduler's warp runs.
#[inline(always)]
pub unsafe fn serve(job: unsafe fn()) {
    while arrive() && header().get(header::DISMISSED) == 0 {
        // SAFETY: the barrier opened because the scheduler's warp began a `run` of this job.
        unsafe { job() };
    }
}

/// Called by the scheduler's warp when it is done.
#[inline(always)]
pub fn dismiss() {
    super::first(1, |_| header().set(header::DISMISSED, 1));
    gather();
}
