//! The host's side of the count: ordering the graph, and a sequential count to check it against.

extern crate std;

use std::vec;
use std::vec::Vec;

use example_graph::Graph;
use gtap_runtime::{Buffer, Result, Runtime};

use crate::{Upward, cliques};

/// A graph on the device, ordered for counting.
#[derive(Debug)]
pub struct Counter {
    offsets: Buffer<u32>,
    targets: Buffer<u32>,
}

impl Counter {
    /// Uploads `graph`, which is undirected and has no loops.
    pub fn new(runtime: &Runtime, graph: &Graph) -> Result<Self> {
        let (offsets, targets) = upward(graph);
        Ok(Self { offsets: runtime.upload(&offsets)?, targets: runtime.upload(&targets)? })
    }

    /// Counts the cliques of `k` vertices, in one run.
    pub fn run(&self, runtime: &mut Runtime, k: u32) -> Result<u64> {
        self.search(runtime, k, false)
    }

    /// Whether there is such a clique. The run ends at the first.
    pub fn any(&self, runtime: &mut Runtime, k: u32) -> Result<bool> {
        Ok(self.search(runtime, k, true)? > 0)
    }

    fn search(&self, runtime: &mut Runtime, k: u32, any: bool) -> Result<u64> {
        let graph = runtime.share(Upward { offsets: self.offsets.view(), targets: self.targets.view() })?;
        runtime.run(cliques(graph.shared(), k, any))
    }
}

/// Renumbers the vertices by degree and keeps the edges that lead up, which leaves hubs short lists.
fn upward(graph: &Graph) -> (Vec<u32>, Vec<u32>) {
    let mut order = Vec::from_iter(0..graph.vertices());
    order.sort_by_key(|&vertex| graph.neighbours(vertex).len());
    let mut numbers = vec![0; order.len()];
    (0..).zip(&order).for_each(|(number, &vertex)| numbers[vertex as usize] = number);

    let (mut offsets, mut targets) = (vec![0], Vec::new());
    for (number, &vertex) in (0..).zip(&order) {
        let start = targets.len();
        let neighbours = graph.neighbours(vertex).iter().map(|&other| numbers[other as usize]);
        targets.extend(neighbours.filter(|&other| other > number));
        targets[start..].sort_unstable();
        offsets.push(targets.len() as u32);
    }
    (offsets, targets)
}

/// The cliques of `k` vertices, by plain recursion on the graph as it is. `k` is at least 1.
pub fn sequential(graph: &Graph, k: u32) -> u64 {
    fn among(graph: &Graph, vertices: &[u32], k: u32) -> u64 {
        if k == 1 {
            return vertices.len() as u64;
        }
        (0..vertices.len()).map(|index| among(graph, &earlier_neighbours(graph, vertices, index), k - 1)).sum()
    }
    among(graph, &Vec::from_iter(0..graph.vertices()), k)
}

/// Whether there is such a clique, by the same recursion.
pub fn sequential_any(graph: &Graph, k: u32) -> bool {
    fn among(graph: &Graph, vertices: &[u32], k: u32) -> bool {
        k == 0 || (0..vertices.len()).any(|index| among(graph, &earlier_neighbours(graph, vertices, index), k - 1))
    }
    among(graph, &Vec::from_iter(0..graph.vertices()), k)
}

/// Those of the ascending `vertices` that come before the one at `index`, and are joined to it.
fn earlier_neighbours(graph: &Graph, vertices: &[u32], index: usize) -> Vec<u32> {
    let (earlier, neighbours) = (&vertices[..index], graph.neighbours(vertices[index]));
    let (short, long) = if index < neighbours.len() { (earlier, neighbours) } else { (neighbours, earlier) };
    short.iter().copied().filter(|other| long.binary_search(other).is_ok()).collect()
}
