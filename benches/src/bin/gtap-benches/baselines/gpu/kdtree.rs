//! The host's side of the flat kernel for the kd-tree's queries.

use anyhow::Result;
use example_common::check_all;
use gtap_benches::shapes::BLOCK;
use gtap_runtime::cust::prelude::*;

use super::Gpu;
use crate::results::Measured;
use crate::workloads::kd_trees::Built;

impl Gpu {
    pub fn nearest(&self, tree: &Built) -> Result<Measured> {
        let points = DeviceBuffer::<u32>::from_slice(bytemuck::cast_slice(&tree.points))?;
        let nodes = DeviceBuffer::<u32>::from_slice(bytemuck::cast_slice(&tree.nodes))?;
        let (count, distances) = (tree.points.len(), DeviceBuffer::from_slice(&vec![0.0_f32; tree.points.len()])?);
        let neighbours = DeviceBuffer::from_slice(&vec![0_i32; count])?;
        let (kernel, stream) = (self.module.get_function("flat_nearest")?, &self.stream);
        // SAFETY: the arguments are the kernel's, and the buffers outlive the timing, which waits.
        let measured = self.time(|| unsafe {
            let (points, nodes, blocks) =
                (points.as_device_ptr(), nodes.as_device_ptr(), (count as u32).div_ceil(BLOCK));
            let (distances, neighbours) = (distances.as_device_ptr(), neighbours.as_device_ptr());
            Ok(launch!(kernel<<<blocks, BLOCK, 0, stream>>>(points, nodes, count, distances, neighbours))?)
        })?;
        check_all(&distances.as_host_vec()?, &tree.distances).map(|()| measured)
    }
}
