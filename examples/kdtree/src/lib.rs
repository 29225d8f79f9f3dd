//! A kd-tree: the build divides and conquers with two parallel steps at each node, and then a third finds each point's
//! nearest neighbour.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

mod bounds;
#[cfg(not(target_os = "cuda"))]
pub mod host;
mod tree;

pub use bounds::{Bounds, Position};
use gtap_kernels::{Cells, ElementMut, Parallel, View, ViewMut, for_each, join, program, task};
pub use tree::{Node, Point, Tree};

/// Gives each position the distance to the nearest other one, and that one's index; infinity and -1 if it is alone.
///
/// The tree is left in `points`, which is as long as `positions`, and `nodes`, which is twice as long.
/// The result is the number of its nodes.
#[task]
pub async fn nearest_neighbours(
    positions: View<'_, Position>,
    mut points: ViewMut<'_, Point>,
    mut nodes: ViewMut<'_, Node>,
    distances: Cells<'_, f32>,
    neighbours: Cells<'_, i32>,
) -> u32 {
    if positions.is_empty() {
        return 0;
    }
    for_each(points.reborrow(), number(positions)).await;
    let count = build(points.reborrow(), 0, nodes.reborrow()).await;
    let tree = Tree { points: points.into_view(), nodes: nodes.into_view() };
    query(tree, distances, neighbours).await;
    count
}

#[task(each)]
async fn number(mut point: ElementMut<'_, Point>, positions: View<'_, Position>) {
    let index = point.index();
    assert!(positions[index].iter().all(|x| x.is_finite()), "point {index} is not finite");
    *point = Point { position: positions[index], index: index as i32 };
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

/// Answers for every point. The loop is in the tree's order, so neighbouring lanes visit the same nodes.
#[task]
pub async fn query(tree: Tree<'_>, distances: Cells<'_, f32>, neighbours: Cells<'_, i32>) {
    (0..tree.points.len()).par_for_each(|place| tree.answer(place, distances, neighbours)).await;
}

program!(
    /// The kd-tree, whose root is [`nearest_neighbours`].
    pub KDTREE: nearest_neighbours, number, build, query
);
