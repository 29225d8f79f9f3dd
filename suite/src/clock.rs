//! A clock for tasks that must take a known time.

#[cfg(target_os = "cuda")]
fn now_ns() -> u64 {
    let value;
    // SAFETY: reading a special register has no effect.
    unsafe { core::arch::asm!("mov.u64 {}, %globaltimer;", out(reg64) value, options(nostack)) };
    value
}

#[cfg(not(target_os = "cuda"))]
use gtap_kernels::__private::now_ns;

pub fn spin_for(nanoseconds: u64) {
    let start = now_ns();
    while now_ns() - start < nanoseconds {}
}
