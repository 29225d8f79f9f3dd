//! What the kernels with no scheduler and the host that launches them agree on.

/// Threads a block.
pub const BLOCK: u32 = 256;
/// The most edges in one entry of a breadth-first search's queue.
pub const PIECE: u32 = 128;

/// A fingerprint of `count` hashes like those of Unbalanced Tree Search, each of the one before.
#[inline(always)]
pub fn hash_chain(seed: u32, count: u32) -> u32 {
    let last = (0..count).fold([seed; 5], |[a, b, c, d, e], index| uts::sha1::digest([a, b, c, d, e, index]));
    last.iter().fold(0, |all, word| all ^ word)
}
