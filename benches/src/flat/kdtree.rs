//! The kd-tree's queries, with a thread for each.

use gtap_kernels::__private::view_from_raw;
use kdtree::Tree;

use super::ptx;

/// The tree has `count` points, and room for twice as many nodes.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_nearest(points: u64, nodes: u64, count: usize, distances: *mut f32) {
    let place = ptx::thread_in_grid() as usize;
    if place < count {
        // SAFETY: the buffers have those sizes, and there is a distance for each point.
        unsafe {
            let tree = Tree { points: view_from_raw(points, count), nodes: view_from_raw(nodes, 2 * count) };
            *distances.add(place) = crate::steps::distance(tree, place);
        }
    }
}
