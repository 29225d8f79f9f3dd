//! Merge sort in block mode: whole blocks sort and merge tiles of keys in their shared scratch.

#![no_std]
#![forbid(unsafe_code)]

use example_keys::{Chunk, Cut, Run, RunMut};
use gtap_kernels::{Block, BlockScratch, Cells, for_each, join, program, task};

const THREADS: usize = 128;
/// Chunks that a thread sorts or merges at a time. An odd number spreads threads over the memory banks.
const PIECE: usize = 5;
/// Chunks that one task sorts. It needs scratch for twice as many.
const SORT_TILE: usize = THREADS * PIECE;
/// Chunks of a merge that one task writes. They draw on at most two more.
const MERGE_TILE: usize = 2 * SORT_TILE;

/// The block size and the scratch that the tasks are written for.
#[cfg(not(target_os = "cuda"))]
pub fn config() -> gtap_runtime::Config {
    gtap_runtime::Config::default().block_size(THREADS as u32).block_scratch((MERGE_TILE + 2) * size_of::<Chunk>())
}

/// Sorts `keys`, in place or `into_spare`. The two are equally long, and both are overwritten.
#[task(block)]
pub async fn sort(block: Block, keys: Cells<'_, Chunk>, spare: Cells<'_, Chunk>, into_spare: bool) {
    if keys.len() <= SORT_TILE {
        return sort_tile(block, keys, if into_spare { spare } else { keys });
    }
    let middle = keys.len().div_ceil(SORT_TILE) / 2 * SORT_TILE;
    let ((low, high), (spare_low, spare_high)) = (keys.split_at(middle), spare.split_at(middle));
    join(sort(low, spare_low, !into_spare), sort(high, spare_high, !into_spare)).await;

    let (halves, out) = if into_spare { (keys, spare) } else { (spare, keys) };
    let (left, right) = halves.split_at(middle);
    for_each(0..out.len().div_ceil(MERGE_TILE), merge_tile(left, right, out)).await;
}

/// Writes one tile of `out`, which is the merge of two sorted runs.
#[task(block, each)]
pub async fn merge_tile(
    block: Block,
    tile: usize,
    left: Cells<'_, Chunk>,
    right: Cells<'_, Chunk>,
    out: Cells<'_, Chunk>,
) {
    let (start, end) = (tile * MERGE_TILE, out.len().min((tile + 1) * MERGE_TILE));
    // Half of the threads search for each end of the tile.
    let cut = Cut::after(if block.thread() < block.size() / 2 { start } else { end }, &left, &right);
    let [first, last] = [0, block.size() - 1].map(|thread| block.broadcast([cut.left, cut.right], thread));
    let (left_start, right_start, skip) = Cut { left: first[0], right: first[1] }.rest();
    let (left, right) = (left.slice(left_start..last[0]), right.slice(right_start..last[1]));

    let (near_left, rest) = block.scratch().split_off(left.len());
    let near_right = rest.part(0..right.len());
    copy(block, left, near_left);
    copy(block, right, near_right);
    block.barrier();
    for piece in pieces(block, end - start) {
        example_keys::merge(near_left, near_right, skip + piece.start, out.slice(start..end).slice(piece));
    }
}

/// Each thread sorts a piece, and then runs merge in pairs, back and forth between two halves of the scratch.
#[inline(always)]
fn sort_tile(block: Block, keys: Cells<'_, Chunk>, out: Cells<'_, Chunk>) {
    let len = keys.len();
    let (mut from, rest): (_, BlockScratch<Chunk>) = block.scratch().split_off(len);
    let mut to = rest.part(0..len);
    copy(block, keys, from);
    block.barrier();
    pieces(block, len).for_each(|piece| example_keys::sort(from.part(piece)));
    block.barrier();
    let mut width = 1;
    while width * PIECE < len {
        for piece in pieces(block, len) {
            let start = (piece.start / PIECE & !(2 * width - 1)) * PIECE;
            let (middle, end) = (len.min(start + width * PIECE), len.min(start + 2 * width * PIECE));
            example_keys::merge(from.part(start..middle), from.part(middle..end), piece.start - start, to.part(piece));
        }
        block.barrier();
        (from, to, width) = (to, from, 2 * width);
    }
    copy(block, from, out);
}

/// This thread's pieces of `len` chunks.
#[inline(always)]
fn pieces(block: Block, len: usize) -> impl Iterator<Item = core::ops::Range<usize>> {
    block.share(0..len.div_ceil(PIECE)).map(move |piece| piece * PIECE..len.min((piece + 1) * PIECE))
}

/// Neighbouring threads move neighbouring chunks, and each has several reads under way at once.
#[inline(always)]
fn copy(block: Block, from: impl Run, mut to: impl RunMut) {
    let len = from.chunks();
    for first in (block.thread()..len).step_by(PIECE * block.size()) {
        let index = |turn: usize| (first + turn * block.size()).min(len - 1);
        let chunks: [Chunk; PIECE] = core::array::from_fn(|turn| from.read(index(turn)));
        for (turn, chunk) in chunks.into_iter().enumerate() {
            if first + turn * block.size() < len {
                to.write(index(turn), chunk);
            }
        }
    }
}

program!(
    /// The merge sort, whose root is [`sort`]. It needs [`config`].
    pub MERGESORT: sort, merge_tile
);
