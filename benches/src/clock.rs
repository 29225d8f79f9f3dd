//! A clock that tasks can read on either back end.

#[cfg(target_os = "cuda")]
pub fn nanoseconds() -> u64 {
    let now;
    // SAFETY: it only reads a special register.
    unsafe { core::arch::asm!("mov.u64 {}, %globaltimer;", out(reg64) now, options(nostack)) };
    now
}

#[cfg(not(target_os = "cuda"))]
pub fn nanoseconds() -> u64 {
    extern crate std;
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_nanos() as u64
}
