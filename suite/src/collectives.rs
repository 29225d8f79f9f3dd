//! What only block tasks and warp tasks have: barriers, collectives, shared scratch and spawns from any thread.

use gtap_kernels::{Atomics, Block, Cells, Data, Group, Lasting, detach, for_each, join, program, task};

use crate::mix;
use crate::tree::concatenate;

/// Words that [`collectives`] writes for each thread.
pub const COLUMNS: usize = 7;
/// The bytes of scratch that these tasks need for each thread.
pub const SCRATCH_BYTES: usize = 12;

/// What thread `thread` brings to each collective.
pub fn contribution(thread: usize) -> [u32; 2] {
    [mix(thread as u32, 1), 31]
}

/// [`concatenate`], on plain data.
pub fn combine(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    concatenate(a.into(), b.into()).into()
}

/// Declares tasks for blocks or for warps, whose threads each have so many bytes of scratch.
macro_rules! tasks {
    ($mode:ident, $handle:ident, $scratch_bytes:expr) => {
        /// Writes what each thread gets from each collective, and gives the block's size.
        #[task($mode)]
        pub async fn collectives(block: $handle, out: Cells<'_, [u32; COLUMNS]>) -> usize {
            let (thread, size) = (block.thread(), block.size());
            let own = contribution(thread);
            let (before, total) = block.scan(own, [0, 1], combine);
            let votes = u32::from(block.any(thread == size - 1)) + 2 * u32::from(block.any(false));

            let (bytes, rest) = block.scratch::<u8>().split_off::<u64>(size);
            assert!(bytes.len() == size && rest.len() == size * ($scratch_bytes - 1) / 8 && !rest.is_empty());
            bytes.set(thread, thread as u8);
            rest.set(thread, u64::from(own[0]) << 32);
            block.barrier();
            let mirror = size - 1 - thread;
            let (from_mirror, only_mirror) = (bytes.slice(mirror..), rest.slice(mirror..=mirror));
            assert!(from_mirror.len() == thread + 1 && only_mirror.len() == 1);
            let mirrored = u32::from(from_mirror.get(0)) ^ (only_mirror.get(0) >> 32) as u32;

            let (reduced, broadcast) = (block.reduce(own, combine), block.broadcast(own, size - 2));
            let share = block.share(5..1000).sum::<usize>() as u32;
            out.set(thread, [before[0], total[0], reduced[0], broadcast[0], votes, mirrored, share]);
            size
        }

        /// Two sections for thread 0 alone, each followed by a barrier. Gives the threads that read wrongly.
        ///
        /// A compiler that merges the two tests of the thread's number duplicates the barrier between them.
        #[task($mode)]
        pub async fn two_sections(block: $handle, rounds: u32) -> u32 {
            let (shared, mut wrong) = (block.scratch::<u32>(), 0);
            for round in 0..rounds {
                if block.thread() == 0 {
                    shared.set(0, mix(round, 1));
                }
                block.barrier();
                wrong |= u32::from(shared.get(0) != mix(round, 1));
                if block.thread() == 0 {
                    shared.set(1, mix(shared.get(0), 2));
                }
                block.barrier();
                wrong |= u32::from(shared.get(1) != mix(mix(round, 1), 2));
            }
            block.reduce(wrong, |a, b| a + b)
        }

        #[task($mode)]
        pub async fn double(number: u32) -> u32 {
            2 * number
        }

        #[task($mode)]
        pub async fn product(a: u64, b: u64) -> u32 {
            (a * b) as u32
        }

        #[task($mode)]
        pub async fn count(block: $handle, index: u32, counts: Lasting<Atomics<'_, u32>>) {
            if block.thread() == block.size() - 1 {
                counts.at(index as usize).fetch_add(1);
            }
        }

        #[task($mode, each)]
        pub async fn count_item(block: $handle, index: u32, counts: Atomics<'_, u32>) {
            if block.thread() == 1 {
                counts.at(index as usize).fetch_add(10);
            }
        }

        /// Each thread spawns, detaches and keeps a local across three waits. Gives the threads that were right.
        #[task($mode)]
        pub async fn spawn_from_all(block: $handle, counts: Lasting<Atomics<'_, u32>>) -> u32 {
            let thread = block.thread() as u32;
            let local = mix(thread, 3);
            detach(count(thread, counts));
            let mut children = Group::new();
            (0..thread % 3).for_each(|child| children.spawn(double(thread + child)));
            if thread % 5 == 1 {
                children.spawn(product(thread.into(), 7));
            }
            let expected =
                (0..thread % 3).map(|child| 2 * (thread + child)).chain((thread % 5 == 1).then_some(7 * thread));
            let own_results = children.taskwait().await.eq(expected);
            let common_result = double(thread + 21).await;
            for_each(0..block.size() as u32, count_item(counts.into_inner())).await;
            let is_right = own_results && common_result == 42 && local == mix(block.thread() as u32, 3);
            block.reduce(u32::from(is_right), |a, b| a + b)
        }
    };
}

