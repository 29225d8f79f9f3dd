//! PageRank with a kernel for each iteration.
//!
//! The host bins the vertices by their edges in, and gives each a block, a warp or a few lanes.

use core::array;

use super::ptx;
use crate::shapes::BLOCK;

/// Edges whose loads one lane overlaps.
const BUNDLE: usize = 4;

/// Sets each rank to `base` plus `damping` times its inflow, and adds up the change and the dangling rank.
///
/// A block's `plan` is its first place in `order`, its number of vertices and their lanes' logarithm.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_pagerank(
    plans: *const [u32; 3],
    order: *const u32,
    offsets: *const u32,
    sources: *const u32,
    degrees: *const u32,
    ranks: *mut f64,
    old_shares: *const f64,
    new_shares: *mut f64,
    totals: *mut [f64; 2],
    base: f64,
    damping: f64,
) {
    // SAFETY: the plans cover each vertex once, and every thread reaches each sum.
    unsafe {
        let [first, count, log_lanes] = *plans.add(ptx::block() as usize);
        let (group, lane, lanes) = (ptx::thread() >> log_lanes, ptx::thread() % (1 << log_lanes), 1 << log_lanes);
        let vertex = (group < count).then(|| *order.add((first + group) as usize) as usize);
        let [start, end] = vertex.map_or([0, 0], |vertex| *offsets.add(vertex).cast());
        let own = if damping > 0.0 { pull(sources, old_shares, start + lane, lanes, end) } else { 0.0 };
        let rank = base + damping * ptx::group_sum(own, lanes);

        let (mut change, mut dangling) = (0.0, 0.0);
        if let (Some(vertex), 0) = (vertex, lane) {
            let degree = *degrees.add(vertex);
            change = (rank - ranks.add(vertex).replace(rank)).abs();
            dangling = if degree == 0 { rank } else { 0.0 };
            *new_shares.add(vertex) = rank / f64::from(degree.max(1));
        }
        let (change, dangling) = (ptx::group_sum(change, BLOCK), ptx::group_sum(dangling, BLOCK));
        if ptx::thread() == 0 {
            ptx::add_float(&raw mut (*totals)[0], change);
            ptx::add_float(&raw mut (*totals)[1], dangling);
        }
    }
}

#[inline(always)]
unsafe fn pull(sources: *const u32, shares: *const f64, mut first: u32, lanes: u32, end: u32) -> f64 {
    let mut sum = 0.0;
    while first < end {
        let edges: [u32; BUNDLE] = array::from_fn(|index| first + index as u32 * lanes);
        // SAFETY: these are edges of the graph, whose sources are vertices.
        let pulled = edges.map(|edge| unsafe { *shares.add(*sources.add(edge.min(end - 1) as usize) as usize) });
        sum += (0..BUNDLE).map(|index| if edges[index] < end { pulled[index] } else { 0.0 }).sum::<f64>();
        first += BUNDLE as u32 * lanes;
    }
    sum
}
