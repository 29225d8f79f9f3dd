//! PageRank with a kernel for each iteration, over the tuned form's layout of the graph: a block for each round.

use core::array;

use super::ptx;
use crate::shapes::BLOCK;

/// Edges whose loads one thread overlaps.
const BUNDLE: usize = 8;

/// Sets each rank to `base` plus `damping` times its inflow, and adds up the change and the dangling rank.
///
/// A round is the words of that form's `Round`.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_pagerank(
    rounds: *const [u32; 5],
    sources: *const u32,
    gap: u32,
    degrees: *const u32,
    ranks: *mut f64,
    old_shares: *const f64,
    new_shares: *mut f64,
    totals: *mut [f64; 2],
    base: f64,
    damping: f64,
) {
    // SAFETY: the rounds cover each vertex once, and every thread reaches each sum.
    unsafe {
        let [first, end, first_edge, end_edge, log_threads] = *rounds.add(ptx::block() as usize);
        let (vertex, threads) = (first + (ptx::thread() >> log_threads), 1 << log_threads);
        let own = (vertex < end && ptx::thread().is_multiple_of(threads)).then_some(vertex as usize);
        let (old, degree) = own.map_or((0.0, 0), |vertex| (*ranks.add(vertex), *degrees.add(vertex)));
        let inflow = if damping > 0.0 { pull(sources, old_shares, [first_edge, end_edge], gap) } else { 0.0 };
        let rank = base + damping * ptx::group_sum(inflow, threads);

        let (mut change, mut dangling) = (0.0, 0.0);
        if let Some(vertex) = own {
            (change, dangling) = ((rank - old).abs(), if degree == 0 { rank } else { 0.0 });
            (*ranks.add(vertex), *new_shares.add(vertex)) = (rank, rank / f64::from(degree.max(1)));
        }
        let (change, dangling) = (ptx::group_sum(change, BLOCK), ptx::group_sum(dangling, BLOCK));
        if ptx::thread() == 0 {
            ptx::add_float(&raw mut (*totals)[0], change);
            ptx::add_float(&raw mut (*totals)[1], dangling);
        }
    }
}

#[inline(always)]
unsafe fn pull(sources: *const u32, shares: *const f64, [start, end]: [u32; 2], gap: u32) -> f64 {
    let (mut first, mut sum) = (start + ptx::thread(), 0.0);
    while first < end {
        let edges: [u32; BUNDLE] = array::from_fn(|index| first + index as u32 * BLOCK);
        // SAFETY: these are places in the round's rows, which hold vertices or the gap.
        let bundle = edges.map(|edge| if edge < end { unsafe { *sources.add(edge as usize) } } else { gap });
        // SAFETY: there is a share for each vertex, and one for the gap.
        sum += bundle.map(|source| unsafe { *shares.add(source as usize) }).iter().sum::<f64>();
        first += BUNDLE as u32 * BLOCK;
    }
    sum
}
