//! The policy on made-up counts, with no memory behind them.

use std::vec::Vec;

use super::*;
use crate::abi::{Capacity, Shape};
use crate::tuning::{CHECK_PERIOD, FULL_CHECK_PERIOD, LONG_BATCH};

const LISTS: usize = 3;
const WORKERS: u32 = 1000;

/// A worker with a `join` of two, groups, and three lists, whose batches have `BATCH` tasks, on `PATHS` paths.
#[derive(Clone, Debug, Default)]
struct Made<const BATCH: u32, const PATHS: u32 = 3> {
    unstarted: [u32; LISTS],
    ready: [u32; LISTS],
    is_leaf: [bool; LISTS],
    is_walk: [bool; LISTS],
    is_by_warp: [bool; LISTS],
    waiting: u32,
    /// The children of each range, oldest first.
    ranges: Vec<u32>,
    completions: u32,
    packets: u32,
    detached: u32,
    is_due: bool,
    is_long: bool,
    wanted: u32,
}

type Warp = Made<32>;

impl<const BATCH: u32, const PATHS: u32> Counts for Made<BATCH, PATHS> {
    const SHAPE: Shape = Shape {
        block_mode: (BATCH == 1) as u32,
        batch: BATCH,
        tasks: LISTS as u32,
        paths: PATHS,
        lists: LISTS as u32,
        width: 2,
        ranges: 1,
        link_words: 2,
        legs: 0,
        argument_words: 1,
        all_entry_words: LISTS as u32,
        pooled_words: 0,
        spare_blocks: 0,
        future_words: 1,
        walk_words: 1,
        warps: 1,
        area: 1,
        profiling: 0,
    };

    fn capacity(&self) -> Capacity {
        Capacity { tasks: 5 * BATCH, frames: 4 * BATCH, ranges: 2 * BATCH }
    }
    fn unstarted(&self, list: u32) -> u32 {
        self.unstarted[list as usize]
    }
    fn ready(&self, list: u32) -> u32 {
        self.ready[list as usize]
    }
    fn spawns(&self, list: u32) -> bool {
        !self.is_leaf[list as usize]
    }
    fn is_walk(&self, list: u32) -> bool {
        self.is_walk[list as usize]
    }
    fn is_by_warp(&self, list: u32) -> bool {
        self.is_by_warp[list as usize]
    }
    fn free_frames(&self) -> u32 {
        self.capacity().frames - self.waiting - self.ready.iter().sum::<u32>()
    }
    fn ranges(&self) -> u32 {
        self.ranges.len() as u32
    }
    fn oldest_range_batches(&self) -> u32 {
        self.ranges[0].div_ceil(BATCH)
    }
    fn survey_ranges(&self) -> (u32, u32) {
        let sum = |count| self.ranges.iter().take(count).map(|&children| children.min(BATCH)).sum::<u32>();
        (sum(32), (1..=32).filter(|&count| sum(count) <= BATCH).count() as u32)
    }
    fn completions(&self) -> u32 {
        self.completions
    }
    fn packets(&self) -> u32 {
        self.packets
    }
    fn detached(&self) -> u32 {
        self.detached
    }
    fn workers(&self) -> u32 {
        WORKERS
    }
    fn is_check_due(&self) -> bool {
        self.is_due
    }
    fn batches_are_long(&self) -> bool {
        self.is_long
    }
    fn wanted(&self) -> u32 {
        self.wanted
    }
    fn give_at(&self) -> u32 {
        give_at(&Self::SHAPE, self.wanted)
    }
}

fn step(counts: Warp) -> Step {
    next_step(&counts, false)
}

fn starts(list: u32, count: u32) -> Step {
    Step::Run(Pick { list, resume: false, count })
}

fn gift(stack: Stack, each: u32, packets: u32) -> Step {
    Step::Share(Share::Give(Portion { stack, each, packets }))
}

