//! Warp tasks, alone and among thread tasks.

use gtap_kernels::Lasting;
use gtap_runtime::{Backend, FaultKind, Result, Runtime};
use gtap_suite::Random;
use gtap_suite::collectives::Dissent;
use gtap_suite::collectives::warp::*;
use gtap_suite::tree::{Nodes, Tree};
use gtap_suite::warps::*;

use crate::collectives::expected_row;
use crate::faults::DISSENTS;
use crate::memory::{random_numbers, sorted};
use crate::support::*;
use crate::tree::sequential_node;

tests! {
    both: a_warp_has_the_collectives_of_a_block, every_lane_spawns_and_keeps_its_locals, lanes_that_disagree_fault,
        lanes_update_the_scratch_atomically, mixed_trees_match_a_sequential_walk;
}

fn a_warp_has_the_collectives_of_a_block(on: Backend) -> Result<()> {
    let mut runtime = runtime(WARP_COLLECTIVES, on)?;
    let mut out = runtime.zeroed(32)?;
    assert_eq!(runtime.run(collectives(out.cells()))?, 32);
    assert_eq!(out.to_vec()?, Vec::from_iter((0..32).map(|lane| expected_row(lane, 32))));
    assert_eq!(runtime.run(two_sections(size(on, [2, 5, 1000])))?, 0);
    Ok(())
}

fn every_lane_spawns_and_keeps_its_locals(on: Backend) -> Result<()> {
    let mut runtime = runtime(WARP_COLLECTIVES, on)?;
    let mut counts = runtime.zeroed(32)?;
    assert_eq!(runtime.run(spawn_from_all(Lasting::new(counts.atomics())))?, 32);
    assert_eq!(counts.to_vec()?, [11; 32]);
    assert!(stats(&runtime).steals > 0);
    Ok(())
}

fn lanes_that_disagree_fault(on: Backend) -> Result<()> {
    let mut runtime = runtime(WARP_COLLECTIVES, on)?;
    for (dissenter, dissent) in [0, 1, 31].into_iter().flat_map(|lane| DISSENTS.map(|dissent| (lane, dissent))) {
        let fault = fault_of(runtime.run(disagree(dissenter, dissent)));
        let disagrees = matches!(fault.kind, FaultKind::Disagreement { .. });
        assert_eq!(disagrees, dissent != Dissent::Panic, "{dissenter}, {dissent:?}: {fault}");
        assert_eq!(runtime.run(disagree(dissenter, Dissent::None))?, 4);
    }
    Ok(())
}

fn lanes_update_the_scratch_atomically(on: Backend) -> Result<()> {
    let (mut runtime, values) = (runtime(SCRATCH_ATOMICS, on)?, random_numbers(32));
    let (buffer, mut tickets) = (runtime.upload(&values)?, runtime.zeroed(33)?);
    let all = |combine: fn(u32, u32) -> u32| values.iter().copied().reduce(combine).unwrap();
    let expected = [
        all(u32::wrapping_add),
        all(u32::min),
        all(u32::max),
        all(|a, b| a & b) | 0xff00,
        all(|a, b| a | b) & 0xff00_00ff,
    ];
    assert_eq!(runtime.run(update_scratch(buffer.view(), tickets.cells()))?, expected);
    assert!(sorted(tickets.to_vec()?).into_iter().eq(0..33));
    Ok(())
}

fn mixed_trees_match_a_sequential_walk(on: Backend) -> Result<()> {
    let (mut steals, mut overflows) = (0, 0);
    for (config, seeds) in [(config(on), 0..6), (config(on).workers(5).tier(0, 0, 0), 6..12)] {
        let mut runtime = Runtime::new(MIXED_TREE, config)?;
        for seed in seeds {
            let nodes = Nodes { first: 0, len: 1 + Random(seed).below(size(on, [40, 1000, 50_000])) };
            let mut visits = runtime.zeroed(nodes.len as usize)?;
            let tree = runtime.share(Tree { seed, visits: visits.atomics() })?;
            let result = match seed % 2 {
                0 => runtime.run(by_lane::node(tree.shared(), nodes))?,
                _ => runtime.run(by_warp::node(tree.shared(), nodes))?,
            };
            assert_eq!(result, sequential_node(seed, nodes), "seed {seed}");
            assert!(visits.to_vec()?.iter().all(|&count| count == 1), "seed {seed}: a node did not run once");
            (steals, overflows) = (steals + stats(&runtime).steals, overflows + stats(&runtime).overflows);
        }
    }
    assert!(is_small() || steals > 0 && overflows > 0);
    Ok(())
}
