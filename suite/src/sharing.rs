//! Programs whose tiers are laid out unlike any other's here.

use gtap_kernels::{Atomics, Lasting, Warp, detach, join, program, task};

use crate::tree::Nodes;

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

/// Counts a visit to each of `nodes`: to the first on a warp, and to the others in up to 50 detached parts.
#[task]
pub async fn bulky(nodes: Nodes, ballast: [u32; 24], visits: Lasting<Atomics<'_, u32>>) {
    let rest = Nodes { first: nodes.first + 1, len: nodes.len - 1 };
    let parts = rest.len.min(50);
    (0..parts).for_each(|part| detach(bulky(rest.part(part, parts), ballast, visits)));
    count_visit(nodes.first, ballast[nodes.first as usize % 24], visits).await;
}

#[task(warp)]
async fn count_visit(warp: Warp, node: u32, amount: u32, visits: Lasting<Atomics<'_, u32>>) {
    if warp.thread() == 0 {
        visits.at(node as usize).fetch_add(amount);
    }
}

program!(pub SCATTERED: scattered);
program!(pub NARROW: bulky, count_visit);
program!(pub ONLY_STEPS: crate::par::add_up);
