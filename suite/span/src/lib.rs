//! Programs whose work and span are known. Each is told how many units of time its segments take.

#![no_std]
#![allow(missing_docs)]

use gtap_kernels::__private::now_ns;
use gtap_kernels::{Group, detach, for_each, join, program, task, walk};

/// Long beside the scheduler's own steps.
pub const UNIT_NS: u64 = 20_000;

fn spend(units: u32) {
    let start = now_ns();
    while now_ns() - start < u64::from(units) * UNIT_NS {}
}

/// Declares the same tasks for one mode.
macro_rules! tasks {
    ($($mode:ident)?) => {
        /// A unit in every segment.
        #[task($($mode)?)]
        pub async fn fib(n: u32) {
            spend(1);
            if n >= 2 {
                join(fib(n - 1), fib(n - 2)).await;
                spend(1);
            }
        }

        /// `count` items of one unit between two serial steps.
        #[task($($mode)?)]
        pub async fn phases(before: u32, count: u32, after: u32) {
            spend(before);
            for_each(0..count, item()).await;
            spend(after);
        }

        #[task(each $(, $mode)?)]
        pub async fn item(_index: u32) {
            spend(1);
        }
    };
}

pub mod thread {
    use super::*;

    tasks!();

    /// A unit on the way down, and two on the way up.
    #[task]
    pub async fn chain(depth: u32) {
        spend(1);
        if depth > 0 {
            chain(depth - 1).await;
        }
        spend(2);
    }

    /// The line of the wait in [`chain`].
    pub const CHAIN_LINE: u32 = line!() - 6;

    /// Chains of each depth below `count`, at once.
    #[task]
    pub async fn chains(count: u32) {
        let mut group = Group::new();
        (0..count).for_each(|depth| group.spawn(chain(depth)));
        group.taskwait().await;
    }

    /// A binary tree of tasks that nobody waits for. Each spends its unit after it has spawned.
    #[task]
    pub async fn scatter(depth: u32) {
        if depth > 0 {
            detach(scatter(depth - 1));
            detach(scatter(depth - 1));
        }
        spend(1);
    }

    /// A unit a node, in a full tree with `width` children a node. The leaves detach a task if `scatters`.
    #[walk]
    pub fn tree(depth: u32, _nodes: &mut u64, width: u32, scatters: bool) -> impl Iterator<Item = u32> {
        spend(1);
        if scatters && depth == 0 {
            detach(scatter(9));
        }
        (0..if depth > 0 { width } else { 0 }).map(move |_| depth - 1)
    }

    /// A walk down a chain, between two serial steps.
    #[task]
    pub async fn around_a_walk(units: u32, depth: u32) {
        spend(units);
        tree(depth, 1, false).await;
        spend(units);
    }

    /// As [`tree`], with no total, so that it can be detached.
    #[walk]
    pub fn descend(depth: u32, width: u32) -> impl Iterator<Item = u32> {
        spend(1);
        (0..if depth > 0 { width } else { 0 }).map(move |_| depth - 1)
    }

    #[task]
    pub async fn before_a_walk(units: u32, depth: u32, width: u32) {
        detach(descend(depth, width));
        spend(units);
    }

    program!(pub FIB: fib);
    program!(pub PROGRAM: phases, item, chain, chains, scatter);
    program!(pub WALKS: around_a_walk, before_a_walk, tree, descend, scatter);
}

pub mod warp {
    use gtap_kernels::{Parallel, Warp};

    use super::*;

    tasks!(warp);

    /// The last lane detaches a task, once all have spent their units.
    #[task(warp)]
    pub async fn before_fib(warp: Warp, units: u32, n: u32) {
        spend(units);
        if warp.thread() == 31 {
            detach(fib(n));
        }
    }

    /// A `par_` step with a unit for each lane of one warp, between two serial steps.
    #[task]
    pub async fn around_a_step(units: u32) {
        spend(units);
        (0..32).par_for_each(|_: u32| spend(units)).await;
        spend(units);
    }

    program!(pub PROGRAM: fib, phases, item, before_fib, around_a_step);
}

pub mod block {
    use super::*;

    tasks!(block);

    program!(pub PROGRAM: fib, phases, item);
}
