//! Programs whose tiers are laid out unlike any other's here.

use gtap_kernels::{join, program, task};

const QUEUES: u32 = 16;

/// Fibonacci, with its starts and resumes scattered over so many queues that they share a few lists.
#[task(queues = QUEUES)]
pub async fn scattered(n: u32, place: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let child = |n, side| scattered(n, crate::mix(place, side)).queue(crate::mix(place, side) % QUEUES);
    let (a, b) = join(child(n - 1, 1), child(n - 2, 2)).queue(place % QUEUES).await;
    a + b
}

program!(pub SCATTERED: scattered);
program!(pub ONLY_STEPS: crate::par::add_up);