#[test]
fn full_resumes_go_before_starts_and_the_shortest_full_stack_before_others() {
    let counts = Warp { unstarted: [90, 40, 31], ..Warp::default() };
    assert_eq!(step(counts.clone()), starts(1, 32));
    assert_eq!(step(Warp { ready: [0, 0, 32], ..counts }), Step::Run(Pick { list: 2, resume: true, count: 32 }));
}

#[test]
fn with_many_paths_the_longest_stack_goes_first_and_ready_frames_resume_before_any_spills() {
    let counts = Made::<32, 100> { unstarted: [40, 90, 31], ..Made::default() };
    assert_eq!(next_step(&counts, false), starts(1, 32));
    let crowded = Made { waiting: 100, ready: [0, 2, 5], ..counts };
    assert_eq!(next_step(&crowded, false), Step::Run(Pick { list: 2, resume: true, count: 5 }));
}

#[test]
fn a_partial_batch_waits_for_whatever_could_fill_it() {
    let counts = Warp { unstarted: [3, 20, 0], is_leaf: [false, true, true], ..Warp::default() };
    assert_eq!(step(counts.clone()), starts(0, 3), "a list that spawns may fill the others");
    assert_eq!(step(Warp { packets: 1, ..counts.clone() }), Step::Refill);
    assert_eq!(step(Warp { packets: 1, detached: 1, ..counts.clone() }), Step::Adopt);
    assert_eq!(step(Warp { detached: 1, ranges: [5].into(), ..counts.clone() }), Step::Expand);
    assert_eq!(step(Warp { detached: 32, ranges: [5].into(), ..counts }), Step::Adopt);
}

#[test]
fn completions_wait_for_a_batch_a_check_or_idleness() {
    let counts = Warp { unstarted: [32, 0, 0], completions: 31, ..Warp::default() };
    assert_eq!(step(counts.clone()), starts(0, 32));
    assert_eq!(next_step(&counts, true), Step::CountOff);
    assert_eq!(step(Warp { completions: 32, ..counts }), Step::CountOff);
    assert_eq!(step(Warp { completions: 1, ..Warp::default() }), Step::CountOff);
    assert_eq!(step(Warp::default()), Step::Steal);
}

#[test]
fn a_worker_gives_its_oldest_work_and_keeps_a_batch() {
    let counts = Warp { unstarted: [70, 0, 0], wanted: 5, ..Warp::default() };
    assert_eq!(step(counts.clone()), gift(Stack(0), 32, 1));
    assert_eq!(step(Warp { packets: 1, ..counts.clone() }), Step::Share(Share::Backlog));
    assert_eq!(step(Warp { ranges: [1000].into(), ..counts.clone() }), Step::Share(Share::Pieces(5)));
    assert_eq!(step(Warp { wanted: WORKERS - 1, ..counts.clone() }), gift(Stack(0), 4, 8), "a run's start");
    assert_eq!(step(Warp { unstarted: [63, 0, 0], ..counts }), starts(0, 32));
    assert_eq!(step(Warp { packets: 1, wanted: 5, ..Warp::default() }), Step::Refill, "its only work");
}

#[test]
fn part_of_a_batch_is_given_only_if_it_is_long_and_a_worker_is_idle_now() {
    let wanted_at = |demand| wanted(demand, 0, WORKERS, true);
    let counts = Warp { unstarted: [40, 0, 0], is_long: true, wanted: wanted_at(1), ..Warp::default() };
    assert_eq!(step(counts.clone()), gift(Stack(0), 8, 1));
    assert_eq!(step(Warp { wanted: wanted_at(0), ..counts.clone() }), starts(0, 32));
    assert_eq!(step(Warp { is_long: false, ..counts }), starts(0, 32));
}

