//! Many workers of the real scheduler on one thread, interleaved by a seed.
//!
//! Each worker is a fiber that may be switched away from before any atomic on shared memory. The seed
//! also picks the tree, the tier and the clock. `GTAP_SEED=N` replays one seed, and `GTAP_SEEDS=N`
//! tries that many. In a debug build, each worker asserts all its invariants at every step.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::{env, ptr};

use bytemuck::Zeroable;
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gtap_kernels::__private::{Encoder, Parts, Simulator, task_of};
use gtap_kernels::abi::profile::Sizes;
use gtap_kernels::abi::{Capacity, GRANULE_WORDS, Launch, Report, Settings, Shape, Status, control};
use gtap_kernels::{Call, Program, Task};
use gtap_runtime::{Backend, Result};
use gtap_suite::Random;
use gtap_suite::tree::{Nodes, Tree};

use crate::support::*;
use crate::tree::sequential_node;

const FEW_WORKERS: RangeInclusive<u32> = 1..=12;
/// More than one gift can reach, unless it is the cut of a range.
const MANY_WORKERS: RangeInclusive<u32> = 40..=90;
const POOL_GRANULES: u32 = 1 << 17;
const STACK_BYTES: usize = 4 << 20;
/// Far more switches than any seed needs: a run that takes them has hung.
const MOST_SWITCHES: u32 = 20_000_000;

/// What the workers of one run share.
struct World {
    random: Cell<Random>,
    /// A worker is switched away from at one in this many atomics.
    patience: u32,
    /// The most ticks between two readings of the clock, which decides whether batches seem long.
    pace: u32,
    ticks: Cell<u32>,
    granules: Cell<i64>,
    running: Cell<*const Yielder<(), ()>>,
}

impl World {
    fn new(mut random: Random) -> Self {
        Self {
            patience: 1 << random.below(6),
            pace: 10 << random.below(14),
            ticks: Cell::new(u32::MAX - random.below(1_000_000)),
            random: Cell::new(random),
            granules: Cell::new(0),
            running: Cell::new(ptr::null()),
        }
    }

    fn below(&self, bound: u32) -> u32 {
        let mut random = self.random.get();
        let number = random.below(bound);
        self.random.set(random);
        number
    }
}

impl Simulator for World {
    fn preempt(&self) {
        if self.below(self.patience) == 0 {
            let yielder = self.running.get();
            // SAFETY: it is the yielder of the fiber that is running, set at its start and here.
            unsafe { (*yielder).suspend(()) };
            self.running.set(yielder);
        }
    }

    fn ticks(&self) -> u32 {
        self.ticks.set(self.ticks.get().wrapping_add(self.below(self.pace)));
        self.ticks.get()
    }

    fn count_storage(&self, granules: i64) {
        self.granules.set(self.granules.get() + granules);
    }
}

