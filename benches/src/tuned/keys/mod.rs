//! What the tuned sorts share: their keys, and one thread's sorting and merging.
//!
//! A GPU thread that merges key by key waits for memory at every key. Here keys move in [`Chunk`]s of
//! eight, which take two wide loads and are merged in registers, with no branch.

mod chunk;
mod run;
mod serial;

pub use chunk::Chunk;
pub use run::{Run, RunMut};
pub use serial::{Cut, merge, sort};

/// Packs keys into chunks. The last is filled up with the greatest key, which sorting leaves at the end.
#[cfg(not(target_os = "cuda"))]
pub fn chunks(keys: &[i32]) -> std::vec::Vec<Chunk> {
    let mut chunks = std::vec![Chunk::GREATEST; keys.len().div_ceil(Chunk::KEYS)];
    bytemuck::cast_slice_mut(&mut chunks)[..keys.len()].copy_from_slice(keys);
    chunks
}
