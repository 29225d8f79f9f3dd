//! What the programs' source takes for granted.

#![allow(unused, reason = "what is used depends on the seeds")]

pub use gtap_kernels::{
    Atomics, Block, CancelScope, Group, Lasting, Scratch, Warp, detach, for_each, join, join3, join4, map, program,
    reduce, should_stop, task, walk,
};

#[cfg(not(target_os = "cuda"))]
pub use crate::Case;
pub use crate::searches::{endless_tasks, endless_walk, path_of, scopes};
pub use crate::walks::{Node, Tally};

pub type Memory<'a> = gtap_kernels::Shared<'a, crate::Views<'a>>;

/// Scrambles a number, as the generator's `mix` does.
pub fn mix(x: u64) -> u64 {
    (x ^ x >> 31).wrapping_add(0x632b_e5ab).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

pub fn pair(x: u64) -> (u32, u8) {
    (x as u32, (x >> 56) as u8)
}

pub fn from_pair((high, low): (u32, u8)) -> u64 {
    u64::from(high) << 8 | u64::from(low)
}

pub fn thirds(x: u64) -> [u16; 3] {
    [x as u16, (x >> 16) as u16, (x >> 32) as u16]
}

pub fn from_thirds([low, middle, high]: [u16; 3]) -> u64 {
    u64::from(low) | u64::from(middle) << 16 | u64::from(high) << 32
}
