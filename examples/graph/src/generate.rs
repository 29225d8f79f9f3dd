//! Generated graphs, the same on every machine.

use rayon::prelude::*;

use crate::error::Problem;
use crate::{Graph, MAX_VERTICES};

const MAX_SCALE: u32 = 26;
const EDGE_FACTOR: u64 = 16;
const SEED: u64 = 0x6774_6170;

/// Graph500's quadrant probabilities (0.57, 0.19, 0.19, 0.05), cumulative and in 16 bits.
const THRESHOLDS: [u16; 3] = [in_16_bits(0.57), in_16_bits(0.76), in_16_bits(0.95)];

const fn in_16_bits(probability: f64) -> u16 {
    (probability * 65536.0) as u16
}

fn size(text: &str, name: &str, max: u32) -> Result<u32, Problem> {
    let size = text.trim().parse().ok().filter(|size| (1..=max).contains(size));
    size.ok_or_else(|| format!("{name} must be a whole number from 1 to {max}").into())
}

pub(crate) fn grid(side: &str) -> Result<Graph, Problem> {
    let side = size(side, "the side", MAX_VERTICES.isqrt())?;
    let edges = (0..side * side).flat_map(|from| {
        let (row, column) = (from / side, from % side);
        let neighbours = [
            (row > 0).then(|| from - side),
            (column > 0).then(|| from - 1),
            (column + 1 < side).then_some(from + 1),
            (row + 1 < side).then_some(from + side),
        ];
        neighbours.into_iter().flatten().map(move |to| (from, to, 1.0))
    });
    Ok(Graph::from_sorted(side * side, edges))
}

pub(crate) fn rmat(scale: &str) -> Result<Graph, Problem> {
    let scale = size(scale, "the scale", MAX_SCALE)?;
    let count = (EDGE_FACTOR << scale) as usize;
    let mut keys = Vec::new();
    keys.try_reserve_exact(count).map_err(|_| "there is too little memory; lower the scale")?;
    keys.par_extend((0..count).into_par_iter().map(|index| rmat_edge(scale, index as u64)));
    keys.par_sort_unstable();
    let edges = keys.into_iter().map(|key| ((key >> 32) as u32, key as u32, 1.0));
    Ok(Graph::from_sorted(1 << scale, edges))
}

/// Edge number `index`, as `from << 32 | to`. Each has eight random words of its own, so the
/// graph does not depend on the number of threads.
fn rmat_edge(scale: u32, index: u64) -> u64 {
    let (mut key, mut bits) = (0, 0);
    for level in 0..u64::from(scale) {
        if level % 4 == 0 {
            bits = splitmix64(index * 8 + level / 4);
        }
        let quadrant: u64 = THRESHOLDS.iter().map(|&limit| u64::from(bits as u16 >= limit)).sum();
        key = key << 1 | (quadrant >> 1) << 32 | quadrant & 1;
        bits >>= 16;
    }
    key
}

/// The SplitMix64 sequence at `position`.
fn splitmix64(position: u64) -> u64 {
    let mut z = SEED.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
