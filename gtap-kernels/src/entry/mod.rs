//! Where control enters the crate: the kernel's start, panics, and what the macros and the runtime call.

pub mod checks;
#[cfg(target_os = "cuda")]
mod device_panics;
#[cfg(not(target_os = "cuda"))]
pub mod handle;
#[cfg(not(target_os = "cuda"))]
mod host_panics;
pub mod launch;
pub mod root_loops;

#[cfg(target_os = "cuda")]
use device_panics::contain;
#[cfg(not(target_os = "cuda"))]
use host_panics::contain;