/// Memory that lasts from seed to seed, so that each run finds the last one's litter.
struct Machine {
    pool: Vec<Granule>,
    stacks: Vec<DefaultStack>,
    cancel: u32,
    workers: RangeInclusive<u32>,
    /// What the recorder uses, if it is compiled in.
    recordings: Vec<u128>,
    intervals: u32,
    delay_ns: u64,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Granule(#[expect(dead_code, reason = "only the workers read it")] [u32; GRANULE_WORDS as usize]);

impl Machine {
    fn new() -> Self {
        let pool = vec![Granule([0xdead_beef; _]); POOL_GRANULES as usize];
        Self {
            pool,
            stacks: Vec::new(),
            cancel: 0,
            workers: FEW_WORKERS,
            recordings: Vec::new(),
            intervals: 16,
            delay_ns: 0,
        }
    }

    /// Tiers at or near the least that works, and arenas and caches so small that the free lists are used too.
    fn settings(&mut self, shape: &Shape, random: &mut Random) -> Settings {
        let (least, (fewest, most)) = (shape.least_capacity(), self.workers.clone().into_inner());
        let workers = fewest + random.below(most - fewest + 1);
        let mut slack = || random.below(2) * random.below(2 * shape.batch + 1);
        let (tasks, frames, ranges) = (least.tasks + slack(), least.frames + slack(), least.ranges + slack());
        let ring_slots = control::ring_slots(workers);
        self.pool[..(control::words(ring_slots) / GRANULE_WORDS) as usize].fill(Granule([0; _]));
        let profile_sizes = Sizes { intervals: self.intervals, ranges: 0 };
        self.recordings.resize((workers * profile_sizes.words(shape.tasks) / 4) as usize, 0);
        Settings {
            pool: self.pool.as_mut_ptr() as u64,
            cancel: &raw mut self.cancel as u64,
            timeout_ns: u64::MAX,
            // Some runs start with so little that they merge their free blocks, and grow.
            pool_granules: [POOL_GRANULES, control::words(ring_slots) / GRANULE_WORDS + 16 * workers + 400]
                [random.below(2) as usize],
            most_granules: POOL_GRANULES,
            arenas: control::words(ring_slots) / GRANULE_WORDS,
            arena_granules: random.below(16),
            cache_granules: [(); 2].map(|()| random.below(3) * random.below(200)),
            workers,
            ring_slots,
            capacity: Capacity { tasks, frames, ranges: ranges * shape.ranges },
            block_threads: if shape.is_block_mode() { 32 } else { 0 },
            first_ticket: 0u32.wrapping_sub(random.below(40)),
            profile: self.recordings.as_mut_ptr() as u64,
            profile_delay_ns: self.delay_ns,
            profile_sizes,
            ..Settings::zeroed()
        }
    }

    /// Runs `root`, the first function of `program`, and checks that it ends with all storage returned.
    fn run<T: Task>(&mut self, program: Program, root: Call<T>, seed: u32) -> Report {
        let mut random = Random(!seed);
        let mut launch = Launch { settings: self.settings(&program.parts.shape, &mut random), ..Launch::zeroed() };
        Encoder::write(&task_of(root), &mut launch.arguments, &mut |_| ());
        let world = Rc::new(World::new(random));
        self.interleave(program.parts, launch, &world, seed);
        // SAFETY: the pool starts with the report, and the workers have ended.
        let report = unsafe { self.pool.as_ptr().cast::<Report>().read() };
        let message = String::from_utf8_lossy(&report.message[..report.message_len as usize]);
        assert_eq!(report.status, Status::Completed as u32, "GTAP_SEED={seed}: {message}");
        assert_eq!(world.granules.get(), 0, "GTAP_SEED={seed}: storage was not returned");
        report
    }

    fn interleave(&mut self, parts: Parts, launch: Launch, world: &Rc<World>, seed: u32) {
        let fiber = |worker| {
            let (stack, world) = (self.stacks.pop(), world.clone());
            let stack = stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).unwrap());
            Coroutine::<(), (), ()>::with_stack(stack, move |yielder, ()| {
                world.running.set(yielder);
                // SAFETY: the settings are for this shape, and every worker has a fiber.
                unsafe { parts.work(&launch, worker, Some(&*world)) }
            })
        };
        // A worker that hung cannot be unwound, so a failure leaks the fibers.
        let mut fibers = ManuallyDrop::new(Vec::from_iter((0..launch.settings.workers).map(fiber)));
        for switch in 0..MOST_SWITCHES {
            // A few workers are picked far more often, so that others sleep for long; which, rotates.
            let next = world.below(1 + world.below(fibers.len() as u32)) as usize;
            let next = (next + (switch / 300) as usize) % fibers.len();
            if let CoroutineResult::Return(()) = fibers[next].resume(()) {
                self.stacks.push(fibers.remove(next).into_stack());
            }
            if fibers.is_empty() {
                return drop(ManuallyDrop::into_inner(fibers));
            }
        }
        panic!("GTAP_SEED={seed}: the run hung");
    }
}

fn number(variable: &str) -> Option<u32> {
    env::var(variable).ok().map(|text| text.parse().expect(variable))
}