tasks!(block, Block, SCRATCH_BYTES);

/// What one thread does while the others go to a barrier and then to a wait.
#[derive(Clone, Copy, Debug, PartialEq, Data)]
pub enum Dissent {
    None,
    Return,
    SkipBarrier,
    OtherBarrier,
    /// The others meet inside a plain function, a closure or a method, which it calls from another branch.
    OtherCaller(u32),
    SkipWait,
    OtherWait,
    Panic,
}

fn meet(block: Block) {
    block.barrier();
}

struct Crew {
    block: Block,
}

impl Crew {
    fn agrees(&self) -> bool {
        self.block.any(true)
    }
}

/// Some threads pass the block to a function with no barrier, and all then wait in a branch that has some.
#[task(block)]
pub async fn agree_after_parting(block: Block, depth: u32) -> u32 {
    let count = |block: Block| block.reduce(1, |a, b| a + b);
    let mut own = 0;
    if block.thread().is_multiple_of(3) {
        own = Block::size(block);
    }
    if depth > 0 {
        meet(block);
        let (a, b) = join(agree_after_parting(depth - 1), agree_after_parting(depth - 1)).await;
        return a + b + count(block);
    }
    count(block) + u32::from(own > block.size())
}

#[task(block)]
#[allow(clippy::overly_complex_bool_expr)]
pub async fn disagree(block: Block, dissenter: usize, dissent: Dissent) -> u32 {
    let own = if block.thread() == dissenter { dissent } else { Dissent::None };
    match own {
        Dissent::Return => return 0,
        Dissent::SkipBarrier => {}
        Dissent::OtherBarrier => block.barrier(),
        Dissent::Panic => _ = block.scratch::<u32>().get(1 << 20),
        _ => block.barrier(),
    }
    let (crew, pause) = (Crew { block }, || block.barrier());
    if own == Dissent::OtherCaller(0) {
        meet(block);
    }
    if own != Dissent::OtherCaller(0) {
        meet(block);
    }
    match own {
        Dissent::OtherCaller(1) => pause(),
        _ => pause(),
    }
    _ = own == Dissent::OtherCaller(2) && crew.agrees() || crew.agrees();
    match own {
        Dissent::SkipWait => 0,
        Dissent::OtherWait => double(1).await,
        _ => double(2).await,
    }
}

program!(pub COLLECTIVES: collectives, two_sections, double, product, count, count_item, spawn_from_all, agree_after_parting, disagree);

pub mod warp {
    use gtap_kernels::Warp;

    use super::*;

    tasks!(warp, Warp, 128);

    fn meet(warp: Warp) {
        warp.barrier();
    }

    #[task(warp)]
    pub async fn disagree(warp: Warp, dissenter: usize, dissent: Dissent) -> u32 {
        let own = if warp.thread() == dissenter { dissent } else { Dissent::None };
        match own {
            Dissent::Return => return 0,
            Dissent::SkipBarrier => {}
            Dissent::OtherBarrier => warp.barrier(),
            Dissent::OtherCaller(_) => meet(warp),
            Dissent::Panic => _ = warp.scratch::<u32>().get(1024),
            _ => meet(warp),
        }
        match own {
            Dissent::SkipWait => 0,
            Dissent::OtherWait => double(1).await,
            _ => double(2).await,
        }
    }

    program!(pub WARP_COLLECTIVES: collectives, two_sections, double, product, count, count_item, spawn_from_all, disagree);
}
