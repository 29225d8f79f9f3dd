//! Breadth-first search. One task loops over the levels, so the whole search is one launch.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::array;

use gtap_kernels::{Atomics, Cells, Data, Shared, View, for_each, program, task};

/// The depth of a vertex that the search has not reached.
pub const UNREACHED: u32 = u32::MAX;
/// Edges that one task follows at a time. Their loads overlap, and their finds share one atomic add.
const BUNDLE: usize = 8;
/// A vertex with more edges than this shares them out in a loop of its own.
const HUB: u32 = 32;

/// What all tasks of a search share.
#[derive(Clone, Copy, Data)]
pub struct Search<'a> {
    /// Vertex `v`'s edges are those from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: View<'a, u32>,
    /// Where each edge leads.
    pub targets: View<'a, u32>,
    /// Each vertex's hops from the source.
    pub depths: Atomics<'a, u32>,
    /// The vertices in the order found: one level after another.
    pub queue: Cells<'a, u32>,
    /// One element, the length of the queue.
    pub found: Atomics<'a, u32>,
}

/// What a search found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Data)]
pub struct Summary {
    /// The vertices reached, the source included.
    pub reached: u32,
    /// The most hops to any of them.
    pub depth: u32,
    /// The sum of their hops.
    pub depth_sum: u64,
}

/// Fills in every vertex's depth from `source`.
#[task]
pub async fn bfs(search: Shared<'_, Search<'_>>, source: u32) -> Summary {
    let vertices = search.get().depths.len() as u32;
    for_each(0..vertices, forget(search)).await;
    search.get().start_at(source);
    let mut summary = Summary { reached: 1, depth: 0, depth_sum: 0 };
    let mut level = 0..1;
    loop {
        for_each(level, visit(search, summary.depth + 1)).await;
        level = summary.reached..search.get().found.at(0).load();
        if level.is_empty() {
            return summary;
        }
        summary.reached = level.end;
        summary.depth += 1;
        summary.depth_sum += u64::from(summary.depth) * level.len() as u64;
    }
}

#[task(each)]
async fn forget(vertex: u32, search: Shared<'_, Search<'_>>) {
    search.get().depths.at(vertex as usize).store(UNREACHED);
}

/// Follows the edges of the vertex at `place` in the queue.
#[task(each)]
async fn visit(place: u32, search: Shared<'_, Search<'_>>, depth: u32) {
    let (start, end) = search.get().edges_at(place);
    if end - start > HUB {
        let bundles = (end - start).div_ceil(BUNDLE as u32);
        return for_each(start..start + bundles, follow_bundle(search, bundles, end, depth)).await;
    }
    for first in (start..end).step_by(BUNDLE) {
        search.get().follow(first, 1, end, depth);
    }
}

/// A hub's bundles interleave, so that neighbouring lanes read neighbouring edges.
#[task(each)]
async fn follow_bundle(first: u32, search: Shared<'_, Search<'_>>, step: u32, end: u32, depth: u32) {
    search.get().follow(first, step, end, depth);
}

impl Search<'_> {
    fn start_at(self, source: u32) {
        self.depths.at(source as usize).store(0);
        self.queue.set(0, source);
        self.found.at(0).store(1);
    }

    fn edges_at(self, place: u32) -> (u32, u32) {
        let vertex = self.queue.get(place as usize) as usize;
        (self.offsets[vertex], self.offsets[vertex + 1])
    }

    /// Follows a bundle of edges, `step` apart and before `end`, and queues the vertices that are new.
    #[inline(always)]
    fn follow(self, first: u32, step: u32, end: u32, depth: u32) {
        let edge = |index: usize| first + index as u32 * step;
        let targets: [u32; BUNDLE] = array::from_fn(|index| self.targets[edge(index).min(end - 1) as usize]);
        let depths = targets.map(|target| self.depths.at(target as usize));
        // Most edges lead to old vertices, which a load tells more cheaply than an update.
        let seen = depths.map(|depth| depth.load());
        let before: [u32; BUNDLE] = array::from_fn(|index| {
            if edge(index) < end && seen[index] == UNREACHED { depths[index].fetch_min(depth) } else { 0 }
        });
        let new = before.iter().filter(|&&depth| depth == UNREACHED).count();
        if new > 0 {
            let mut place = self.found.at(0).fetch_add(new as u32) as usize;
            for index in 0..BUNDLE {
                if before[index] == UNREACHED {
                    self.queue.set(place, targets[index]);
                    place += 1;
                }
            }
        }
    }
}

program!(
    /// Breadth-first search.
    pub BFS: bfs, forget, visit, follow_bundle
);
