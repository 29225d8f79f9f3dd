//! Breadth-first search with a kernel for each level.
//!
//! The queue holds pieces of edge lists, and a group of lanes takes each, so hubs spread over the grid.

use core::array;

use super::ptx;
use crate::shapes::PIECE;

const UNREACHED: u32 = u32::MAX;
/// Edges whose loads one lane overlaps.
const BUNDLE: usize = 4;

#[derive(Clone, Copy)]
struct Search {
    offsets: *const u32,
    depths: *mut u32,
    queue: *mut [u32; 2],
    queue_len: *mut u32,
}

impl Search {
    /// Gives `vertex` its depth and queues its edges, unless another thread has.
    #[inline(always)]
    unsafe fn claim(self, vertex: u32, depth: u32) {
        // SAFETY: the queue has room for every vertex's pieces, and each vertex is claimed once.
        unsafe {
            let [start, end] = *self.offsets.add(vertex as usize).cast::<[u32; 2]>();
            if ptx::min(self.depths.add(vertex as usize), depth) == UNREACHED && start < end {
                let pieces = (end - start).div_ceil(PIECE);
                let place = ptx::add(self.queue_len, pieces);
                for piece in 0..pieces {
                    let first = start + piece * PIECE;
                    *self.queue.add((place + piece) as usize) = [first, end.min(first + PIECE)];
                }
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_bfs_start(
    offsets: *const u32,
    depths: *mut u32,
    queue: *mut [u32; 2],
    queue_len: *mut u32,
    source: u32,
) {
    // SAFETY: one thread is launched, and the source is a vertex.
    unsafe {
        *queue_len = 0;
        Search { offsets, depths, queue, queue_len }.claim(source, 0);
    }
}

/// Follows the pieces from `head` up to `tail`, with 2 to the power `log_lanes` lanes for each.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_bfs_level(
    offsets: *const u32,
    depths: *mut u32,
    queue: *mut [u32; 2],
    queue_len: *mut u32,
    targets: *const u32,
    head: u32,
    tail: u32,
    log_lanes: u32,
    depth: u32,
) {
    let (place, lanes) = (head + (ptx::thread_in_grid() >> log_lanes), 1 << log_lanes);
    if place >= tail {
        return;
    }
    // SAFETY: the queue holds edges of the graph, whose targets are vertices.
    unsafe {
        let [mut first, end] = *queue.add(place as usize);
        first += ptx::thread() % lanes;
        while first < end {
            let edges: [u32; BUNDLE] = array::from_fn(|index| first + index as u32 * lanes);
            let vertices = edges.map(|edge| *targets.add(edge.min(end - 1) as usize));
            let seen = vertices.map(|vertex| ptx::peek(depths.add(vertex as usize)));
            for index in 0..BUNDLE {
                if edges[index] < end && seen[index] == UNREACHED {
                    Search { offsets, depths, queue, queue_len }.claim(vertices[index], depth);
                }
            }
            first += BUNDLE as u32 * lanes;
        }
    }
}
