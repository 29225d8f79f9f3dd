//! Rankings of generated graphs, against a symmetry and the sequential version.

use example_graph::Graph;
use gtap_runtime::{Backend, Config, Runtime};
use pagerank::PAGERANK;
use pagerank::host::{Ranker, agree, sequential, top};

fn ranks_are_right(config: Config, skewed: &str) {
    let mut runtime = Runtime::new(PAGERANK, config).unwrap();
    let mut rank = |graph: &Graph| {
        let mut ranker = Ranker::new(&runtime, graph).unwrap();
        let iterations = ranker.run(&mut runtime).unwrap();
        assert_eq!(ranker.run(&mut runtime).unwrap(), iterations, "the first run left something behind");
        (iterations, ranker.ranks().unwrap())
    };

    let (iterations, ring) = rank(&Graph::load("grid:2").unwrap());
    assert!(iterations == 1 && agree(&ring, &[0.25; 4]), "{ring:?} after {iterations}");

    let graph = Graph::load(skewed).unwrap();
    let ((iterations, ranks), (expected, expected_iterations)) = (rank(&graph), sequential(&graph));
    assert_eq!(iterations, expected_iterations);
    assert!(agree(&ranks, &expected));
    assert!((ranks.iter().sum::<f64>() - 1.0).abs() < 1e-9, "dangling rank was lost");
    assert_eq!(top(&ranks).unwrap().0, 0);
    assert!(rank(&graph).1 == ranks, "a second run gave other bits");
}

#[test]
fn ranks_are_right_on_the_cpu() {
    ranks_are_right(Config::default().backend(Backend::Cpu).workers(3), "rmat:10");
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn ranks_are_right_on_the_gpu() {
    ranks_are_right(Config::default().backend(Backend::Cuda), "rmat:16");
}
