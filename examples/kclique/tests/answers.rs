//! Counts in generated graphs, against a formula and the sequential count.

use example_graph::Graph;
use gtap_runtime::{Backend, Config, Runtime};
use kclique::KCLIQUE;
use kclique::host::{Counter, sequential, sequential_any};

fn counts_are_right(config: Config, skewed: &str) {
    let mut runtime = Runtime::new(KCLIQUE, config).unwrap();

    let grid = Counter::new(&runtime, &Graph::load("grid:10").unwrap()).unwrap();
    assert_eq!([1, 2, 3, u32::MAX].map(|k| grid.run(&mut runtime, k).unwrap()), [100, 180, 0, 0]);
    assert_eq!([1, 2, 3].map(|k| grid.any(&mut runtime, k).unwrap()), [true, true, false]);

    let graph = Graph::load(skewed).unwrap().undirected_without_loops();
    let counter = Counter::new(&runtime, &graph).unwrap();
    for k in 3..=6 {
        let expected = sequential(&graph, k);
        assert!(expected > 0);
        assert_eq!(counter.run(&mut runtime, k).unwrap(), expected, "cliques of {k}");
        assert!(counter.any(&mut runtime, k).unwrap() && sequential_any(&graph, k), "any clique of {k}");
    }
}

#[test]
fn counts_are_right_on_the_cpu() {
    counts_are_right(Config::default().backend(Backend::Cpu).workers(3), "rmat:6");
}

#[test]
fn a_search_for_any_clique_ends_early() {
    let mut runtime = Runtime::new(KCLIQUE, Config::default().backend(Backend::Cpu).workers(1)).unwrap();
    let counter = Counter::new(&runtime, &Graph::load("rmat:7").unwrap().undirected_without_loops()).unwrap();
    counter.run(&mut runtime, 5).unwrap();
    let all = runtime.stats().unwrap().tasks;
    assert!(counter.any(&mut runtime, 5).unwrap());
    let some = runtime.stats().unwrap().tasks;
    assert!(some < all / 2, "{some} tasks of {all}");
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn counts_are_right_on_the_gpu() {
    counts_are_right(Config::default().backend(Backend::Cuda), "rmat:9");
}
