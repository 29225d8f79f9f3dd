//! Breadth-first search. One task loops over the levels, so the whole search is one launch.
//!
//! The queue holds short pieces of edge lists, not vertices, so a hub is shared out like any other work.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::ops::Range;
use core::{array, iter};

use gtap_kernels::{Atomics, Cells, Data, Shared, View, for_each, program, task};

/// The depth of a vertex that the search has not reached.
pub const UNREACHED: u32 = u32::MAX;
/// The most edges in a piece: one for each bit of a mask.
pub const PIECE: u32 = u32::BITS;
/// Edges whose loads overlap.
const BUNDLE: usize = 8;
/// One vertex, in [`Search::found`].
const VERTEX: u64 = 1 << 32;

/// What all tasks of a search share.
#[derive(Clone, Copy, Data)]
pub struct Search<'a> {
    /// Vertex `v`'s edges are those from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: View<'a, u32>,
    /// Where each edge leads.
    pub targets: View<'a, u32>,
    /// Each vertex's hops from the source.
    pub depths: Atomics<'a, u32>,
    /// Where the pieces of the vertices found start and end, one level after another.
    pub queue: Cells<'a, [u32; 2]>,
    /// One element: the vertices found in its high half, and the length of the queue in its low half.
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
        for_each(head..tail, follow(search, depth)).await;
        let found = search.get().found.at(0).load();
        let new = (found / VERTEX) as u32 - summary.reached;
        if new == 0 {
            return summary;
        }
        let depth_sum = summary.depth_sum + u64::from(depth) * u64::from(new);
        summary = Summary { reached: summary.reached + new, depth, depth_sum };
        (head, tail) = (tail, found as u32);
    }
}

#[task(each)]
async fn forget(vertex: u32, search: Shared<'_, Search<'_>>) {
    search.get().depths.at(vertex as usize).store(UNREACHED);
}

/// Follows the piece at `place` in the queue. All the vertices that it finds share one atomic add.
#[task(each)]
async fn follow(place: u32, search: Shared<'_, Search<'_>>, depth: u32) {
    let search = search.get();
    let [start, end] = search.queue.get(place as usize);
    let targets = &search.targets[start as usize..end as usize];
    let (mut claimed, mut found) = (0, 0);
    for index in ones(search.unreached(targets)) {
        let (vertex, edges) = (targets[index], search.edges_of(targets[index]));
        if search.depths.at(vertex as usize).fetch_min(depth) == UNREACHED {
            claimed |= 1 << index;
            found += VERTEX + u64::from((edges.end - edges.start).div_ceil(PIECE));
        }
    }
    if claimed != 0 {
        let tail = search.found.at(0).fetch_add(found) as u32;
        ones(claimed).fold(tail, |tail, index| search.enqueue(targets[index], tail));
    }
}

impl Search<'_> {
    /// Gives the length of the queue.
    #[inline(always)]
    fn start_at(self, source: u32) -> u32 {
        let tail = self.enqueue(source, 0);
        self.depths.at(source as usize).store(0);
        self.found.at(0).store(VERTEX + u64::from(tail));
        tail
    }

    fn edges_of(self, vertex: u32) -> Range<u32> {
        self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]
    }

    /// A mask of the `targets` that have no depth yet. Most have, which a load tells more cheaply than an update.
    #[inline(always)]
    fn unreached(self, targets: &[u32]) -> u32 {
        let (last, mut mask) = (targets.len() - 1, 0);
        for first in (0..targets.len()).step_by(BUNDLE) {
            // A short bundle repeats its last edge: loads under a branch would wait for each other.
            let bundle: [u32; BUNDLE] = array::from_fn(|index| targets[last.min(first + index)]);
            // So would loads with a bounds check between them, so one check comes first.
            let within = self.depths.slice(..=bundle.into_iter().fold(0, u32::max) as usize);
            let depths = bundle.map(|target| within.at(target as usize)).map(|depth| depth.load());
            mask |= (0..BUNDLE).map(|index| u32::from(depths[index] == UNREACHED) << index).sum::<u32>() << first;
        }
        mask & u32::MAX >> (31 - last)
    }

    /// Writes the pieces of `vertex` from `tail` on, and gives the place after them.
    #[inline(always)]
    fn enqueue(self, vertex: u32, mut tail: u32) -> u32 {
        let Range { mut start, end } = self.edges_of(vertex);
        while start < end {
            self.queue.set(tail as usize, [start, end.min(start + PIECE)]);
            (start, tail) = (start + PIECE, tail + 1);
        }
        tail
    }
}

/// The places of the bits that are set.
fn ones(mut mask: u32) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let place = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(place)
    })
}

program!(
    /// Breadth-first search.
    pub BFS: bfs, forget, follow
);
