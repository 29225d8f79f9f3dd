//! The host's side of PageRank with a kernel for each iteration.

use anyhow::{Result, bail};
use example_graph::Graph;
use gtap_benches::shapes::BLOCK;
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
        let (reversed, vertices) = (graph.transposed(), f64::from(graph.vertices()));
        let (order, plans) = bins(&reversed);
        let inputs = [&plans, &order, &reversed.offsets, &reversed.targets, &pagerank::host::degrees(graph)];
        let inputs = Result::<Vec<_>, _>::from_iter(inputs.map(|words| DeviceBuffer::from_slice(words)))?;
        let [plans_at, order_at, offsets, sources, degrees] =
            std::array::from_fn(|index| inputs[index].as_device_ptr());
        let floats = |count: usize| DeviceBuffer::from_slice(&vec![0.0_f64; count]);
        let (ranks, shares) = (floats(order.len())?, [floats(order.len())?, floats(order.len())?]);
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
                launch!(kernel<<<plans.len() as u32 / 3, BLOCK, 0, stream>>>(
                    plans_at, order_at, offsets, sources, degrees, ranks.as_device_ptr(), old, new,
                    own.as_device_ptr(), base, damping
                ))?;
                self.read(&own, &mut read)?;
                if step > 0 && read[0] < TOLERANCE {
                    return Ok(());
                }
                (base, damping) = ((1.0 - DAMPING + DAMPING * read[1]) / vertices, DAMPING);
            }
            bail!("the ranks did not settle in {MOST_STEPS} steps")
        })?;
        check_ranks(&ranks.as_host_vec()?, expected).map(|()| measured)
    }
}

/// The vertices, those that get the most lanes first, and the kernel's three words for each block.
fn bins(reversed: &Graph) -> (Vec<u32>, Vec<u32>) {
    let log_lanes = |&vertex: &u32| match reversed.neighbours(vertex).len() {
        0..=8 => 0,
        9..=32 => 2,
        33..=128 => 3,
        129..=2048 => 5,
        _ => BLOCK.ilog2(),
    };
    let mut order = Vec::from_iter(0..reversed.vertices());
    order.sort_by_key(|vertex| std::cmp::Reverse(log_lanes(vertex)));
    let (mut plans, mut first) = (Vec::new(), 0);
    for bin in order.chunk_by(|a, b| log_lanes(a) == log_lanes(b)) {
        for block in bin.chunks((BLOCK >> log_lanes(&bin[0])) as usize) {
            plans.extend([first, block.len() as u32, log_lanes(&bin[0])]);
            first += block.len() as u32;
        }
    }
    (order, plans)
}
