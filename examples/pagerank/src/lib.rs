//! PageRank by power iteration. One task loops until the ranks settle, so all of it is one launch.
//!
//! Each vertex pulls from the vertices that lead to it, with as many of a block's threads as its edges
//! need. There are no atomics, so every run gives the same bits.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::array;

use gtap_kernels::{Block, Cells, Data, Shared, View, for_each, program, task};

/// The chance of following an edge, and not jumping to any vertex.
pub const DAMPING: f64 = 0.85;
/// The iteration ends when the ranks have changed by less than this in all.
pub const TOLERANCE: f64 = 1e-10;
/// Edges whose loads one thread overlaps.
const BUNDLE: usize = 8;

/// The change in some vertices' ranks, and the rank of those with no edge out.
pub type Totals = [f64; 2];
/// The places in the order at which a task's vertices start and end, and the logarithm of the threads for each.
pub type Tile = [u32; 3];

/// What all tasks share.
#[derive(Clone, Copy, Data)]
pub struct Web<'a> {
    /// The edges into vertex `v` are those from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: View<'a, u32>,
    /// Where each edge comes from.
    pub sources: View<'a, u32>,
    /// The number of edges out of each vertex.
    pub degrees: View<'a, u32>,
    /// The vertices, with those that need equally many threads together.
    pub order: View<'a, u32>,
    /// The order, cut into tasks.
    pub tiles: View<'a, Tile>,
    /// Each tile's totals in the last iteration.
    pub totals: Cells<'a, Totals>,
    /// Each vertex's rank.
    pub ranks: Cells<'a, f64>,
    /// What each vertex sends along an edge, twice: an iteration reads one half and writes the other.
    pub shares: Cells<'a, f64>,
}

/// Fills in the ranks, and gives the number of iterations.
#[task(block)]
pub async fn pagerank(block: Block, web: Shared<'_, Web<'_>>) -> u32 {
    let (tiles, vertices) = (web.get().tiles.len() as u32, web.get().ranks.len() as f64);
    let (mut iteration, mut base) = (0, 1.0 / vertices);
    loop {
        for_each(0..tiles, update(web, iteration, base)).await;
        let totals = web.get().totals;
        let own = block.share(0..totals.len()).map(|tile| totals.get(tile)).fold([0.0; 2], plus);
        let [change, dangling] = block.reduce(own, plus);
        if iteration > 0 && change < TOLERANCE {
            return iteration;
        }
        (iteration, base) = (iteration + 1, (1.0 - DAMPING + DAMPING * dangling) / vertices);
    }
}

/// Sets a tile's ranks to `base` plus what flows in. In iteration 0 nothing does.
#[task(block, each)]
async fn update(block: Block, tile: u32, web: Shared<'_, Web<'_>>, iteration: u32, base: f64) {
    let (web, parts, thread) = (web.get(), block.scratch::<f64>(), block.thread());
    let (low, high) = web.shares.split_at(web.ranks.len());
    let (old, new) = if iteration % 2 == 0 { (low, high) } else { (high, low) };
    let [start, end, log_threads] = web.tiles[tile as usize].map(|word| word as usize);
    let (threads, mut totals) = (1 << log_threads, [0.0; 2]);
    for first in (start..end).step_by(block.size() >> log_threads) {
        let vertex = web.order[..end].get(first + (thread >> log_threads)).map(|&vertex| vertex as usize);
        let edges = vertex.filter(|_| iteration > 0).map_or(&[][..], |vertex| web.sources_of(vertex));
        let mut inflow = pull(edges, thread % threads, threads, old);
        if threads > 1 {
            parts.set(thread, inflow);
            block.barrier();
            inflow = (thread..thread + threads).take_while(|_| thread % threads == 0).map(|part| parts.get(part)).sum();
            block.barrier();
        }
        if let (Some(vertex), 0) = (vertex, thread % threads) {
            totals = plus(totals, web.set_rank(vertex, base + DAMPING * inflow, new));
        }
    }
    let totals = block.reduce(totals, plus);
    if thread == 0 {
        web.totals.set(tile as usize, totals);
    }
}

/// The sum of the shares of every `step`th source, from `first`.
#[inline(always)]
fn pull(sources: &[u32], mut first: usize, step: usize, shares: Cells<'_, f64>) -> f64 {
    let mut sum = 0.0;
    while first < sources.len() {
        let bundle: [_; BUNDLE] = array::from_fn(|index| sources.get(first + index * step).copied());
        sum += bundle.map(|source| source.map_or(0.0, |source| shares.get(source as usize))).iter().sum::<f64>();
        first += BUNDLE * step;
    }
    sum
}

impl<'a> Web<'a> {
    fn sources_of(self, vertex: usize) -> &'a [u32] {
        &self.sources.as_slice()[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
    }

    #[inline(always)]
    fn set_rank(self, vertex: usize, rank: f64, shares: Cells<'_, f64>) -> Totals {
        let (old, degree) = (self.ranks.get(vertex), self.degrees[vertex]);
        self.ranks.set(vertex, rank);
        shares.set(vertex, rank / f64::from(degree.max(1)));
        [(rank - old).abs(), if degree == 0 { rank } else { 0.0 }]
    }
}

fn plus(a: Totals, b: Totals) -> Totals {
    [a[0] + b[0], a[1] + b[1]]
}

program!(
    /// PageRank. It needs [`host::config`].
    pub PAGERANK: pagerank, update
);
