//! The host's side of PageRank with a kernel for each iteration.

use anyhow::{Result, bail};
use gtap_benches::shapes::BLOCK;
use gtap_benches::tuned::pagerank::host::{Layout, in_graph_order};
use gtap_runtime::cust::memory::LockedBuffer;
use gtap_runtime::cust::prelude::*;
use pagerank::{DAMPING, TOLERANCE};

use super::Gpu;
use crate::results::Measured;
use crate::workloads::graphs::{Solved, check_ranks};

/// The change starts at 2 or less and shrinks by the damping, so it is under the tolerance by then.
const MOST_STEPS: usize = 160;

impl Gpu {
    pub fn pagerank(&self, Solved { graph, expected }: &Solved<f64>) -> Result<Measured> {
        let Layout { numbers, rounds, sources, degrees } = Layout::new(graph, BLOCK);
        let (vertices, blocks) = (f64::from(graph.vertices()), rounds.len() as u32);
        let upload = DeviceBuffer::<u32>::from_slice;
        let (rounds, sources, degrees) = (upload(bytemuck::cast_slice(&rounds))?, upload(&sources)?, upload(&degrees)?);
        let floats = |count: usize| DeviceBuffer::from_slice(&vec![0.0_f64; count]);
        let (ranks, shares) = (floats(numbers.len())?, [floats(numbers.len() + 1)?, floats(numbers.len() + 1)?]);
        let (mut totals, mut read) = (floats(2 * MOST_STEPS)?, LockedBuffer::new(&0.0, 2)?);
        let (kernel, stream) = (self.module.get_function("flat_pagerank")?, &self.stream);

        // SAFETY: the arguments are the kernel's, and the buffers outlive the timing, which waits.
        let measured = self.time(|| unsafe {
            totals.set_8_async(0, stream)?;
            // With no damping, the first step makes the ranks equal.
            let (mut base, mut damping) = (1.0 / vertices, 0.0_f64);
            for step in 0..MOST_STEPS {
                let own = totals.index(2 * step..2 * step + 2);
                let (old, new) = (shares[step % 2].as_device_ptr(), shares[1 - step % 2].as_device_ptr());
                launch!(kernel<<<blocks, BLOCK, 0, stream>>>(
                    rounds.as_device_ptr(), sources.as_device_ptr(), graph.vertices(), degrees.as_device_ptr(),
                    ranks.as_device_ptr(), old, new, own.as_device_ptr(), base, damping
                ))?;
                self.read(&own, &mut read)?;
                if step > 0 && read[0] < TOLERANCE {
                    return Ok(());
                }
                (base, damping) = ((1.0 - DAMPING + DAMPING * read[1]) / vertices, DAMPING);
            }
            bail!("the ranks did not settle in {MOST_STEPS} steps")
        })?;
        check_ranks(&in_graph_order(&ranks.as_host_vec()?, &numbers), expected).map(|()| measured)
    }
}
