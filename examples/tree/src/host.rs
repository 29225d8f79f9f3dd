//! The tree's input, and the answer to check it against.

extern crate alloc;

use alloc::vec::Vec;

use crate::node::{INPUT_LEN, Node, STEPS, xorshift};

/// The nodes of a tree whose leaves are at `depth`, which is at most 30.
pub fn nodes(depth: u32) -> usize {
    (2 << depth) - 1
}

/// Numbers between -1 and 1. They are multiples of 2^-31, so a node's sum is exact in any order.
pub fn input() -> Vec<f64> {
    let states = core::iter::successors(Some(xorshift(2_463_534_242)), |&state| Some(xorshift(state)));
    states.take(INPUT_LEN).map(|state| f64::from(state as i32 | 1) / f64::from(1_u32 << 31)).collect()
}

/// Each node's result, by plain loops.
pub fn reference(depth: u32, input: &[f64]) -> Vec<u32> {
    let result =
        |node: Node| node.result((0..STEPS).map(|step| node.gather::<1>(input, step, 1)).sum(), node.mix(0..STEPS));
    (0..nodes(depth) as u32).map(Node::new).map(result).collect()
}

/// The sum of the nodes' results.
pub fn checksum(out: &[u32]) -> u64 {
    out.iter().copied().map(u64::from).sum()
}
