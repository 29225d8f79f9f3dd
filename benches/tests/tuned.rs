//! The tuned forms, on the inputs that the suite's rows do not reach.

use example_common::check_all;
use example_graph::Graph;
use example_keys::{awkward, reference};
use gtap_benches::tuned::cilksort::{self, BENCH_CILKSORT};
use gtap_benches::tuned::keys::{Chunk, chunks};
use gtap_benches::tuned::mergesort::{self, BENCH_MERGESORT};
use gtap_benches::tuned::pagerank::BENCH_PAGERANK;
use gtap_benches::tuned::pagerank::host::{self, Ranker};
use gtap_runtime::{Backend, Buffer, Config, Result, Runtime};
use pagerank::host::{agree, sequential};

type Sort = fn(&mut Runtime, &mut Buffer<Chunk>, &mut Buffer<Chunk>) -> Result<()>;

const CILKSORT: Sort = |runtime, keys, spare| runtime.run(cilksort::sort(keys.view_mut(), spare.view_mut()));
const MERGESORT: Sort = |runtime, keys, spare| runtime.run(mergesort::sort(keys.cells(), spare.cells()));

fn cpu(config: Config) -> Config {
    config.backend(Backend::Cpu).workers(3)
}

fn assert_sorts(mut runtime: Runtime, sort: Sort, counts: &[usize]) {
    for input in counts.iter().copied().flat_map(awkward) {
        let mut keys = runtime.upload(&chunks(&input)).unwrap();
        let mut spare = runtime.zeroed(keys.len()).unwrap();
        sort(&mut runtime, &mut keys, &mut spare).unwrap();
        check_all(&keys.to_vec().unwrap(), &chunks(&reference(input))).unwrap();
    }
}

fn assert_ranks(config: Config, source: &str) {
    let (mut runtime, graph) = (Runtime::new(BENCH_PAGERANK, config).unwrap(), Graph::load(source).unwrap());
    let mut ranker = Ranker::new(&runtime, &graph).unwrap();
    let mut rank = || (ranker.run(&mut runtime).unwrap(), ranker.ranks().unwrap());
    let ((iterations, ranks), (expected, expected_iterations)) = (rank(), sequential(&graph));
    assert_eq!(iterations, expected_iterations);
    assert!(agree(&ranks, &expected));
    assert!(rank().1 == ranks, "a second run gave other bits");
}

#[test]
fn cilksort_sorts_around_each_threshold() {
    let runtime = Runtime::new(BENCH_CILKSORT, cpu(Config::default())).unwrap();
    assert_sorts(runtime, CILKSORT, &[0, 1, 9, 56, 64, 248, 256, 1_000, 20_011]);
}

#[test]
fn mergesort_sorts_part_of_a_tile_and_many_tiles() {
    let runtime = Runtime::new(BENCH_MERGESORT, cpu(mergesort::config())).unwrap();
    assert_sorts(runtime, MERGESORT, &[0, 1, 41, 5_120, 5_121, 25_013]);
}

#[test]
fn pagerank_is_right_with_one_round_a_task_and_with_several() {
    assert_ranks(cpu(host::config()), "rmat:8");
    assert_ranks(cpu(host::config()).block_size(96), "rmat:10");
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn the_tuned_forms_are_right_on_the_gpu() {
    let open = |program, config: Config| Runtime::new(program, config.backend(Backend::Cuda)).unwrap();
    assert_sorts(open(BENCH_CILKSORT, Config::default()), CILKSORT, &[1_000_003]);
    assert_sorts(open(BENCH_MERGESORT, mergesort::config()), MERGESORT, &[1_000_003]);
    assert_ranks(host::config().backend(Backend::Cuda), "rmat:16");
}
