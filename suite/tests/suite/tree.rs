//! Random task trees against a sequential walk.

use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::tree::{Nodes, Step, Steps, Tree, concatenate, merge, narrow, widen};
use gtap_suite::{Random, mix};

use crate::support::*;

tests!(both: random_trees_match_a_sequential_walk);

pub fn sequential_node(seed: u32, nodes: Nodes) -> u32 {
    let result = |(step, nodes): (Step, Nodes)| {
        let parts = |count| (0..count).map(move |index| sequential_node(seed, nodes.part(index, count)));
        match step {
            Step::Call => sequential_node(seed, nodes),
            Step::Halve => narrow(sequential_halve(seed, nodes)),
            Step::JoinFour => parts(4).fold(0, mix),
            Step::Group(count) => parts(count).fold(0, mix),
            Step::Reduce(count) => parts(count).map(|value| (value, 31)).fold((0, 1), concatenate).0,
            Step::Detach => 1,
        }
    };
    Steps::new(seed, nodes).map(result).fold(nodes.first, mix)
}

fn sequential_halve(seed: u32, nodes: Nodes) -> [u64; 3] {
    if nodes.len < 4 {
        return widen(sequential_node(seed, nodes));
    }
    merge(sequential_halve(seed, nodes.part(0, 2)), sequential_halve(seed, nodes.part(1, 2)))
}

/// Each runtime has its own workers and tier, and runs several trees.
fn random_trees_match_a_sequential_walk(on: Backend) -> Result<()> {
    in_each_mode!(tree, {
        let most_nodes = size(on, if IS_BLOCK_MODE { [20, 300, 20_000] } else { [500, 5_000, 200_000] });
        let (most_workers, mut steals, mut overflows) = (runtime(PROGRAM, on)?.geometry().workers, 0, 0);
        for round in 0..size(on, [2, 8, 8]) {
            let mut random = Random(round);
            let mut config = config(on);
            if round % 4 > 0 {
                config = config.workers(1 + random.below((2 * most_workers).min(32)));
            }
            if round % 2 > 0 {
                config = config.tier(0, 0, 0);
            }
            let mut runtime = Runtime::new(PROGRAM, config)?;
            for seed in (0..4).map(|tree| 4 * round + tree) {
                let nodes = Nodes { first: 0, len: 1 + (random.below(most_nodes) >> random.below(4)) };
                let mut visits = runtime.zeroed(nodes.len as usize)?;
                let tree = runtime.share(Tree { seed, visits: visits.atomics() })?;
                assert_eq!(runtime.run(node(tree.shared(), nodes))?, sequential_node(seed, nodes), "seed {seed}");
                assert!(visits.to_vec()?.iter().all(|&count| count == 1), "seed {seed}: a node did not run once");
                (steals, overflows) = (steals + stats(&runtime).steals, overflows + stats(&runtime).overflows);
            }
        }
        assert!(is_small() || steals > 0 && overflows > 0);
    });
    Ok(())
}
