//! The threads of a block.

use core::arch::asm;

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

/// Waits for the block's living threads, and says whether all its threads came and are `staying`.
#[inline(always)]
fn gather(staying: bool) -> bool {
    let count: u32;
    // SAFETY: a barrier touches no memory. Barrier 0 is only ever used in this form.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; barrier.red.popc.u32 {0}, 0, p; }}",
            out(reg32) count, in(reg32) u32::from(staying), options(nostack));
    }
    count == threads()
}

/// A barrier that orders the block's memory accesses. False if a thread has left the kernel.
#[inline(always)]
pub fn arrive() -> bool {
    gather(true)
}

/// Called by the scheduler's warp: has every thread of the block run `job`.
///
/// The other warps must be in [`serve`].
#[inline(always)]
pub fn run(job: fn()) {
    if !arrive() {
        super::abandon();
    }
    job();
}

/// Called by the other warps: takes part in each [`run`], until [`dismiss`].
#[inline(always)]
pub fn serve(job: fn()) {
    while arrive() {
        job();
    }
}

/// Called by the scheduler's warp when it is done.
#[inline(always)]
pub fn dismiss() {
    gather(false);
}
