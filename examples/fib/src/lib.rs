//! Fibonacci numbers by plain recursion: almost no work, so it measures the scheduler.

#![no_std]
#![forbid(unsafe_code)]

use gtap_kernels::{join, program, task};

/// Two children and a wait for every `n` from 2 up.
#[task]
pub async fn fib(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) = join(fib(n - 1), fib(n - 2)).await;
    a + b
}

/// As [`fib`], but under `cutoff` it recurses inside one task.
///
/// With three `queues`, a batch holds only tasks that will spawn, or only serial ones of one size;
/// lanes then stay in step. With one, all kinds mix.
#[task(queues = 3)]
pub async fn fib_with_cutoff(n: u8, cutoff: u8, queues: u8) -> u64 {
    if n < cutoff.max(2) {
        return serial(n.into());
    }
    let child = |n: u8| fib_with_cutoff(n, cutoff, queues).queue(cutoff.saturating_sub(n).min(queues - 1).into());
    let (a, b) = join(child(n - 1), child(n - 2)).await;
    a + b
}

/// As [`fib_with_cutoff`], with a whole block for each task.
#[task(block)]
pub async fn fib_by_blocks(n: u32, cutoff: u32) -> u64 {
    if n < cutoff.max(2) {
        return serial(n);
    }
    let (a, b) = join(fib_by_blocks(n - 1, cutoff), fib_by_blocks(n - 2, cutoff)).await;
    a + b
}

/// The same recursion, with no tasks.
#[inline(always)]
pub fn serial(n: u32) -> u64 {
    // A call is costly on a GPU, so the caller tests for the base case.
    #[inline(never)]
    fn recurse(n: u32) -> u64 {
        serial(n - 1) + serial(n - 2)
    }
    if n < 2 { n.into() } else { recurse(n) }
}

/// The same number by a loop, to check the tasks against.
pub fn reference(n: u32) -> u64 {
    (0..n).fold((1, 0), |(previous, current), _| (current, previous + current)).1
}

program!(
    /// Plain Fibonacci.
    pub FIB: fib
);
program!(
    /// Fibonacci with a cutoff and queues.
    pub FIB_WITH_CUTOFF: fib_with_cutoff
);
program!(
    /// Fibonacci in block mode.
    pub FIB_BY_BLOCKS: fib_by_blocks
);
