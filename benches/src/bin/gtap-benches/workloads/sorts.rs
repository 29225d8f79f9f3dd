//! The two sorts, each tuned and as its example has it.

use example_common::check_all;
use gtap_benches::tuned;
use gtap_benches::tuned::keys::{Chunk, chunks};
use gtap_kernels::Program;
use gtap_runtime::{Buffer, Config, Runtime};
use rayon::slice::ParallelSliceMut;

use crate::baselines::nvcc;
use crate::bench::{Bench, Input, Rig, input};
use crate::timing::launches;

/// Sorts the first buffer, and may overwrite the second.
type Sort = fn(&mut Runtime, &mut Buffer<Chunk>, &mut Buffer<Chunk>) -> gtap_runtime::Result<()>;

struct Keys {
    random: Vec<Chunk>,
    sorted: Vec<Chunk>,
}

impl Keys {
    /// Ten to the power `exponent` of them.
    fn new(exponent: u32) -> Self {
        let random = chunks(&example_keys::generate(10_usize.pow(exponent)));
        let mut sorted = random.clone();
        bytemuck::cast_slice_mut::<_, i32>(&mut sorted).par_sort_unstable();
        Self { random, sorted }
    }
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let (large, medium) = rig.size((8, 7), (4, 3));
    let [many, fewer] = [large, medium].map(|exponent| input(move || Keys::new(exponent)));
    let name = format!("mergesort-1e{large}");
    let mut rows = Vec::from_iter(cilksorts(rig, large, &many).into_iter().chain(cilksorts(rig, medium, &fewer)));
    let by_blocks: Sort = |runtime, keys, spare| runtime.run(tuned::mergesort::sort(keys.cells(), spare.cells()));
    let config = rig.settings.apply(tuned::mergesort::config());
    rows.push(row(&name, (tuned::mergesort::BENCH_MERGESORT, config), by_blocks, &many));
    // The example is `par_sort` and no more.
    let plain: Sort = |runtime, keys, _| runtime.run(mergesort::sort(keys.view_mut().cast()));
    rows.push(row(&format!("{name}-plain"), (mergesort::MERGESORT, rig.settings.config()), plain, &many));
    let keys = many.clone();
    let cub = nvcc::sorts(rig, &name, 10_usize.pow(large), move || nvcc::checksum(bytemuck::cast_slice(&keys.sorted)));
    rows.extend(cub.map(|bench| bench.needs(&many)));
    rows
}

fn cilksorts(rig: &Rig, exponent: u32, keys: &Input<Keys>) -> [Bench; 2] {
    let by_chunks: Sort = |runtime, keys, spare| runtime.run(tuned::cilksort::sort(keys.view_mut(), spare.view_mut()));
    let plain: Sort =
        |runtime, keys, spare| runtime.run(cilksort::sort(keys.view_mut().cast(), spare.view_mut().cast()));
    let name = format!("cilksort-1e{exponent}");
    [
        row(&name, (tuned::cilksort::BENCH_CILKSORT, rig.settings.config()), by_chunks, keys),
        row(&format!("{name}-plain"), (cilksort::CILKSORT, rig.settings.config()), plain, keys),
    ]
}

fn row(workload: &str, program: (Program, Config), sort: Sort, input: &Input<Keys>) -> Bench {
    let host = input.clone();
    let bench = Bench::gtap(workload, program, move |runtime| {
        let (mut keys, mut spare) = (runtime.zeroed(host.random.len())?, runtime.zeroed(host.random.len())?);
        let measured = launches(runtime, |runtime| {
            keys.copy_from(&host.random)?;
            Ok(sort(runtime, &mut keys, &mut spare)?)
        })?;
        check_all(&keys.to_vec()?, &host.sorted).map(|()| measured)
    });
    bench.needs(input)
}
