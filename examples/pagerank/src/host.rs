//! The host's side of PageRank: its buffers, and a sequential version to check it against.

extern crate std;

use std::cmp::Reverse;
use std::vec;
use std::vec::Vec;

use example_graph::Graph;
use gtap_runtime::{Buffer, Config, Result, Runtime};

use crate::{BUNDLE, DAMPING, TOLERANCE, Tile, Totals, Web, pagerank};

const THREADS: usize = 128;
/// The most edges that a thread pulls along, unless its vertex has the whole block already.
const EDGES_A_THREAD: usize = 32;
/// The times that a tile fills the block with vertices.
const ROUNDS: usize = 4;

/// The block size and the scratch that the tasks need.
pub fn config() -> Config {
    Config::default().block_size(THREADS as u32).block_scratch(THREADS * size_of::<f64>())
}

/// A graph on the device, with room to rank it.
#[derive(Debug)]
pub struct Ranker {
    offsets: Buffer<u32>,
    sources: Buffer<u32>,
    degrees: Buffer<u32>,
    order: Buffer<u32>,
    tiles: Buffer<Tile>,
    totals: Buffer<Totals>,
    ranks: Buffer<f64>,
    shares: Buffer<f64>,
}

impl Ranker {
    /// Uploads `graph`, with its edges reversed.
    pub fn new(runtime: &Runtime, graph: &Graph) -> Result<Self> {
        let (reversed, vertices) = (graph.transposed(), graph.vertices() as usize);
        let (order, tiles) = tile(&reversed);
        Ok(Self {
            offsets: runtime.upload(&reversed.offsets)?,
            sources: runtime.upload(&reversed.targets)?,
            degrees: runtime.upload(&degrees(graph))?,
            order: runtime.upload(&order)?,
            tiles: runtime.upload(&tiles)?,
            totals: runtime.zeroed(tiles.len())?,
            ranks: runtime.zeroed(vertices)?,
            shares: runtime.zeroed(2 * vertices)?,
        })
    }

    /// Ranks the vertices in one run, and gives the number of iterations.
    pub fn run(&mut self, runtime: &mut Runtime) -> Result<u32> {
        let web = runtime.share(Web {
            offsets: self.offsets.view(),
            sources: self.sources.view(),
            degrees: self.degrees.view(),
            order: self.order.view(),
            tiles: self.tiles.view(),
            totals: self.totals.cells(),
            ranks: self.ranks.cells(),
            shares: self.shares.cells(),
        })?;
        runtime.run(pagerank(web.shared()))
    }

    /// Each vertex's rank in the last run.
    pub fn ranks(&self) -> Result<Vec<f64>> {
        self.ranks.to_vec()
    }
}

/// Orders the vertices by their edges, hubs first, so that neighbouring threads stay in step, and cuts the order into tiles.
fn tile(reversed: &Graph) -> (Vec<u32>, Vec<Tile>) {
    let edges = |&vertex: &u32| reversed.neighbours(vertex).len();
    let threads = |vertex: &u32| edges(vertex).div_ceil(EDGES_A_THREAD).next_power_of_two().min(THREADS);
    let mut order = Vec::from_iter(0..reversed.vertices());
    order.sort_by_key(|vertex| Reverse(edges(vertex).div_ceil(BUNDLE)));
    let (mut tiles, mut start) = (Vec::new(), 0);
    for alike in order.chunk_by(|a, b| threads(a) == threads(b)) {
        let threads = threads(&alike[0]);
        for tile in alike.chunks(if threads == THREADS { 1 } else { ROUNDS * THREADS / threads }) {
            tiles.push([start, start + tile.len() as u32, threads.ilog2()]);
            start += tile.len() as u32;
        }
    }
    (order, tiles)
}

/// The number of edges out of each vertex.
pub fn degrees(graph: &Graph) -> Vec<u32> {
    graph.offsets.windows(2).map(|ends| ends[1] - ends[0]).collect()
}

/// The ranks and the number of iterations, by pushing each vertex's rank along its edges.
pub fn sequential(graph: &Graph) -> (Vec<f64>, u32) {
    let count = f64::from(graph.vertices());
    let (mut ranks, mut iterations) = (vec![1.0 / count; graph.vertices() as usize], 0);
    loop {
        let (mut next, mut dangling) = (vec![0.0; ranks.len()], 0.0);
        for (vertex, &rank) in (0..).zip(&ranks) {
            match graph.neighbours(vertex) {
                [] => dangling += rank,
                targets => targets.iter().for_each(|&target| next[target as usize] += rank / targets.len() as f64),
            }
        }
        next.iter_mut().for_each(|rank| *rank = (1.0 - DAMPING) / count + DAMPING * (*rank + dangling / count));
        iterations += 1;
        if distance(&ranks, &next) < TOLERANCE {
            return (next, iterations);
        }
        ranks = next;
    }
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}

/// Whether two rankings differ by no more than rounding can cause, which is one iteration at the end.
pub fn agree(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && distance(a, b) < TOLERANCE
}

/// The first vertex of the highest rank, and that rank.
pub fn top(ranks: &[f64]) -> Option<(u32, f64)> {
    (0..).zip(ranks.iter().copied()).reduce(|best, next| if next.1 > best.1 { next } else { best })
}
