//! The benchmarks' own tasks, which stress one thing each or tune an example, and the kernels that use no scheduler.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]

#[cfg(not(target_os = "cuda"))]
extern crate std;

#[cfg(target_os = "cuda")]
mod flat;
pub mod groups;
pub mod knapsack;
pub mod shapes;
pub mod spread;
pub mod steps;
pub mod tuned;

use gtap_kernels::__private::now_ns;
use gtap_kernels::{ElementMut, ViewMut, for_each, join, program, task};

/// A binary tree whose leaves each spin for `nanoseconds`. Gives the number of leaves.
#[task]
pub async fn spin_tree(depth: u32, nanoseconds: u32) -> u32 {
    if depth == 0 {
        let end = now_ns() + u64::from(nanoseconds);
        while now_ns() < end {}
        return 1;
    }
    let (a, b) = join(spin_tree(depth - 1, nanoseconds), spin_tree(depth - 1, nanoseconds)).await;
    a + b
}

/// Fibonacci with 256 bytes live across the wait. The answer is wrong if any of them is lost.
#[task]
pub async fn heavy_fib(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let ballast: [u32; 64] = core::array::from_fn(|index| n + index as u32);
    let (a, b) = join(heavy_fib(n - 1), heavy_fib(n - 2)).await;
    a + b + (0..64).filter(|&index| ballast[index] != n + index as u32).count() as u64
}

/// Adds one to every counter, in each of `rounds` parallel loops.
#[task]
pub async fn count_rounds(mut counters: ViewMut<'_, u32>, rounds: u32) {
    for _ in 0..rounds {
        for_each(counters.reborrow(), increment()).await;
    }
}

#[task(each)]
async fn increment(mut counter: ElementMut<'_, u32>) {
    *counter += 1;
}

program!(
    /// Long leaves.
    pub BENCH_SPIN: spin_tree
);
program!(
    /// Large frames.
    pub BENCH_HEAVY_FIB: heavy_fib
);
program!(
    /// Wide loops of trivial items.
    pub BENCH_LOOPS: count_rounds, increment
);
