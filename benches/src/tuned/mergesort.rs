//! Merge sort in block mode: whole blocks sort and merge tiles of keys in their shared scratch.

use gtap_kernels::{Block, BlockScratch, Cells, for_each, program, task};

use super::keys::{self, Chunk, Cut, Run, RunMut};

const THREADS: usize = 128;
/// Chunks that a thread holds of a tile being sorted. An odd number spreads threads over the memory banks.
const PIECE: usize = 5;
/// Chunks that one task sorts. It needs scratch for twice as many.
const SORT_TILE: usize = THREADS * PIECE;
/// Chunks of a merge that pass through the scratch at a time. They draw on at most two more.
const MERGE_TILE: usize = 2 * SORT_TILE;
/// Such tiles that one task writes.
const TILES_A_TASK: usize = 4;

/// The block size and the scratch that the tasks are written for.
#[cfg(not(target_os = "cuda"))]
pub fn config() -> gtap_runtime::Config {
    let scratch = (MERGE_TILE + 2) * size_of::<Chunk>();
    // With more blocks on a multiprocessor, a thread would have too few registers for its chunks.
    gtap_runtime::Config::default().block_size(THREADS as u32).block_scratch(scratch).workers_per_sm(4)
}

/// Sorts `keys`. It overwrites `spare`, which is as long.
#[task(block)]
pub async fn sort(keys: Cells<'_, Chunk>, spare: Cells<'_, Chunk>) {
    let tiles = keys.len().div_ceil(SORT_TILE);
    let passes = tiles.next_power_of_two().ilog2();
    // Each pass moves the keys to the other buffer, and the last must end in `keys`.
    let (mut from, mut to) = if passes.is_multiple_of(2) { (keys, spare) } else { (spare, keys) };
    for_each(0..tiles, sort_tile(keys, from)).await;
    for pass in 0..passes {
        for_each(0..to.len().div_ceil(TILES_A_TASK * MERGE_TILE), merge_tiles(from, to, SORT_TILE << pass)).await;
        (from, to) = (to, from);
    }
}

/// Writes a few tiles of `to`, in which each pair of `from`'s sorted runs, `width` long, is merged.
#[task(block, each)]
pub async fn merge_tiles(block: Block, task: usize, from: Cells<'_, Chunk>, to: Cells<'_, Chunk>, width: usize) {
    // A search is a long chain of reads, so each end of each tile gets a thread, and all search at once.
    let (left, right, start) = runs_of(task * TILES_A_TASK + block.thread() / 2 % TILES_A_TASK, from, width);
    let cut = Cut::after(start + block.thread() % 2 * MERGE_TILE, &left, &right);
    for turn in 0..TILES_A_TASK {
        let [first, last] = [2 * turn, 2 * turn + 1].map(|thread| block.broadcast([cut.left, cut.right], thread));
        let (left_start, right_start, skip) = Cut { left: first[0], right: first[1] }.rest();
        let tile = task * TILES_A_TASK + turn;
        let (left, right, _) = runs_of(tile, from, width);
        let (left, right) = (left.slice(left_start..last[0]), right.slice(right_start..last[1]));
        merge_in_scratch(block, left, right, skip, nth_part(to, tile, MERGE_TILE));
    }
}

/// The two runs whose merge holds `tile`, and where in that merge it starts.
#[inline(always)]
fn runs_of<R: Run + Copy>(tile: usize, from: R, width: usize) -> (R, R, usize) {
    let pair = tile * MERGE_TILE / (2 * width);
    (nth_part(from, 2 * pair, width), nth_part(from, 2 * pair + 1, width), tile * MERGE_TILE - pair * 2 * width)
}

/// As [`keys::merge`], by the whole block.
#[inline(always)]
fn merge_in_scratch(block: Block, left: Cells<Chunk>, right: Cells<Chunk>, skip: usize, out: Cells<Chunk>) {
    let (near_left, rest) = block.scratch().split_off(left.len());
    let near_right = rest.part(0..right.len());
    copy(block, left, near_left);
    copy(block, right, near_right);
    block.barrier();
    for piece in pieces(block, out.len(), MERGE_TILE / THREADS) {
        keys::merge(near_left, near_right, skip + piece.start, out.slice(piece));
    }
}

/// Sorts one tile of `keys` into the same place in `out`.
///
/// Each thread sorts a piece, and then runs merge in pairs, back and forth between two halves of the scratch.
#[task(block, each)]
pub async fn sort_tile(block: Block, tile: usize, keys: Cells<'_, Chunk>, out: Cells<'_, Chunk>) {
    let (keys, out) = (nth_part(keys, tile, SORT_TILE), nth_part(out, tile, SORT_TILE));
    let len = keys.len();
    let (mut from, rest): (_, BlockScratch<Chunk>) = block.scratch().split_off(len);
    let mut to = rest.part(0..len);
    copy(block, keys, from);
    block.barrier();
    pieces(block, len, PIECE).for_each(|piece| keys::sort(from.part(piece)));
    block.barrier();
    let mut width = 1;
    while width * PIECE < len {
        for piece in pieces(block, len, PIECE) {
            let start = ((piece.start / PIECE) & !(2 * width - 1)) * PIECE;
            let (middle, end) = (len.min(start + width * PIECE), len.min(start + 2 * width * PIECE));
            keys::merge(from.part(start..middle), from.part(middle..end), piece.start - start, to.part(piece));
        }
        block.barrier();
        (from, to, width) = (to, from, 2 * width);
    }
    copy(block, from, out);
}

/// Part `index` of `run`, cut into parts `len` long. Those at the end are short or empty.
#[inline(always)]
fn nth_part<R: Run>(run: R, index: usize, len: usize) -> R {
    let end = run.chunks();
    run.part(end.min(index * len)..end.min((index + 1) * len))
}

/// This thread's share of `len` chunks, in pieces of `size`.
#[inline(always)]
fn pieces(block: Block, len: usize, size: usize) -> impl Iterator<Item = core::ops::Range<usize>> {
    block.share(0..len.div_ceil(size)).map(move |piece| piece * size..len.min((piece + 1) * size))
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
    pub BENCH_MERGESORT: sort, sort_tile, merge_tiles
);
