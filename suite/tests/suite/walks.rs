//! Walks visit each node once, wherever they are awaited, and end when they are told to.

use std::time::Duration;

use gtap_kernels::Lasting;
use gtap_runtime::{Backend, Error, Result, Runtime};
use gtap_suite::walks::*;

use crate::support::*;

tests! {
    both: a_root_walk_visits_each_node_once, nodes_of_any_size_and_any_iterator_will_do, tasks_await_walks,
        lanes_that_share_a_range_try_each_place_once,
        many_walks_are_in_flight, a_walk_detaches_tasks, a_fault_in_a_walk_ends_only_that_run, an_endless_walk_times_out;
}

pub fn sequential(span: Span, seed: u32) -> Digest {
    let (mut total, mut stack) = (Digest::default(), vec![span]);
    while let Some(span) = stack.pop() {
        total = total.plus(Digest::of(span));
        stack.extend(span.children(seed));
    }
    total
}

fn whole(len: u32) -> Span {
    Span { first: 0, len }
}

fn a_root_walk_visits_each_node_once(on: Backend) -> Result<()> {
    let (mut runtime, mut steals) = (runtime(WALKS, on)?, 0);
    for seed in 0..16 {
        let len = [1, 2, 1000, size(on, [2000, 100_000, 1_000_000])][seed as usize / 4] + seed % 4 * (seed / 8);
        let mut visits = runtime.zeroed::<u32>(len as usize)?;
        assert_eq!(runtime.run(mark(whole(len), seed, visits.atomics()))?, sequential(whole(len), seed), "{seed}");
        assert!(visits.to_vec()?.iter().all(|&visits| visits == 1), "{seed}");
        assert_eq!(stats(&runtime).tasks, 1);
        steals += stats(&runtime).steals;
    }
    assert!(steals > 0 || is_small(), "no walk was shared");
    Ok(())
}

fn nodes_of_any_size_and_any_iterator_will_do(on: Backend) -> Result<()> {
    let (mut runtime, len) = (runtime(WALKS, on)?, size(on, [1001, 50_001, 1_000_001]));
    for seed in [0, 7] {
        assert_eq!(runtime.run(carry((whole(len), load_of(whole(len))), seed))?, len);
    }
    let mut leaves = runtime.zeroed::<u32>(len as usize)?;
    runtime.run(halve(whole(len), leaves.atomics()))?;
    assert!(leaves.to_vec()?.iter().all(|&visits| visits == 1));

    let values = Vec::from_iter((0..len).map(|index| index as u16));
    let expected = values.iter().map(|&value| u64::from(value)).sum::<u64>();
    let values = runtime.upload(&values)?;
    assert_eq!(runtime.run(sum(values.view()))?, expected);
    Ok(())
}

/// What [`sieve`] leaves in its counts.
pub fn sieved(width: u32, len: u32) -> Vec<u32> {
    let mut counts = vec![0; 2 * len as usize];
    counts[len as usize] = 1;
    for place in 1..len {
        counts[place as usize] = counts[(len + (place - 1) / width) as usize];
        counts[(len + place) as usize] = counts[place as usize] * u32::from(is_kept(place));
    }
    counts
}

fn lanes_that_share_a_range_try_each_place_once(on: Backend) -> Result<()> {
    let (mut runtime, len) = (runtime(SIEVE, on)?, size(on, [2000, 100_000, 3_000_000]));
    for width in [1, 2, 3, 5, 33, 1000, len] {
        let mut counts = runtime.zeroed::<u32>(2 * len as usize)?;
        runtime.run(sieve(0, width, len, counts.atomics()))?;
        assert!(counts.to_vec()? == sieved(width, len), "width {width}");
    }
    assert!(stats(&runtime).steals > 0 || is_small(), "the root's range was not shared");
    Ok(())
}

fn tasks_await_walks(on: Backend) -> Result<()> {
    let (mut runtime, len) = (runtime(MIXED, on)?, size(on, [500, 30_000, 300_000]));
    for seed in 0..size(on, [2, 8, 24]) {
        let mut visits = runtime.zeroed::<u32>(len as usize)?;
        assert_eq!(runtime.run(mixed(whole(len), seed, visits.atomics()))?, sequential(whole(len), seed), "{seed}");
        assert!(visits.to_vec()?.iter().all(|&visits| visits == 1), "{seed}");
    }
    Ok(())
}

fn many_walks_are_in_flight(on: Backend) -> Result<()> {
    let (mut runtime, nodes) = (runtime(MIXED, on)?, size(on, [2000, 100_000, 2_000_000]));
    for count in [5, 40, nodes / 20] {
        let (len, mut visits) = (nodes / count, runtime.zeroed::<u32>(nodes as usize)?);
        let trees = (0..count).map(|index| sequential(Span { first: index * len, len }, index));
        assert_eq!(runtime.run(forest(count, len, visits.atomics()))?, trees.fold(Digest::default(), Digest::plus));
        assert!(visits.to_vec()?.iter().all(|&visits| visits == 1), "{count} trees");
    }
    Ok(())
}

fn a_walk_detaches_tasks(on: Backend) -> Result<()> {
    let (mut runtime, len) = (runtime(UNRULY, on)?, size(on, [500, 50_000, 500_000]));
    let mut visits = runtime.zeroed::<u32>(len as usize)?;
    runtime.run(delegate(whole(len), 0, Lasting::new(visits.atomics())))?;
    assert!(visits.to_vec()?.iter().all(|&visits| visits == 1));
    assert_eq!(stats(&runtime).tasks, u64::from(len) + 1);
    Ok(())
}

fn a_fault_in_a_walk_ends_only_that_run(on: Backend) -> Result<()> {
    let mut runtime = runtime(UNRULY, on)?;
    for fatal in [0, 1, 55] {
        assert!(fault_of(runtime.run(endless((0, 3), fatal))).task.ends_with("endless"), "depth {fatal}");
    }
    for len in [1000, size(on, [2000, 20_000, 200_000])] {
        assert!(fault_of(runtime.run(count_few(whole(len)))).task.ends_with("count_few"), "{len} nodes");
    }
    assert_eq!(runtime.run(count_few(whole(999)))?, 999);
    Ok(())
}

fn an_endless_walk_times_out(on: Backend) -> Result<()> {
    let mut runtime = Runtime::new(UNRULY, config(on).timeout(Duration::from_millis(100)))?;
    let result = runtime.run(endless((0, 3), u32::MAX));
    assert!(matches!(result, Err(Error::TimedOut { .. })), "{result:?}");
    Ok(())
}
