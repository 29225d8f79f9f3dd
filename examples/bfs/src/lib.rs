//! Breadth-first search. One task loops over the levels, so the whole search is one launch.
//!
//! The queue holds short pieces of edge lists, not vertices, so a hub is shared out like any other work.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::array;

use gtap_kernels::{Atomics, Cells, Data, Shared, View, for_each, program, task};

/// The depth of a vertex that the search has not reached.
pub const UNREACHED: u32 = u32::MAX;
/// Edges that a task follows, all at once. The vertices that they find share one atomic add.
const BUNDLE: usize = 8;
/// Tasks that share a piece, edge by edge in turn, so that neighbouring lanes read neighbouring edges.
const TEAM: usize = 4;
/// The most edges in a piece.
pub const PIECE: u32 = (TEAM * BUNDLE) as u32;

/// What all tasks of a search share.
#[derive(Clone, Copy, Data)]
pub struct Search<'a> {
    /// Vertex `v`'s edges are those from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: View<'a, u32>,
    /// Where each edge leads.
    pub targets: View<'a, u32>,
    /// Each vertex's hops from the source.
    pub depths: Atomics<'a, u32>,
    /// The pieces of the vertices found, one level after another. Each is a pair: its first edge, and
    /// the end of its vertex's edges.
    pub queue: Cells<'a, u64>,
    /// One pair: the length of the queue, and the vertices found.
    pub found: Atomics<'a, u64>,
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
    let (mut head, mut tail) = (0, search.get().start_at(source));
    let mut summary = Summary { reached: 1, depth: 0, depth_sum: 0 };
    loop {
        let depth = summary.depth + 1;
        for_each(head as usize * TEAM..tail as usize * TEAM, follow(search, depth)).await;
        let (queued, reached) = halves(search.get().found.at(0).load());
        if reached == summary.reached {
            return summary;
        }
        let depth_sum = summary.depth_sum + u64::from(depth) * u64::from(reached - summary.reached);
        summary = Summary { reached, depth, depth_sum };
        (head, tail) = (tail, queued);
    }
}

#[task(each)]
async fn forget(vertex: u32, search: Shared<'_, Search<'_>>) {
    search.get().depths.at(vertex as usize).store(UNREACHED);
}

/// Follows one bundle of a piece in the queue.
#[task(each)]
async fn follow(bundle: usize, search: Shared<'_, Search<'_>>, depth: u32) {
    let search = search.get();
    let (start, end) = halves(search.queue.get(bundle / TEAM));
    let (targets, first) = (&search.targets[..end as usize], start as usize + bundle % TEAM);
    let vertices = array::from_fn(|index| targets.get(first + index * TEAM).map(|&vertex| vertex as usize));
    let mut claimed = search.claim(vertices, depth);
    let found = claimed.iter().flatten().map(|&edges| pair(pieces(edges), 1)).sum();
    if found > 0 {
        let (mut tail, _) = halves(search.found.at(0).fetch_add(found));
        // A running index would move the array from registers to memory.
        while let Some(edges) = claimed.iter_mut().find_map(Option::take) {
            tail = search.enqueue(edges, tail);
        }
    }
}

impl Search<'_> {
    /// Gives the length of the queue.
    #[inline(always)]
    fn start_at(self, source: u32) -> u32 {
        let tail = self.enqueue(self.edges_of(source as usize), 0);
        self.depths.at(source as usize).store(0);
        self.found.at(0).store(pair(tail, 1));
        tail
    }

    fn edges_of(self, vertex: usize) -> (u32, u32) {
        (self.offsets[vertex], self.offsets[vertex + 1])
    }

    /// Gives `depth` to the vertices that have none, and returns the edges of those that this task got to first.
    ///
    /// Each step starts all its accesses before it looks at any answer, so that their waits overlap.
    #[inline(always)]
    fn claim(self, vertices: [Option<usize>; BUNDLE], depth: u32) -> [Option<(u32, u32)>; BUNDLE] {
        // Most have a depth, which a load tells more cheaply than an update.
        let seen = vertices.map(|vertex| vertex.map_or(depth, |vertex| self.depths.at(vertex).load()));
        let new: [_; BUNDLE] = array::from_fn(|index| vertices[index].filter(|_| seen[index] == UNREACHED));
        let edges = new.map(|vertex| vertex.map_or((0, 0), |vertex| self.edges_of(vertex)));
        let old = new.map(|vertex| vertex.map_or(depth, |vertex| self.depths.at(vertex).fetch_min(depth)));
        array::from_fn(|index| (old[index] == UNREACHED).then_some(edges[index]))
    }

    /// Writes a vertex's edges as pieces from `tail` on, and gives the place after them.
    #[inline(always)]
    fn enqueue(self, edges @ (start, end): (u32, u32), tail: u32) -> u32 {
        let places = self.queue.slice(tail as usize..(tail + pieces(edges)) as usize);
        (0..places.len()).for_each(|piece| places.set(piece, pair(start + piece as u32 * PIECE, end)));
        tail + pieces(edges)
    }
}

fn pieces((start, end): (u32, u32)) -> u32 {
    (end - start).div_ceil(PIECE)
}

/// Two numbers in a word, which one access moves and one addition adds.
fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn halves(pair: u64) -> (u32, u32) {
    (pair as u32, (pair >> 32) as u32)
}

program!(
    /// Breadth-first search.
    pub BFS: bfs, forget, follow
);
