//! The host's side of PageRank: its buffers, and a sequential version to check it against.

extern crate std;

use std::vec;
use std::vec::Vec;

use example_graph::Graph;
use gtap_runtime::{Buffer, Result, Runtime};

use crate::{DAMPING, TOLERANCE, pagerank};

/// A graph on the device, with room to rank it.
#[derive(Debug)]
pub struct Ranker {
    edges: Buffer<[u32; 2]>,
    degrees: Buffer<u32>,
    ranks: Buffer<f64>,
    flows: Buffer<u64>,
}

impl Ranker {
    /// Uploads `graph`.
    pub fn new(runtime: &Runtime, graph: &Graph) -> Result<Self> {
        let edges = (0..graph.vertices()).flat_map(|from| graph.neighbours(from).iter().map(move |&to| [from, to]));
        let mut edges = Vec::from_iter(edges);
        // Neighbouring lanes then add to the same vertex, or to close ones.
        edges.sort_unstable_by_key(|&[from, to]| (to, from));
        let degrees = Vec::from_iter((0..graph.vertices()).map(|vertex| graph.neighbours(vertex).len() as u32));
        Ok(Self {
            edges: runtime.upload(&edges)?,
            degrees: runtime.upload(&degrees)?,
            ranks: runtime.zeroed(degrees.len())?,
            flows: runtime.zeroed(2 * degrees.len())?,
        })
    }

    /// Ranks the vertices in one run, and gives the number of iterations.
    pub fn run(&mut self, runtime: &mut Runtime) -> Result<u32> {
        runtime.run(pagerank(self.edges.view(), self.degrees.view(), self.ranks.view_mut(), self.flows.view_mut()))
    }

    /// Each vertex's rank in the last run.
    pub fn ranks(&self) -> Result<Vec<f64>> {
        self.ranks.to_vec()
    }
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
