//! The seam on an NVIDIA GPU, as inline PTX.
//!
//! rustc does not mark inline assembly as convergent, so whatever involves other threads is one of
//! LLVM's intrinsics.

/// Reads a 32-bit special register that is constant for the life of a thread.
macro_rules! special {
    ($name:literal) => {{
        let value: u32;
        // SAFETY: reading a special register has no effect.
        unsafe {
            core::arch::asm!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value, options(pure, nomem, nostack));
        }
        value
    }};
}

mod arithmetic;
pub mod block;
mod lanes;
mod libm;
mod memory;
mod peers;
mod support;
pub mod user;

use core::arch::asm;

pub use lanes::*;
pub use memory::*;
#[cfg(feature = "profiling")]
pub use peers::company;
pub use support::print;

/// Whether a suspended future may be copied away and back: see `exec::segment`.
pub const FUTURES_MOVE: bool = true;

/// Whether a warp's lanes run at the same time, so that one can hold up the others.
#[cfg(feature = "profiling")]
pub const LANES_IN_STEP: bool = true;

/// A cheap wrapping clock that ticks once or twice a nanosecond. Lanes may read different values.
#[inline(always)]
pub fn ticks() -> u32 {
    let value;
    // The whole counter is much quicker to read than its low half, which ptxas would choose if the top bit had no use.
    // SAFETY: reading a special register has no effect.
    unsafe {
        asm!(
            "{{ .reg .b64 all; .reg .b32 high; mov.u64 all, %clock64; mov.b64 {{{0}, high}}, all;",
            "lop3.b32 {0}, {0}, high, 0x80000000, 0x78; }}",
            out(reg32) value,
            options(nomem, nostack),
        )
    };
    value
}

/// Nanoseconds on the clock that all workers share.
#[inline(always)]
pub fn now_ns() -> u64 {
    let value;
    // SAFETY: reading a special register has no effect.
    unsafe { asm!("mov.u64 {}, %globaltimer;", out(reg64) value, options(nostack)) };
    value
}

/// The multiprocessor that this worker runs on.
#[cfg(feature = "profiling")]
#[inline(always)]
pub fn processor() -> u32 {
    special!("smid")
}

/// Whether the run measures its span. The host writes that into the code: see `abi::profile::SPAN_SWITCH`.
#[cfg(feature = "profiling")]
#[inline(always)]
pub fn measures_span() -> bool {
    let value: u32;
    // SAFETY: it only makes a number.
    unsafe {
        asm!(
            "{{ .reg .u32 gtap_span; mov.u32 gtap_span, 0; mov.u32 {}, gtap_span; }}",
            out(reg32) value,
            options(pure, nomem, nostack),
        )
    };
    value != 0
}

/// This block's number, and how many blocks there are.
#[inline(always)]
pub fn block_in_grid() -> (u32, u32) {
    (special!("ctaid.x"), special!("nctaid.x"))
}

/// This warp's number in its block.
#[inline(always)]
pub fn warp_in_block() -> u32 {
    block::thread() / super::LANES
}

/// The barrier after which a block's header can be read.
#[inline(always)]
pub fn start_block() {
    block::gather();
}

/// Whether the caller is task code in a run.
#[inline(always)]
pub fn in_task() -> bool {
    true
}

/// Writes a word of the host's.
///
/// # Safety
/// The host keeps the word at `address` alive and mapped.
#[inline(always)]
pub unsafe fn write_host_flag(address: u64, value: u32) {
    // SAFETY: it writes only that word, at the scope that the host reads it at.
    unsafe { asm!("st.relaxed.sys.u32 [{}], {};", in(reg64) address, in(reg32) value, options(nostack)) };
}

/// Runs `f`, for which other threads may be waiting. Every thread of a GPU gets its turns.
#[inline(always)]
pub fn awaited<R>(f: impl FnOnce() -> R) -> R {
    f()
}

/// Reads a word of the host's, such as its cancel flag.
///
/// # Safety
/// The host keeps the word at `address` alive and mapped.
#[inline(always)]
pub unsafe fn read_host_flag(address: u64) -> u32 {
    let value;
    // SAFETY: it reads only that word, at the scope that the host's write has.
    unsafe { asm!("ld.relaxed.sys.u32 {}, [{}];", out(reg32) value, in(reg64) address, options(nostack)) };
    value
}

/// Ends this thread after a fault was recorded. Unlike `trap`, it leaves the context usable.
#[inline(always)]
pub fn abandon() -> ! {
    // SAFETY: the run is over, and nothing of this thread's is read again.
    unsafe { asm!("exit;", options(noreturn, nostack)) }
}

/// The same number, unknown to the compiler, so that it neither unrolls nor hoists by it.
#[inline(always)]
pub fn opaque(mut value: u32) -> u32 {
    // SAFETY: it does nothing.
    unsafe { asm!("mov.b32 {0}, {0};", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// Keeps the loop that it is called in from being unrolled, where that would only cost registers.
#[inline(always)]
pub fn rolled() {
    // SAFETY: it does nothing. ptxas obeys the directive, and LLVM cannot count through `opaque`.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) };
}

/// Calls `f` with each number below `count`, a constant up to 16. Each call is code of its own, so an array that the
/// number indexes stays in registers.
#[inline(always)]
pub fn unrolled(count: usize, mut f: impl FnMut(usize)) {
    macro_rules! calls {
        ($($number:literal)*) => { $(if $number < count { f($number) })* };
    }
    assert!(count <= 16);
    calls!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

/// Whether a fault is dropping this thread's locals, which it never does here.
#[inline(always)]
pub fn is_unwinding() -> bool {
    false
}

/// Tells a simulation of `granules` more or fewer in use.
#[inline(always)]
pub fn count_storage(_granules: i64) {}
