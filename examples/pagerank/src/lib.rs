//! PageRank by power iteration. One task loops until the ranks settle, so all of it is one launch.
//!
//! Rank flows in a loop over the edges, not the vertices, so a hub is shared out like any other work. It flows as whole
//! numbers, whose sum does not depend on their order, so every run gives the same bits.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::mem;

use gtap_kernels::{Parallel, View, ViewMut, program, task};

/// The chance of following an edge, and not jumping to any vertex.
pub const DAMPING: f64 = 0.85;
/// The iteration ends when the ranks have changed by less than this in all.
pub const TOLERANCE: f64 = 1e-10;

/// The whole number for a rank of one.
const ONE: f64 = (1_u64 << 62) as f64;

/// Fills in `ranks`, and gives the number of iterations.
///
/// An edge is where it starts and where it leads, and `degrees` counts those out of each vertex. It overwrites `flows`,
/// which is twice as long as `ranks`.
#[task]
pub async fn pagerank(
    edges: View<'_, [u32; 2]>,
    degrees: View<'_, u32>,
    mut ranks: ViewMut<'_, f64>,
    flows: ViewMut<'_, u64>,
) -> u32 {
    let vertices = ranks.len() as f64;
    let (mut shares, mut inflows) = flows.split_at(ranks.len());
    // With nothing flowing in, the first update makes all ranks equal.
    inflows.par_fill(0).await;
    let (mut iterations, mut base) = (0, 1.0 / vertices);
    loop {
        let (change, dangling) = (ranks.reborrow(), inflows.reborrow(), shares.reborrow(), degrees)
            .par_reduce(
                |(rank, inflow, share, &degree)| {
                    let old = mem::replace(rank, base + DAMPING / ONE * mem::take(inflow) as f64);
                    *share = (*rank * ONE / f64::from(degree)) as u64;
                    ((*rank - old).abs(), if degree == 0 { *rank } else { 0.0 })
                },
                |a, b| (a.0 + b.0, a.1 + b.1),
            )
            .await
            .unwrap_or_default();
        if iterations > 0 && change < TOLERANCE {
            return iterations;
        }

        let (shares, inflows) = (shares.view(), inflows.reborrow().into_atomics());
        edges.par_for_each(|&[from, to]| _ = inflows.at(to as usize).fetch_add(shares[from as usize])).await;
        // The rank of the vertices with no edge out goes to all.
        base = (1.0 - DAMPING + DAMPING * dangling) / vertices;
        iterations += 1;
    }
}

program!(
    /// PageRank.
    pub PAGERANK: pagerank
);