#[test]
fn walks_that_have_not_started_go_to_a_worker_each() {
    let counts = Warp { unstarted: [0, 6, 0], is_walk: [false, true, false], wanted: 9, ..Warp::default() };
    assert_eq!(step(counts.clone()), gift(Stack(1), 1, 5));
    assert!(should_set_aside(&counts, 1) && !should_set_aside(&counts, 0));
    let alone = Warp { unstarted: [0, 1, 0], ..counts };
    assert_eq!(step(alone.clone()), starts(1, 1));
    assert!(!should_set_aside(&alone, 1) && should_set_aside(&Warp { completions: 1, ..alone }, 0));
}

#[test]
fn one_warp_task_is_a_full_batch_and_others_go_to_a_worker_each() {
    let counts = Warp { unstarted: [20, 3, 0], is_by_warp: [false, true, false], ..Warp::default() };
    assert_eq!(step(counts.clone()), starts(1, 1));
    assert_eq!(step(Warp { ready: [0, 40, 0], ..counts.clone() }), Step::Run(Pick { list: 1, resume: true, count: 1 }));
    let wanted = Warp { wanted: 9, ..counts };
    assert!(!is_clear(&wanted));
    assert_eq!(step(wanted), gift(Stack(1), 1, 2));
}

#[test]
fn walking_workers_between_them_give_about_what_is_wanted() {
    for demand in [-5_i32, 0, 3, 100, 500, 900, 990] {
        let busy = WORKERS - demand.max(0) as u32;
        let given: u32 = (0..busy).map(|worker| walk_pieces(demand, WORKERS, u32::MAX / busy * worker)).sum();
        let wanted = (demand.max(0) as u32).min(32 * busy);
        assert!((wanted..=2 * wanted).contains(&given), "{given} pieces for a demand of {demand}");
    }
}

#[test]
fn while_few_are_idle_only_old_work_is_given() {
    assert_eq!([10, 100].map(|demand| wanted(demand, 0, WORKERS, false)), [0, 100]);
    assert_eq!([-3, 0, 10].map(|demand| wanted(demand, 1_000_000, WORKERS, false)), [0, 0, 10]);
}

#[test]
fn the_timer_tells_long_batches_from_short_across_a_wrap() {
    let start = u32::MAX - 5;
    let (mut timer, after) = (Timer::starting_at(start), |ticks| start.wrapping_add(ticks));
    assert!(timer.is_early(after(CHECK_PERIOD - 1)) && !timer.is_early(after(CHECK_PERIOD)));
    assert!(!timer.allows_quick_check(after(CHECK_PERIOD), 0), "a full check falls due at the wrap");
    assert!(timer.allows_quick_check(after(CHECK_PERIOD), 1), "another worker's comes at another time");

    timer.note_full_check(after(CHECK_PERIOD + LONG_BATCH + 1));
    assert!(timer.batches_are_long() && !timer.allows_quick_check(timer.checked_at(), 1));
    timer.note_full_check(timer.checked_at() + 10);
    assert!(!timer.batches_are_long() && !timer.allows_quick_check(timer.checked_at() + FULL_CHECK_PERIOD, 1));
}

/// Counts that a tier can have, many of them zero or at a limit.
fn any_counts<const BATCH: u32, const PATHS: u32>(random: &mut fastrand::Rng) -> Made<BATCH, PATHS> {
    let mut up_to = |most: u32| [0, 0, random.u32(0..=most.min(BATCH)), random.u32(0..=most), most][random.usize(0..5)];
    let Capacity { tasks, frames, ranges } = Made::<BATCH, PATHS>::default().capacity();
    let ready = [(); LISTS].map(|()| up_to(frames / LISTS as u32));
    let ranges = Vec::from_iter((0..up_to(ranges)).map(|_| 1 + up_to(5 * BATCH)));
    Made {
        unstarted: [(); LISTS].map(|()| up_to(tasks)),
        ready,
        is_leaf: [(); LISTS].map(|()| up_to(1) == 1),
        is_walk: [(); LISTS].map(|()| up_to(1) == 1),
        is_by_warp: [(); LISTS].map(|()| up_to(1) == 1),
        waiting: up_to(frames - ready.iter().sum::<u32>()),
        ranges,
        completions: up_to(2 * BATCH),
        packets: up_to(2),
        detached: up_to(2),
        is_due: up_to(1) == 1,
        is_long: up_to(1) == 1,
        wanted: up_to(WORKERS),
    }
}

