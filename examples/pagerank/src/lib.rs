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
    // Each step reads what it needs from `web`: a copy of all of it would not fit in the registers.
    let (parts, thread) = (block.scratch::<f64>(), block.thread() as u32);
    let [mut first, end, log_threads] = web.get().tiles[tile as usize];
    let (threads, mut totals) = (1 << log_threads, [0.0; 2]);
    while first < end {
        let place = first + (thread >> log_threads);
        let vertex = (place < end).then(|| web.get().order[place as usize]);
        let pull = |vertex| web.get().pull(vertex, thread % threads, threads, iteration - 1);
        let mut inflow = vertex.filter(|_| iteration > 0).map_or(0.0, pull);
        if threads > 1 {
            parts.set(thread as usize, inflow);
            block.barrier();
            let own_parts = (thread..thread + threads).take_while(|_| thread % threads == 0);
            inflow = own_parts.map(|part| parts.get(part as usize)).sum();
            block.barrier();
        }
        if let (Some(vertex), 0) = (vertex, thread % threads) {
            totals = plus(totals, web.get().set_rank(vertex as usize, base + DAMPING * inflow, iteration));
        }
        first += block.size() as u32 >> log_threads;
    }
    let totals = block.reduce(totals, plus);
    if thread == 0 {
        web.get().totals.set(tile as usize, totals);
    }
}

impl<'a> Web<'a> {
    /// The half of the shares that `iteration` writes.
    fn shares_of(self, iteration: u32) -> Cells<'a, f64> {
        self.shares.slice(iteration as usize % 2 * self.ranks.len()..)
    }

    /// The sum of what `iteration` sent along every `step`th edge into `vertex`, from its `first`.
    #[inline(always)]
    fn pull(self, vertex: u32, first: u32, step: u32, iteration: u32) -> f64 {
        let (mut edge, end) = (self.offsets[vertex as usize] + first, self.offsets[vertex as usize + 1]);
        let (sources, shares, mut sum) = (&self.sources[..end as usize], self.shares_of(iteration), 0.0);
        while edge < end {
            let bundle: [_; BUNDLE] =
                array::from_fn(|index| sources.get((edge + index as u32 * step) as usize).copied());
            sum += bundle.map(|source| source.map_or(0.0, |source| shares.get(source as usize))).iter().sum::<f64>();
            edge += BUNDLE as u32 * step;
        }
        sum
    }

    #[inline(always)]
    fn set_rank(self, vertex: usize, rank: f64, iteration: u32) -> Totals {
        let (old, degree) = (self.ranks.get(vertex), self.degrees[vertex]);
        self.ranks.set(vertex, rank);
        self.shares_of(iteration).set(vertex, rank / f64::from(degree.max(1)));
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
