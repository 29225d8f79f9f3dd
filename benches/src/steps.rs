//! Each `par_` step alone on a large array, and a kd-tree that takes two at every node.

#![allow(missing_docs)]

use gtap_kernels::{Parallel, View, ViewMut, join, math, program, task};
use kdtree::{Bounds, Node, Point, Tree};

/// The factor of [`axpy`].
pub const FACTOR: u32 = 3;

#[task]
pub async fn axpy(x: View<'_, u32>, y: ViewMut<'_, u32>) {
    (x, y).par_for_each(|(x, y)| *y = FACTOR.wrapping_mul(*x).wrapping_add(*y)).await;
}

#[task]
pub async fn sum(values: View<'_, u32>) -> u32 {
    values.par_reduce(|&value| value, u32::wrapping_add).await.unwrap_or(0)
}

#[task]
pub async fn scan(mut values: ViewMut<'_, u32>) {
    values.par_scan(u32::wrapping_add).await;
}

#[task]
pub async fn histogram(values: View<'_, u32>, counts: ViewMut<'_, u32>) {
    values.par_histogram(counts, |value| (value >> 24) as usize).await;
}

#[task]
pub async fn partition(values: ViewMut<'_, u32>) -> usize {
    values.par_partition(|value| value >> 31 == 0).await.0.len()
}

#[task]
pub async fn sort(mut keys: ViewMut<'_, i32>) {
    keys.par_sort().await;
}

/// Builds the subtree of `points`, which begin at `start` among all, and counts its nodes.
#[task]
pub async fn build(points: ViewMut<'_, Point>, start: u32, mut nodes: ViewMut<'_, Node>) -> u32 {
    let bounds = points.view().par_reduce(|point| Bounds::of(point.position), Bounds::union).await;
    let node = Node { bounds: bounds.unwrap_or(Bounds::EMPTY), start, len: points.len() as u32 };
    nodes[0] = node;
    if node.is_leaf() {
        return 1;
    }
    let (axis, middle) = node.bounds.middle_of_widest_side();
    let (low, high) = points.par_partition(|point| point.position[axis] < middle).await;
    let (low_nodes, high_nodes) = nodes.slice(1..).split_at(Node::room_for(low.len()));
    let high_start = start + low.len() as u32;
    let (a, b) = join(build(low, start, low_nodes), build(high, high_start, high_nodes)).await;
    1 + a + b
}

/// From the point at `place` in the tree to the nearest other one.
#[inline(always)]
pub fn distance(tree: Tree<'_>, place: usize) -> f32 {
    math::sqrt(tree.nearest(place).0)
}

#[task]
pub async fn query(tree: Tree<'_>, distances: ViewMut<'_, f32>) {
    let distances = distances.into_cells();
    (0..distances.len()).par_for_each(|place| distances.set(place, distance(tree, place))).await;
}

program!(pub BENCH_AXPY: axpy);
program!(pub BENCH_SUM: sum);
program!(pub BENCH_SCAN: scan);
program!(pub BENCH_HISTOGRAM: histogram);
program!(pub BENCH_PARTITION: partition);
program!(pub BENCH_SORT: sort);
program!(pub BENCH_KDTREE: build, query);
