//! A full binary tree in which every node, after its children, gathers from memory and does arithmetic.
//!
//! The same work is written twice: for one lane, and spread over a block.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;
mod node;

use gtap_kernels::{Block, Cells, Data, Shared, View, join, program, task};
pub use node::INPUT_LEN;
use node::{Node, STEPS};

/// What all tasks use. Each holds only a [`Shared`] of it.
#[derive(Clone, Copy, Data)]
pub struct Tree<'a> {
    /// The [`INPUT_LEN`] numbers that nodes gather from.
    pub input: View<'a, f64>,
    /// A result for each node. Its length sets the size of the tree.
    pub out: Cells<'a, u32>,
}

impl Tree<'_> {
    fn has_children(self, index: u32) -> bool {
        (index as usize) < self.out.len() / 2
    }
}

/// Visits node `index` and all below it.
#[task]
pub async fn visit(index: u32, tree: Shared<'_, Tree<'_>>) {
    if tree.get().has_children(index) {
        join(visit(2 * index + 1, tree), visit(2 * index + 2, tree)).await;
    }
    let (Tree { input, out }, node) = (tree.get(), Node::new(index));
    let sum = (0..STEPS).step_by(16).map(|first| node.gather::<16>(&input, first, 1)).sum();
    out.set(index as usize, node.result(sum, node.mix(0..STEPS)));
}

/// Threads in a block of [`visit_by_blocks`].
pub const THREADS: u32 = 64;

/// As [`visit`], with each node's steps spread over a block of [`THREADS`].
#[task(block)]
pub async fn visit_by_blocks(block: Block, index: u32, tree: Shared<'_, Tree<'_>>) {
    const OWN_STEPS: u32 = STEPS / THREADS;
    if tree.get().has_children(index) {
        join(visit_by_blocks(2 * index + 1, tree), visit_by_blocks(2 * index + 2, tree)).await;
    }
    assert!(block.size() == THREADS as usize, "set `block_size` to `THREADS`");
    let (Tree { input, out }, node, thread) = (tree.get(), Node::new(index), block.thread() as u32);
    let sum = node.gather::<{ OWN_STEPS as usize }>(&input, thread, THREADS);
    let mix = node.mix((0..OWN_STEPS).map(|turn| thread + turn * THREADS));
    // One reduction carries both, since each costs several barriers.
    let [sum, mix] = block.reduce([sum.to_bits(), mix.into()], |a, b| {
        [(f64::from_bits(a[0]) + f64::from_bits(b[0])).to_bits(), a[1] ^ b[1]]
    });
    if thread == 0 {
        out.set(index as usize, node.result(f64::from_bits(sum), mix as u32));
    }
}

program!(
    /// The tree in thread mode.
    pub TREE: visit
);
program!(
    /// The tree in block mode. It needs a `block_size` of [`THREADS`].
    pub TREE_BY_BLOCKS: visit_by_blocks
);
