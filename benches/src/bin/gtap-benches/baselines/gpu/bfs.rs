//! The host's side of breadth-first search with a kernel for each level.

use anyhow::Result;
use bfs::UNREACHED;
use example_common::check_all;
use gtap_benches::shapes::{BLOCK, PIECE};
use gtap_runtime::cust::memory::LockedBuffer;
use gtap_runtime::cust::prelude::*;

use super::Gpu;
use crate::results::Measured;
use crate::workloads::graphs::{SOURCE, Solved};

impl Gpu {
    pub fn bfs(&self, Solved { graph, expected }: &Solved<u32>) -> Result<Measured> {
        let (vertices, edges) = (graph.vertices() as usize, graph.targets.len());
        let words = |count: usize| DeviceBuffer::from_slice(&vec![0_u32; count]);
        let (offsets, targets) = (DeviceBuffer::from_slice(&graph.offsets)?, DeviceBuffer::from_slice(&graph.targets)?);
        let (mut depths, queue, len) = (words(vertices)?, words(2 * (vertices + edges / PIECE as usize))?, words(1)?);
        let [offsets_at, targets_at, depths_at, queue_at, len_at] =
            [&offsets, &targets, &depths, &queue, &len].map(|buffer| buffer.as_device_ptr());
        let (start, level) = (self.module.get_function("flat_bfs_start")?, self.module.get_function("flat_bfs_level")?);
        let (stream, mut tail) = (&self.stream, LockedBuffer::new(&0, 1)?);
        // A piece gets about as many lanes as the average vertex has edges.
        let log_lanes = edges.div_ceil(vertices).next_power_of_two().ilog2().min(5);

        // SAFETY: the arguments are the kernels', and the buffers outlive the timing, which waits.
        let measured = self.time(|| unsafe {
            depths.set_32_async(UNREACHED, stream)?;
            launch!(start<<<1, 1, 0, stream>>>(offsets_at, depths_at, queue_at, len_at, SOURCE))?;
            self.read(&len, &mut tail)?;
            let (mut head, mut depth) = (0, 1_u32);
            while head < tail[0] {
                let blocks = (tail[0] - head).div_ceil(BLOCK >> log_lanes);
                launch!(level<<<blocks, BLOCK, 0, stream>>>(
                    offsets_at, depths_at, queue_at, len_at, targets_at, head, tail[0], log_lanes, depth
                ))?;
                (head, depth) = (tail[0], depth + 1);
                self.read(&len, &mut tail)?;
            }
            Ok(())
        })?;
        check_all(&depths.as_host_vec()?, expected).map(|()| measured)
    }
}
