//! PageRank in block mode, over a graph that the host has laid out by degree.
//!
//! Each vertex pulls from the vertices that lead to it, with as many of a block's threads as its edges
//! need. There are no atomics, so every run with the same settings gives the same bits.

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::array;

use bytemuck::{Pod, Zeroable};
use gtap_kernels::{Block, Cells, Data, Shared, View, for_each, program, task};

/// The example's two constants. To import them would compile its kernel into this package too.
const DAMPING: f64 = 0.85;
const TOLERANCE: f64 = 1e-10;
/// Edges whose loads one thread overlaps.
const BUNDLE: usize = 8;

/// The change in some vertices' ranks, and the rank of those with no edge out.
pub type Totals = [f64; 2];

/// Neighbouring vertices that fill a block, each with the same number of threads.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Round {
    /// Where they start and end.
    pub vertices: [u32; 2],
    /// Where their edges start and end in [`Web::sources`].
    pub edges: [u32; 2],
    /// The logarithm of the threads for each.
    pub log_threads: u32,
}

/// What all tasks share.
#[derive(Clone, Copy, Data)]
pub struct Web<'a> {
    /// The rounds, which are dealt out to the tasks in turn.
    pub rounds: View<'a, Round>,
    /// Where each edge comes from, in rows that hold one for each thread of the block. A gap holds the
    /// number after the last vertex.
    pub sources: View<'a, u32>,
    /// The number of edges out of each vertex.
    pub degrees: View<'a, u32>,
    /// Each task's totals in the last iteration.
    pub totals: Cells<'a, Totals>,
    /// Each vertex's rank.
    pub ranks: Cells<'a, f64>,
    /// What each vertex sends along an edge, then a zero for gaps. It is there twice: an iteration reads
    /// one half and writes the other.
    pub shares: Cells<'a, f64>,
}

/// Fills in the ranks, and gives the number of iterations.
#[task(block)]
pub async fn pagerank(block: Block, web: Shared<'_, Web<'_>>) -> u32 {
    let (tasks, vertices) = (web.get().totals.len() as u32, web.get().ranks.len() as f64);
    let (mut iteration, mut base) = (0, 1.0 / vertices);
    loop {
        for_each(0..tasks, update(web, iteration, base)).await;
        let totals = web.get().totals;
        let own = block.share(0..totals.len()).map(|task| totals.get(task)).fold([0.0; 2], plus);
        let [change, dangling] = block.reduce(own, plus);
        if iteration > 0 && change < TOLERANCE {
            return iteration;
        }
        (iteration, base) = (iteration + 1, (1.0 - DAMPING + DAMPING * dangling) / vertices);
    }
}

/// Sets the ranks in a task's rounds to `base` plus what flows in. In iteration 0 nothing does.
#[task(block, each)]
async fn update(block: Block, task: u32, web: Shared<'_, Web<'_>>, iteration: u32, base: f64) {
    let (web, thread, mut totals) = (web.get(), block.thread() as u32, [0.0; 2]);
    let (even, odd) = web.shares.split_at(web.ranks.len() + 1);
    let (old_shares, new_shares) = if iteration.is_multiple_of(2) { (odd, even) } else { (even, odd) };
    for &Round { vertices, edges, log_threads } in web.rounds.iter().skip(task as usize).step_by(web.totals.len()) {
        let (vertex, threads) = (vertices[0] + (thread >> log_threads), 1 << log_threads);
        let own = (vertex < vertices[1] && thread % threads == 0).then_some(vertex as usize);
        // These come early so that the edges hide their wait.
        let (old, degree) = own.map_or((0.0, 0), |vertex| (web.ranks.get(vertex), web.degrees[vertex]));
        let inflow = if iteration > 0 { sum_among(block, threads, web.pull(block, edges, old_shares)) } else { 0.0 };
        if let Some(vertex) = own {
            let rank = base + DAMPING * inflow;
            web.ranks.set(vertex, rank);
            new_shares.set(vertex, rank / f64::from(degree.max(1)));
            totals = plus(totals, [(rank - old).abs(), if degree == 0 { rank } else { 0.0 }]);
        }
    }
    let totals = block.reduce(totals, plus);
    if thread == 0 {
        web.totals.set(task as usize, totals);
    }
}

impl Web<'_> {
    /// The sum of the `shares` that come along this thread's edges in some rows.
    #[inline(always)]
    fn pull(self, block: Block, [start, end]: [u32; 2], shares: Cells<f64>) -> f64 {
        let (sources, gap, row) = (&self.sources[..end as usize], self.ranks.len() as u32, block.size() as u32);
        let (mut edge, mut sum) = (start + block.thread() as u32, 0.0);
        while edge < end {
            let source = |index| sources.get((edge + index as u32 * row) as usize).copied().unwrap_or(gap);
            let bundle: [_; BUNDLE] = array::from_fn(source);
            sum += bundle.map(|source| shares.get(source as usize)).iter().sum::<f64>();
            edge += BUNDLE as u32 * row;
        }
        sum
    }
}

/// Gives the first thread in each group of `threads`, a power of two, the sum of the group's values.
#[inline(always)]
fn sum_among(block: Block, threads: u32, mut sum: f64) -> f64 {
    let (parts, thread) = (block.scratch::<f64>(), block.thread());
    let (place, mut half) = (thread % threads as usize, threads as usize / 2);
    while half > 0 {
        if (half..2 * half).contains(&place) {
            parts.set(thread, sum);
        }
        block.barrier();
        if place < half {
            sum += parts.get(thread + half);
        }
        half /= 2;
    }
    if threads > 1 {
        block.barrier();
    }
    sum
}

fn plus(a: Totals, b: Totals) -> Totals {
    [a[0] + b[0], a[1] + b[1]]
}

program!(
    /// PageRank. It needs [`host::config`].
    pub BENCH_PAGERANK: pagerank, update
);