/// How many seeds to try.
fn seeds(by_default: u32) -> u32 {
    number("GTAP_SEEDS").unwrap_or(by_default)
}

/// Runs `simulate` for `count` seeds, which between them must steal and overflow.
fn each_seed(count: u32, mut simulate: impl FnMut(&mut Machine, u32) -> Result<Report>) -> Result<()> {
    let mut machine = Machine::new();
    if let Some(seed) = number("GTAP_SEED") {
        return simulate(&mut machine, seed).map(drop);
    }
    let (count, mut stealing, mut overflowing) = (seeds(count), 0, 0);
    for seed in 0..count {
        let report = simulate(&mut machine, seed)?;
        stealing += u32::from(report.steals > 0);
        overflowing += u32::from(report.overflows > 0);
    }
    println!("of {count} seeds, {stealing} stole and {overflowing} overflowed");
    assert!(stealing > count / 4 && overflowing > count / 4);
    Ok(())
}

macro_rules! simulations {
    ($mode:ident: $fib_seeds:literal of $n:expr, $tree_seeds:literal of $nodes:literal) => {
        mod $mode {
            use gtap_suite::{fib, tree};

            use super::*;

            #[test]
            fn fib_runs_each_task_once_and_returns_all_storage() -> Result<()> {
                each_seed($fib_seeds, |machine, seed| {
                    let n = $n.start + seed % $n.len() as u32;
                    let report = machine.run(fib::$mode::PROGRAM, fib::$mode::fib(n), seed);
                    let found = (report.result[0].into(), report.tasks);
                    assert_eq!(found, (fibonacci(n), fib_tasks(n)), "GTAP_SEED={seed}");
                    Ok(report)
                })
            }

            #[test]
            fn a_tree_runs_each_task_once_and_returns_all_storage() -> Result<()> {
                // Its buffers are host memory, which the simulated workers can reach.
                let runtime = runtime(tree::$mode::PROGRAM, Backend::Cpu)?;
                each_seed($tree_seeds, |machine, seed| {
                    let nodes = Nodes { first: 0, len: 1 + Random(seed).below($nodes) };
                    let mut visits = runtime.zeroed(nodes.len as usize)?;
                    let shared = runtime.share(Tree { seed, visits: visits.atomics() })?;
                    let report = machine.run(tree::$mode::PROGRAM, tree::$mode::node(shared.shared(), nodes), seed);
                    assert_eq!(report.result[0], sequential_node(seed, nodes), "GTAP_SEED={seed}");
                    assert_eq!(visits.to_vec()?, vec![1; nodes.len as usize], "GTAP_SEED={seed}");
                    Ok(report)
                })
            }
        }
    };
}

simulations!(thread: 1000 of 11..17, 1000 of 1200);
simulations!(block: 500 of 4..9, 500 of 50);

#[test]
fn a_loop_cut_among_many_workers_runs_each_item_once() -> Result<()> {
    use gtap_suite::loops::{LOOPS, add_indices};

    let runtime = runtime(LOOPS, Backend::Cpu)?;
    let mut machine = Machine { workers: MANY_WORKERS, ..Machine::new() };
    let mut wide = 0;
    for seed in 0..60 {
        let len = 3000 + Random(seed).below(if seed % 4 == 0 { 200_000 } else { 4000 });
        let mut values = runtime.zeroed::<u32>(len as usize)?;
        let report = machine.run(LOOPS, add_indices(values.view_mut(), 1), seed);
        wide += u32::from(report.steals > 32);
        assert!(values.to_vec()?.into_iter().eq(0..len), "seed {seed}");
    }
    assert!(wide > 30, "only {wide} runs reached many workers");
    Ok(())
}

