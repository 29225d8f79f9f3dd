//! The kd-tree's queries, with a thread for each.

use gtap_kernels::__private::{view_from_raw, view_mut_from_raw};
use kdtree::Tree;

use super::ptx;

/// The tree has `count` points, and room for twice as many nodes.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_nearest(points: u64, nodes: u64, count: usize, distances: u64, neighbours: u64) {
    let place = ptx::thread_in_grid() as usize;
    if place < count {
        // SAFETY: the buffers have those sizes, with a distance and a neighbour for each point, which only cells reach.
        unsafe {
            let tree = Tree { points: view_from_raw(points, count), nodes: view_from_raw(nodes, 2 * count) };
            let (distances, neighbours) = (view_mut_from_raw(distances, count), view_mut_from_raw(neighbours, count));
            tree.answer(place, distances.into_cells(), neighbours.into_cells());
        }
    }
}
