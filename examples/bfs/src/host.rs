//! The host's side of a search: its buffers, and a sequential search to check it against.

extern crate std;

use std::collections::VecDeque;
use std::vec;
use std::vec::Vec;

use example_graph::Graph;
use gtap_runtime::{Buffer, Result, Runtime};

use crate::{PIECE, Search, Summary, UNREACHED, bfs};

/// A graph on the device, with room to search it.
#[derive(Debug)]
pub struct Searcher {
    offsets: Buffer<u32>,
    targets: Buffer<u32>,
    depths: Buffer<u32>,
    queue: Buffer<u64>,
    found: Buffer<u64>,
}

impl Searcher {
    /// Uploads `graph`.
    pub fn new(runtime: &Runtime, graph: &Graph) -> Result<Self> {
        let vertices = graph.vertices() as usize;
        Ok(Self {
            offsets: runtime.upload(&graph.offsets)?,
            targets: runtime.upload(&graph.targets)?,
            depths: runtime.zeroed(vertices)?,
            queue: runtime.zeroed(vertices + graph.targets.len() / PIECE as usize)?,
            found: runtime.zeroed(1)?,
        })
    }

    /// Searches from `source`, in one run.
    pub fn run(&mut self, runtime: &mut Runtime, source: u32) -> Result<Summary> {
        let search = runtime.share(Search {
            offsets: self.offsets.view(),
            targets: self.targets.view(),
            depths: self.depths.atomics(),
            queue: self.queue.cells(),
            found: self.found.atomics(),
        })?;
        runtime.run(bfs(search.shared(), source))
    }

    /// Each vertex's depth in the last search.
    pub fn depths(&self) -> Result<Vec<u32>> {
        self.depths.to_vec()
    }
}

/// Each vertex's depth from `source`, which must be a vertex of the graph.
pub fn sequential(graph: &Graph, source: u32) -> Vec<u32> {
    let mut depths = vec![UNREACHED; graph.vertices() as usize];
    let mut queue = VecDeque::from([source]);
    depths[source as usize] = 0;
    while let Some(vertex) = queue.pop_front() {
        for &target in graph.neighbours(vertex) {
            if depths[target as usize] == UNREACHED {
                depths[target as usize] = depths[vertex as usize] + 1;
                queue.push_back(target);
            }
        }
    }
    depths
}

impl Summary {
    /// The summary of a search that gave these `depths`.
    pub fn of(depths: &[u32]) -> Self {
        depths.iter().filter(|&&depth| depth != UNREACHED).fold(Self::default(), |sum, &depth| Self {
            reached: sum.reached + 1,
            depth: sum.depth.max(depth),
            depth_sum: sum.depth_sum + u64::from(depth),
        })
    }
}
