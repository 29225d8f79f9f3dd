//! Each `par_` step alone, beside CUB or a plain kernel.

use anyhow::{Result, ensure};
use example_common::check_all;
use gtap_benches::steps::*;
use gtap_kernels::Program;
use gtap_runtime::{Buffer, Runtime};

use crate::baselines::nvcc;
use crate::bench::{Bench, Rig, input};
use crate::timing::launches;

const BINS: usize = 256;

/// The input, a copy of it that a step may change, and room for a few counts.
struct Buffers {
    input: Buffer<u32>,
    array: Buffer<u32>,
    counts: Buffer<u32>,
}

struct Step {
    name: &'static str,
    program: Program,
    /// Whether it would be quicker on the array that it leaves.
    depends_on_values: bool,
    /// Gives the root's result, if it has one.
    run: fn(&mut Runtime, &mut Buffers) -> gtap_runtime::Result<u32>,
    /// The answer, from the buffers and that result.
    answer: fn(&Buffers, u32) -> Result<Vec<u32>>,
    expected: fn(&[u32]) -> Vec<u32>,
}

const STEPS: [Step; 5] = [
    Step {
        name: "axpy",
        program: BENCH_AXPY,
        depends_on_values: false,
        run: |runtime, buffers| runtime.run(axpy(buffers.input.view(), buffers.array.view_mut())).map(|()| 0),
        answer: |buffers, _| Ok(buffers.array.to_vec()?),
        expected: |values| values.iter().map(|value| value.wrapping_mul(FACTOR + 1)).collect(),
    },
    Step {
        name: "sum",
        program: BENCH_SUM,
        depends_on_values: false,
        run: |runtime, buffers| runtime.run(sum(buffers.input.view())),
        answer: |_, sum| Ok(vec![sum]),
        expected: |values| vec![total(values)],
    },
    Step {
        name: "scan",
        program: BENCH_SCAN,
        depends_on_values: false,
        run: |runtime, buffers| runtime.run(scan(buffers.array.view_mut())).map(|()| 0),
        answer: |buffers, _| Ok(buffers.array.to_vec()?),
        expected: |values| {
            let mut sums = values.to_vec();
            (1..sums.len()).for_each(|index| sums[index] = sums[index].wrapping_add(sums[index - 1]));
            sums
        },
    },
    Step {
        name: "histogram",
        program: BENCH_HISTOGRAM,
        depends_on_values: false,
        run: |runtime, buffers| runtime.run(histogram(buffers.input.view(), buffers.counts.view_mut())).map(|()| 0),
        answer: |buffers, _| Ok(buffers.counts.to_vec()?),
        expected: |values| {
            let mut counts = vec![0; BINS];
            values.iter().for_each(|value| counts[(value >> 24) as usize] += 1);
            counts
        },
    },
    Step {
        name: "partition",
        program: BENCH_PARTITION,
        depends_on_values: true,
        run: |runtime, buffers| runtime.run(partition(buffers.array.view_mut())).map(|lows| lows as u32),
        answer: |buffers, lows| {
            let values = buffers.array.to_vec()?;
            ensure!(values.is_sorted_by_key(|value| value >> 31), "the values are not partitioned");
            ensure!(total(&values) == total(&buffers.input.to_vec()?), "some values were lost");
            Ok(vec![lows])
        },
        expected: |values| vec![values.iter().filter(|&value| value >> 31 == 0).count() as u32],
    },
];

fn total(values: &[u32]) -> u32 {
    values.iter().copied().fold(0, u32::wrapping_add)
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let scale = rig.size(26, 14);
    let values = input(move || bytemuck::cast_slice::<_, u32>(&example_keys::generate(1 << scale)).to_vec());
    let baseline = nvcc::steps(rig, 1 << scale);
    let rows = STEPS.map(|Step { name, program, depends_on_values, run, answer, expected }| {
        let (workload, ours, theirs) = (format!("par-{name}-{scale}"), values.clone(), values.clone());
        let gtap = Bench::gtap(&workload, (program, rig.settings.config()), move |runtime| {
            let (input, array, counts) = (runtime.upload(&ours)?, runtime.upload(&ours)?, runtime.zeroed(BINS)?);
            let mut buffers = Buffers { input, array, counts };
            // A launch that follows a long upload takes the host longer, and the GPU's events count that. The baselines
            // are queued behind a copy on the device, which hides it.
            let measured = launches(runtime, |runtime| {
                if depends_on_values {
                    buffers.array.copy_from(&ours)?;
                }
                Ok(run(runtime, &mut buffers).map(drop)?)
            })?;
            buffers.array.copy_from(&ours)?;
            let result = run(runtime, &mut buffers)?;
            check_all(&answer(&buffers, result)?, &expected(&ours)).map(|()| measured)
        });
        [gtap, baseline(&workload, name, Box::new(move || nvcc::checksum(&expected(&theirs))))]
    });
    rows.into_iter().flatten().map(|bench| bench.needs(&values)).collect()
}