/// Whether `step` keeps the promises on which the other parts' `unsafe` code relies.
fn is_safe<const BATCH: u32, const PATHS: u32>(counts: &Made<BATCH, PATHS>, step: Step) -> bool {
    let Capacity { tasks, ranges, .. } = counts.capacity();
    let has_room = counts.unstarted.iter().all(|&len| len + 2 * BATCH <= tasks) && counts.ranges() + BATCH <= ranges;
    let is_roomy = has_room && counts.free_frames() >= BATCH;
    let can_take = |Portion { stack, each, packets }| {
        let len = if stack == Stack::RANGES { counts.ranges() } else { counts.unstarted(stack.0) };
        (1..=len.min(32)).contains(&(each * packets)) && each <= BATCH && (packets == 1 || each.is_power_of_two())
    };
    match step {
        Step::Run(Pick { list, resume: true, count }) => {
            has_room && (1..=counts.ready(list).min(batch_on(counts, list))).contains(&count)
        }
        Step::Run(Pick { list, resume: false, count }) => {
            let are_lists_short = counts.ready.iter().all(|&len| len < BATCH) && counts.completions < BATCH;
            is_roomy && are_lists_short && (1..=counts.unstarted(list).min(batch_on(counts, list))).contains(&count)
        }
        Step::Expand | Step::ExpandToGive => is_roomy && counts.ranges() > 0,
        Step::Share(Share::Spill(portion)) => can_take(portion) && portion.packets == 1,
        Step::Share(Share::Give(portion)) => can_take(portion),
        Step::Share(Share::SpillFrames) => counts.waiting > 0,
        Step::Share(Share::Backlog) => counts.packets > 0,
        Step::Share(Share::Pieces(pieces)) => (1..counts.oldest_range_batches().min(33)).contains(&pieces),
        Step::CountOff => is_roomy && counts.completions > 0,
        Step::Adopt => is_roomy && counts.detached > 0,
        Step::Refill => is_roomy && counts.packets > 0,
        Step::Steal => {
            let held = counts.unstarted.iter().chain(&counts.ready).sum::<u32>() + counts.ranges();
            is_roomy && held + counts.completions + counts.packets + counts.detached == 0
        }
    }
}

fn every_step_is_safe<const BATCH: u32, const PATHS: u32>() {
    let (mut random, mut kinds) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..200_000 {
        let counts = any_counts::<BATCH, PATHS>(&mut random);
        let step = next_step(&counts, random.bool());
        assert!(is_safe(&counts, step), "{step:?} for {counts:?}");
        if !kinds.contains(&core::mem::discriminant(&step)) {
            kinds.push(core::mem::discriminant(&step));
        }
        // What the worker does without asking `next_step`.
        if is_clear(&counts) {
            let shortcut = match (full_batch(&counts), partial_batch(&counts)) {
                (full, _) if full.count > 0 => Step::Run(full),
                _ if should_expand(&counts) => Step::Expand,
                (_, partial) if partial.count > 0 && !has_reserves(&counts) => Step::Run(partial),
                _ => continue,
            };
            assert!(is_safe(&counts, shortcut), "{shortcut:?} for {counts:?}");
        }
    }
    assert_eq!(kinds.len(), 8, "some kind of step was never chosen");
}

#[test]
fn no_step_overflows_a_list_or_takes_what_it_lacks() {
    every_step_is_safe::<32, 3>();
    every_step_is_safe::<32, 100>();
    every_step_is_safe::<16, 3>();
    every_step_is_safe::<1, 3>();
}
