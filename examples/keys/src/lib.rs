//! What the sorting examples share: their keys, and one thread's sorting and merging.
//!
//! A GPU thread that merges key by key waits for memory at every key. Here keys move in [`Chunk`]s of
//! eight, which take two wide loads and are merged in registers, with no branch.

#![no_std]
#![forbid(unsafe_code)]

mod chunk;
#[cfg(not(target_os = "cuda"))]
pub mod host;
mod run;
mod serial;

pub use chunk::Chunk;
pub use run::{Run, RunMut};
pub use serial::{Cut, merge, sort};
