//! Counts the cliques of `k` vertices.
//!
//! Every edge leads from its lower vertex to its higher, so each clique is found once, in ascending
//! order. A task keeps the vertices that could come next in scratch, and lends them to its children.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use gtap_kernels::{Data, Scratch, Shared, View, program, reduce, stop, task};

/// A graph whose edges all lead to higher vertices.
#[derive(Clone, Copy, Data)]
pub struct Upward<'a> {
    /// Vertex `v`'s edges are those from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: View<'a, u32>,
    /// Where each edge leads. One vertex's targets ascend.
    pub targets: View<'a, u32>,
}

impl<'a> Upward<'a> {
    fn above(self, vertex: u32) -> View<'a, u32> {
        let vertex = vertex as usize;
        self.targets.slice(self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize)
    }
}

/// The number of cliques of `k` vertices.
///
/// If `any` will do, the first task to find some ends the run with its own count.
#[task]
pub async fn cliques(graph: Shared<'_, Upward<'_>>, k: u32, any: bool) -> u64 {
    let vertices = graph.get().offsets.len() as u32 - 1;
    match k {
        0 => 1,
        1 => vertices.into(),
        2 => graph.get().targets.len() as u64,
        _ => reduce(0..vertices, start(graph, k - 1, any)).await.unwrap_or(0),
    }
}

/// The cliques of `vertex` and `more` higher ones.
#[task(each, reduce = |a, b| a + b)]
async fn start(vertex: u32, graph: Shared<'_, Upward<'_>>, more: u32, any: bool) -> u64 {
    let candidates = graph.get().above(vertex);
    reduce(choices(candidates.len(), more), grow(graph, candidates, more - 1, any)).await.unwrap_or(0)
}

/// The ways to add the candidate at `index` to a clique, and then `more` of the later ones.
#[task(each, reduce = |a, b| a + b)]
async fn grow(index: u32, graph: Shared<'_, Upward<'_>>, candidates: View<'_, u32>, more: u32, any: bool) -> u64 {
    let remaining = {
        let (later, neighbours) = (&candidates[index as usize + 1..], graph.get().above(candidates[index as usize]));
        if more == 1 {
            let found = common(later, &neighbours).count() as u64;
            if any && found > 0 {
                stop(found);
            }
            return found;
        }
        let mut remaining = Scratch::with_capacity(later.len().min(neighbours.len()));
        remaining.extend(common(later, &neighbours));
        remaining
    };
    reduce(choices(remaining.len(), more), grow(graph, remaining.view(), more - 1, any)).await.unwrap_or(0)
}

/// The places among `candidates` at which the first of `more` vertices can be.
fn choices(candidates: usize, more: u32) -> core::ops::Range<u32> {
    0..(candidates as u32 + 1).saturating_sub(more)
}

/// The vertices that are in both of two ascending lists.
fn common<'a>(mut left: &'a [u32], mut right: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
    core::iter::from_fn(move || {
        loop {
            let (&a, &b) = (left.first()?, right.first()?);
            (left, right) = (&left[usize::from(a <= b)..], &right[usize::from(b <= a)..]);
            if a == b {
                return Some(a);
            }
        }
    })
}

program!(
    /// The clique count.
    pub KCLIQUE: cliques, start, grow
);