#[test]
fn walks_visit_each_node_once_and_return_all_storage() -> Result<()> {
    use gtap_kernels::Lasting;
    use gtap_suite::walks::*;

    let (runtime, mut machine) = (runtime(WALKS, Backend::Cpu)?, Machine::new());
    let (count, mut shared, mut set_aside) = (seeds(900), 0, 0);
    for seed in 0..count {
        let span = Span { first: 0, len: 1 + Random(seed).below(4000) };
        let mut visits = runtime.zeroed::<u32>(span.len as usize)?;
        let report = match seed % 3 {
            0 => machine.run(WALKS, mark(span, seed, visits.atomics()), seed),
            1 => machine.run(MIXED, mixed(span, seed, visits.atomics()), seed),
            _ => machine.run(UNRULY, delegate(span, seed, Lasting::new(visits.atomics())), seed),
        };
        assert_eq!(visits.to_vec()?, vec![1; span.len as usize], "seed {seed}");
        if seed % 3 < 2 {
            let Digest { nodes, bits, .. } = crate::walks::sequential(span, seed);
            assert_eq!(report.result[..3], [nodes as u32, 0, bits], "seed {seed}");
        }
        shared += u32::from(seed % 3 == 0 && report.steals > 0);
        set_aside += u32::from(seed % 3 == 2 && report.segments > report.tasks + report.steals);
    }
    assert!(
        shared > count / 12 && set_aside > count / 90,
        "only {shared} walks were shared, and {set_aside} set aside"
    );
    Ok(())
}

#[test]
fn walks_that_divide_their_ranges_try_each_place_once() -> Result<()> {
    use gtap_suite::walks::{SIEVE, sieve};

    let (runtime, mut machine) = (runtime(SIEVE, Backend::Cpu)?, Machine::new());
    for seed in 0..200 {
        let (width, len) = (2 + Random(seed).below(2 << (seed % 12)), 3000);
        let mut counts = runtime.zeroed::<u32>(2 * len as usize)?;
        machine.run(SIEVE, sieve(0, width, len, counts.atomics()), seed);
        assert!(counts.to_vec()? == crate::walks::sieved(width, len), "seed {seed}");
    }
    Ok(())
}

#[test]
fn warp_tasks_among_thread_tasks_run_once_and_return_all_storage() -> Result<()> {
    use gtap_suite::warps::{MIXED_TREE, by_lane};

    let runtime = runtime(MIXED_TREE, Backend::Cpu)?;
    each_seed(150, |machine, seed| {
        let nodes = Nodes { first: 0, len: 1 + Random(seed).below(400) };
        let mut visits = runtime.zeroed(nodes.len as usize)?;
        let shared = runtime.share(Tree { seed, visits: visits.atomics() })?;
        let report = machine.run(MIXED_TREE, by_lane::node(shared.shared(), nodes), seed);
        assert_eq!(report.result[0], sequential_node(seed, nodes), "GTAP_SEED={seed}");
        assert_eq!(visits.to_vec()?, vec![1; nodes.len as usize], "GTAP_SEED={seed}");
        Ok(report)
    })
}

#[test]
fn par_steps_run_each_tile_once_and_return_all_storage() -> Result<()> {
    use gtap_suite::par::{OF_BYTES, on_parts};

    use crate::par::{Input, STEPS};

    let (runtime, mut machine, mut wide) = (runtime(OF_BYTES, Backend::Cpu)?, Machine::new(), 0);
    for (seed, step) in (0..).zip(STEPS.repeat(3)) {
        let (mut random, is_long) = (Random(seed), seed % 3 == 0 && !matches!(step, gtap_suite::par::Step::Sort));
        machine.workers = if is_long { MANY_WORKERS } else { FEW_WORKERS };
        let lengths = if is_long {
            vec![150_001]
        } else {
            Vec::from_iter((0..100).map(|_| random.below(9000) >> random.below(12)))
        };
        let input = Input::<u8>::new(lengths, seed);
        let (mut values, edges) = (runtime.upload(&input.values)?, runtime.upload(&input.edges)?);
        let mut outputs = runtime.zeroed(input.edges.len() - 1)?;
        let report = machine.run(OF_BYTES, on_parts(step, values.view_mut(), edges.view(), outputs.cells()), seed);
        input.check(step, &values.to_vec()?, &outputs.to_vec()?, &format!("seed {seed}"));
        wide += u32::from(is_long && report.steals > 16);
    }
    assert!(wide > 6, "only {wide} long steps reached many workers");
    Ok(())
}

