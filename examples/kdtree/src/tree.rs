//! The tree's layout, and the search of it.
//!
//! A node is followed by the room for its low subtree, and then by that for its high one. So a search
//! needs no stack, however deep clustered points make the tree.

use bytemuck::{Pod, Zeroable};
use gtap_kernels::{Cells, Data, View, math};

use crate::bounds::{Bounds, Position, squared_distance};

/// A node of more points than this is split, unless they are all equal.
pub const LEAF: usize = 32;

/// A position, and its index in the input.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Point {
    /// Where it is.
    pub position: Position,
    /// Its index.
    pub index: i32,
}

/// A stretch of the tree's points, and the box around them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Node {
    /// The box.
    pub bounds: Bounds,
    /// The first point.
    pub start: u32,
    /// How many there are.
    pub len: u32,
}

impl Node {
    /// The most nodes that a subtree of so many points can have.
    pub fn room_for(points: usize) -> usize {
        2 * points - 1
    }

    /// Whether it has no subtrees.
    pub fn is_leaf(self) -> bool {
        self.len as usize <= LEAF || self.bounds.is_a_point()
    }

    fn room(self) -> usize {
        Self::room_for(self.len as usize)
    }
}

/// A tree that has been built.
#[derive(Clone, Copy, Data)]
pub struct Tree<'a> {
    /// Its points, in the order of its leaves.
    pub points: View<'a, Point>,
    /// Its nodes, from the root.
    pub nodes: View<'a, Node>,
}

impl Tree<'_> {
    /// Finds the nearest other point to the one at `place`, and writes the results in the input's order.
    #[inline(always)]
    pub fn answer(self, place: usize, distances: Cells<'_, f32>, neighbours: Cells<'_, i32>) {
        let ((squared, neighbour), index) = (self.nearest(place), self.points[place].index as usize);
        distances.set(index, math::sqrt(squared));
        neighbours.set(index, neighbour);
    }

    /// The squared distance and the index of the nearest other point to the one at `place`.
    pub fn nearest(self, place: usize) -> (f32, i32) {
        let query = self.points[place];
        let mut best = self.improve((f32::INFINITY, -1), self.leaf_near(place), query);
        let (mut at, end) = (0, self.nodes[0].room());
        while at < end {
            let node = self.nodes[at];
            if node.bounds.squared_distance(query.position) >= best.0 {
                at += node.room();
            } else if node.is_leaf() {
                best = self.improve(best, node, query);
                at += node.room();
            } else {
                at += 1;
            }
        }
        best
    }

    /// A leaf that gives a good first guess.
    fn leaf_near(self, place: usize) -> Node {
        let distance = |node: Node| {
            let is_alone = (node.start as usize, node.len) == (place, 1);
            if is_alone { f32::INFINITY } else { node.bounds.squared_distance(self.points[place].position) }
        };
        let mut at = 0;
        while !self.nodes[at].is_leaf() {
            let (low, high) = (at + 1, at + 1 + self.nodes[at + 1].room());
            at = if distance(self.nodes[low]) <= distance(self.nodes[high]) { low } else { high };
        }
        self.nodes[at]
    }

    fn improve(self, mut best: (f32, i32), leaf: Node, query: Point) -> (f32, i32) {
        // The points of a larger leaf are all equal, so a few stand for the rest.
        for point in &self.points[leaf.start as usize..][..LEAF.min(leaf.len as usize)] {
            let squared = squared_distance(point.position, query.position);
            if squared < best.0 && point.index != query.index {
                best = (squared, point.index);
            }
        }
        best
    }
}
