//! PageRank by power iteration. One task loops until the ranks settle, so all of it is one launch.
//!
//! Each vertex pulls from the vertices that lead to it, and sums are reductions, so there are no
//! atomics and every run gives the same bits.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::array;

use gtap_kernels::{Cells, Data, Shared, View, program, reduce, task};

/// The chance of following an edge, and not jumping to any vertex.
pub const DAMPING: f64 = 0.85;
/// The iteration ends when the ranks have changed by less than this in all.
pub const TOLERANCE: f64 = 1e-10;
/// The most edges that one task sums.
const GRAIN: u32 = 32;
/// Edges whose loads overlap.
const BUNDLE: usize = 8;

/// What all tasks share.
#[derive(Clone, Copy, Data)]
pub struct Web<'a> {
    /// The edges into vertex `v` are those from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: View<'a, u32>,
    /// Where each edge comes from.
    pub sources: View<'a, u32>,
    /// The number of edges out of each vertex.
    pub degrees: View<'a, u32>,
    /// Each vertex's rank.
    pub ranks: Cells<'a, f64>,
    /// What each vertex sends along an edge, twice: an iteration reads one half and writes the other.
    pub shares: Cells<'a, f64>,
}

/// Sums over some vertices, for one iteration.
#[derive(Clone, Copy, Default, Data)]
struct Totals {
    change: f64,
    /// The rank of vertices with no edge out, which the next iteration spreads over all.
    dangling: f64,
}

impl Totals {
    fn plus(self, other: Self) -> Self {
        Self { change: self.change + other.change, dangling: self.dangling + other.dangling }
    }
}

/// Fills in the ranks, and gives the number of iterations.
#[task]
pub async fn pagerank(web: Shared<'_, Web<'_>>) -> u32 {
    let vertices = web.get().ranks.len() as u32;
    let mut dangling = reduce(0..vertices, begin(web)).await.unwrap_or_default();
    let mut iterations = 0;
    loop {
        let base = (1.0 - DAMPING + DAMPING * dangling) / f64::from(vertices);
        let totals = reduce(0..vertices, update(web, base, iterations % 2)).await.unwrap_or_default();
        iterations += 1;
        if totals.change < TOLERANCE {
            return iterations;
        }
        dangling = totals.dangling;
    }
}

#[task(each, reduce = |a, b| a + b)]
async fn begin(vertex: u32, web: Shared<'_, Web<'_>>) -> f64 {
    let web = web.get();
    web.set_rank(vertex, 1.0 / web.ranks.len() as f64, 0).dangling
}

/// One iteration for one vertex, from that `half` of the shares. A hub sums in a loop of its own.
#[task(each, reduce = Totals::plus)]
async fn update(vertex: u32, web: Shared<'_, Web<'_>>, base: f64, half: u32) -> Totals {
    let (start, end) = web.get().edges_into(vertex);
    let inflow = if end - start > GRAIN {
        let parts = (end - start).div_ceil(GRAIN);
        reduce(start..start + parts, pull_part(web, parts, end, half)).await.unwrap_or_default()
    } else {
        web.get().pull(start, 1, end, half)
    };
    web.get().set_rank(vertex, base + DAMPING * inflow, 1 - half)
}

/// A hub's parts interleave, so that neighbouring lanes read neighbouring edges.
#[task(each, reduce = |a, b| a + b)]
async fn pull_part(first: u32, web: Shared<'_, Web<'_>>, step: u32, end: u32, half: u32) -> f64 {
    web.get().pull(first, step, end, half)
}

impl<'a> Web<'a> {
    fn edges_into(self, vertex: u32) -> (u32, u32) {
        (self.offsets[vertex as usize], self.offsets[vertex as usize + 1])
    }

    fn half_of_shares(self, half: u32) -> Cells<'a, f64> {
        self.shares.slice(half as usize * self.ranks.len()..)
    }

    /// The sum of the shares that come along the edges from `first`, `step` apart and before `end`.
    #[inline(always)]
    fn pull(self, mut first: u32, step: u32, end: u32, half: u32) -> f64 {
        let (shares, mut sum) = (self.half_of_shares(half), 0.0);
        while first < end {
            let edge = |index: usize| first + index as u32 * step;
            let sources: [u32; BUNDLE] = array::from_fn(|index| self.sources[edge(index).min(end - 1) as usize]);
            let pulled = sources.map(|source| shares.get(source as usize));
            sum += (0..BUNDLE).map(|index| if edge(index) < end { pulled[index] } else { 0.0 }).sum::<f64>();
            first = edge(BUNDLE);
        }
        sum
    }

    /// Gives `vertex` its new rank, and its share in that `half`.
    #[inline(always)]
    fn set_rank(self, vertex: u32, rank: f64, half: u32) -> Totals {
        let vertex = vertex as usize;
        let (old, degree) = (self.ranks.get(vertex), self.degrees[vertex]);
        self.ranks.set(vertex, rank);
        self.half_of_shares(half).set(vertex, rank / f64::from(degree.max(1)));
        Totals { change: (rank - old).abs(), dangling: if degree == 0 { rank } else { 0.0 } }
    }
}

program!(
    /// PageRank.
    pub PAGERANK: pagerank, begin, update, pull_part
);