#[test]
fn tasks_on_shared_lists_run_once_and_return_all_storage() -> Result<()> {
    use gtap_suite::sharing::{SCATTERED, scattered};

    each_seed(60, |machine, seed| {
        let n = 12 + seed % 4;
        let report = machine.run(SCATTERED, scattered(n, seed), seed);
        assert_eq!((report.result[0].into(), report.tasks), (fibonacci(n), fib_tasks(n)), "GTAP_SEED={seed}");
        Ok(report)
    })
}

#[test]
fn tasks_in_narrowed_batches_run_once_and_return_all_storage() -> Result<()> {
    use gtap_kernels::Lasting;
    use gtap_suite::sharing::{NARROW, bulky};

    assert_eq!(NARROW.parts.shape.batch, 16);
    let runtime = runtime(NARROW, Backend::Cpu)?;
    each_seed(40, |machine, seed| {
        let nodes = Nodes { first: 0, len: 200 + Random(seed).below(1000) };
        let mut visits = runtime.zeroed::<u32>(nodes.len as usize)?;
        let report = machine.run(NARROW, bulky(nodes, [1; 24], Lasting::new(visits.atomics())), seed);
        assert_eq!(visits.to_vec()?, vec![1; nodes.len as usize], "GTAP_SEED={seed}");
        Ok(report)
    })
}

#[test]
fn a_program_of_only_steps_runs_each_tile_once_and_returns_all_storage() -> Result<()> {
    use gtap_suite::sharing::ONLY_STEPS;

    let (runtime, mut machine) = (runtime(ONLY_STEPS, Backend::Cpu)?, Machine::new());
    for seed in 0..20 {
        let len = Random(seed).below(40_000);
        let mut values = runtime.upload(&vec![1.0; len as usize])?;
        machine.run(ONLY_STEPS, gtap_suite::par::add_up(values.view_mut()), seed);
        assert!(values.to_vec()?.into_iter().eq((1..=len).map(|sum| sum as f32)), "seed {seed}");
    }
    Ok(())
}

#[test]
fn workers_that_merge_free_blocks_never_share_one() {
    use gtap_suite::pool::{POOL, phases};

    let (mut machine, sizes) = (Machine::new(), [4, 8, 5, 9, 6, 10, 7, 4, 9, 5, 8, 6]);
    let (count, mut merged) = (seeds(100), 0);
    for seed in 0..count {
        let report = machine.run(POOL, phases(1 << 13, 1 << (seed % 8), sizes), seed);
        assert_eq!(report.result[0], sizes.iter().map(|size| 1 << 13 >> size).sum::<u32>(), "seed {seed}");
        merged += u32::from(report.pool_granules > 0);
    }
    assert!(merged > count / 4, "only {merged} runs merged");
}

/// It prints the counts, which `cargo xtask test profiling` compares with those of a build without the recorder.
#[test]
fn a_seed_replays_exactly_whatever_is_recorded() {
    use gtap_suite::fib::thread::{PROGRAM, fib};

    let [first, full, dropped, delayed] = [(0, 0), (1000, 0), (3, 0), (1000, u64::MAX)].map(|(intervals, delay_ns)| {
        let mut machine = Machine { intervals, delay_ns, ..Machine::new() };
        Vec::from_iter((0..30).map(|seed| {
            let report = machine.run(PROGRAM, fib(16), seed);
            (report.batches, report.steals, report.overflows, report.heap)
        }))
    });
    println!("schedules: {first:?}");
    assert_eq!([&full, &dropped, &delayed], [&first; 3]);
    assert!(first.iter().any(|counts| *counts != first[0]), "the seed changes nothing");
}
