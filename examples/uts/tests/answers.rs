//! Unbalanced Tree Search against a loop, and against the benchmark's own figures.

use gtap_runtime::{Backend, Config, Runtime};
use uts::{Node, Tree, UTS, UTS_WALK, count, reference, search};

#[test]
fn the_root_of_t1_is_the_benchmarks() {
    let root = Node::root(Tree::T1);
    assert_eq!(root.state, [0xc698_8ab7, 0x0cc9_559a, 0xe4d6_cba2, 0x54e2_9a84, 0x5a85_f86b]);
    assert_eq!(root.children(), 5);
}

#[test]
fn small_trees_match_a_loop() {
    let mut runtime = Runtime::new(UTS, Config::default().backend(Backend::Cpu).workers(3)).unwrap();
    for tree in [Tree::SmallGeometric, Tree::SmallBinomial] {
        let counts = runtime.run(search(tree)).unwrap();
        assert_eq!(counts, reference(tree));
        assert!(counts.nodes > 10_000, "{counts:?}");
    }
}

#[test]
fn walks_of_small_trees_match_a_loop() {
    let mut runtime = Runtime::new(UTS_WALK, Config::default().backend(Backend::Cpu).workers(3)).unwrap();
    for tree in [Tree::SmallGeometric, Tree::SmallBinomial] {
        assert_eq!(runtime.run(count(Node::root(tree))).unwrap(), reference(tree), "{tree:?}");
    }
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_counts_the_sample_trees() {
    let mut runtime = Runtime::new(UTS, Config::default().backend(Backend::Cuda)).unwrap();
    for tree in [Tree::T1, Tree::T1L, Tree::T1XL, Tree::T3, Tree::T3L] {
        let counts = runtime.run(search(tree)).unwrap();
        assert_eq!(Some([counts.nodes, counts.leaves, counts.depth]), tree.published(), "{tree:?}");
    }
    assert_eq!(runtime.run(search(Tree::T1)).unwrap(), reference(Tree::T1));
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_walks_the_sample_trees() {
    let mut runtime = Runtime::new(UTS_WALK, Config::default().backend(Backend::Cuda)).unwrap();
    for tree in [Tree::T1, Tree::T1L, Tree::T1XL, Tree::T3, Tree::T3L] {
        let counts = runtime.run(count(Node::root(tree))).unwrap();
        assert_eq!(Some([counts.nodes, counts.leaves, counts.depth]), tree.published(), "{tree:?}");
    }
    assert_eq!(runtime.run(count(Node::root(Tree::T1))).unwrap(), reference(Tree::T1));
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_is_shared_by_two_ranks() {
    let rank = |team| {
        let mut runtime = Runtime::in_team(UTS_WALK, Config::default().backend(Backend::Cuda), team).unwrap();
        for tree in [Tree::T3, Tree::T1XL] {
            let counts = runtime.run(count(Node::root(tree))).unwrap();
            assert_eq!(Some([counts.nodes, counts.leaves, counts.depth]), tree.published(), "{tree:?}");
        }
        assert!(runtime.stats().unwrap().batches > 0, "a rank had no part in the walk");
    };
    std::thread::scope(|scope| {
        gtap_runtime::Team::of_threads(2).into_iter().for_each(|team| _ = scope.spawn(move || rank(team)))
    });
}
