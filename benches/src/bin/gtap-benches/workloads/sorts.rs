//! The two sorts of the examples, and `par_sort`.

use example_common::check_all;
use example_keys::Chunk;
use gtap_benches::steps;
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
        let random = example_keys::host::generate(10_usize.pow(exponent));
        let mut sorted = random.clone();
        bytemuck::cast_slice_mut::<_, i32>(&mut sorted).par_sort_unstable();
        Self { random, sorted }
    }
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let (large, medium) = rig.size((8, 7), (4, 3));
    let [many, fewer] = [large, medium].map(|exponent| input(move || Keys::new(exponent)));
    let cilksort = |exponent: u32, keys| {
        let sort: Sort = |runtime, keys, spare| runtime.run(cilksort::sort(keys.view_mut(), spare.view_mut()));
        row(&format!("cilksort-1e{exponent}"), (cilksort::CILKSORT, rig.settings.config()), sort, keys)
    };
    let mergesort: Sort = |runtime, keys, spare| runtime.run(mergesort::sort(keys.cells(), spare.cells()));
    let step: Sort = |runtime, keys, _| runtime.run(steps::sort(keys.view_mut().cast()));
    let name = format!("mergesort-1e{large}");
    let mut rows = vec![
        cilksort(large, &many),
        cilksort(medium, &fewer),
        row(&name, (mergesort::MERGESORT, rig.settings.apply(mergesort::config())), mergesort, &many),
        row(&format!("par-sort-1e{large}"), (steps::BENCH_SORT, rig.settings.config()), step, &many),
    ];
    let keys = many.clone();
    let cub = nvcc::sorts(rig, &name, 10_usize.pow(large), move || nvcc::checksum(bytemuck::cast_slice(&keys.sorted)));
    rows.extend(cub.map(|bench| bench.needs(&many)));
    rows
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
