//! Whether a worker gives work to idle ones, and what.

use super::{Counts, Share, Step, longest_stack, make_tasks};
use crate::abi::{LANES, Shape};
use crate::task::{Pick, Portion, Stack};
use crate::tuning::{
    GIVING_THRESHOLD, NEW_WORK_AGE, RAMP_UP_SHARE, RAMP_UP_TASKS, SHORT_RANGE_BATCHES, WORKERS_A_WAITING_PACKET,
};

/// Whether a worker that last stole or gave `age` ticks ago should be one of those that meet `demand`.
///
/// Work that has lasted long is likely to last as long again, so while few are idle, only workers with
/// old work give: their gifts keep a taker busy for longest.
#[inline(always)]
pub fn is_worth_giving(demand: i32, age: u32, workers: u32) -> bool {
    (age as f32 + NEW_WORK_AGE) * demand as f32 > GIVING_THRESHOLD * workers as f32
}

/// The packets to leave waiting, beyond those for workers that are idle now.
#[inline(always)]
fn spare_packets(batches_are_long: bool, workers: u32) -> u32 {
    if batches_are_long { workers / WORKERS_A_WAITING_PACKET } else { 0 }
}

/// The packets that such a worker should give, if it has the work.
#[inline(always)]
pub fn wanted(demand: i32, age: u32, workers: u32, batches_are_long: bool) -> u32 {
    let gives = batches_are_long || is_worth_giving(demand, age, workers);
    if gives { (demand + spare_packets(batches_are_long, workers) as i32).max(0) as u32 } else { 0 }
}

/// The value of [`Counts::give_at`]: a worker keeps one batch for itself.
#[inline(always)]
pub fn give_at(shape: &Shape, wanted: u32) -> u32 {
    if wanted > 0 { 2 * shape.batch } else { u32::MAX }
}

/// The next step towards handing over the oldest work, other than the batch `next`.
#[inline(always)]
pub(super) fn offer<C: Counts>(counts: &C, next: Pick) -> Option<Step> {
    let (ranges, wanted) = (counts.ranges(), counts.wanted());
    // The last packet stays if it is all the work there is.
    if counts.packets() > u32::from(next.count + ranges == 0) {
        return Some(Step::Share(Share::Backlog));
    }
    if ranges > 0
        && let Some(share) = offer_ranges(counts, wanted)
    {
        return Some(Step::Share(share));
    }
    if let Some(portion) = offer_tasks(counts, next, wanted) {
        return Some(Step::Share(Share::Give(portion)));
    }
    make_tasks(counts, Step::ExpandToGive).filter(|_| longest_stack(counts).1 < 2 * C::SHAPE.batch)
}

#[inline(always)]
fn offer_tasks<C: Counts>(counts: &C, next: Pick, wanted: u32) -> Option<Portion> {
    let (batch, workers) = (C::SHAPE.batch, counts.workers());
    let (is_long, filling) = (counts.batches_are_long(), !next.resume && counts.spawns(next.list));
    // Part of a batch goes only to a worker that is idle now, and only if its tasks are long.
    let least = if is_long && wanted > spare_packets(is_long, workers) { 1 } else { batch };
    let (mut stack, mut spare) = (Stack(0), 0);
    for list in 0..C::SHAPE.lists {
        let runs = if next.resume { next.count < batch } else { list == next.list };
        let (kept, least) = match (counts.is_walk(list) || counts.is_by_warp(list), runs) {
            (true, _) => (u32::from(runs), 1),
            (false, true) => (batch, least),
            // Stacks that the next batch may add to are left to fill.
            (false, false) => (0, if filling { batch } else { least }),
        };
        let over = counts.unstarted(list).saturating_sub(kept);
        let enough = over >= least;
        (stack, spare) = if enough && over > spare { (Stack(list), over) } else { (stack, spare) };
    }
    let is_ramping_up = || !is_long && workers > RAMP_UP_SHARE && wanted > workers - workers / RAMP_UP_SHARE;
    let (each, most) = match spare {
        0 => return None,
        _ if C::SHAPE.is_block_mode() || counts.is_walk(stack.0) || counts.is_by_warp(stack.0) => (1, wanted),
        RAMP_UP_TASKS.. if is_ramping_up() => (RAMP_UP_TASKS, LANES),
        _ => (spare.min(batch), 1),
    };
    Some(Portion { stack, each, packets: if most == 1 { 1 } else { (spare.min(LANES) / each).min(most) } })
}

#[inline(always)]
fn offer_ranges<C: Counts>(counts: &C, wanted: u32) -> Option<Share> {
    let (batch, ranges, batches) = (C::SHAPE.batch, counts.ranges(), counts.oldest_range_batches());
    if batches > 1 && (batches > SHORT_RANGE_BATCHES || ranges == 1) {
        return Some(Share::Pieces((batches - 1).min(wanted).min(LANES)));
    }
    let (children, in_one_batch) = counts.survey_ranges();
    if ranges == 1 || ranges <= LANES && children < 2 * batch {
        return None;
    }
    // Ranges that each fill most of a batch go to a worker each; smaller ones travel together.
    Some(Share::Give(if 4 * children >= 3 * ranges.min(LANES) * batch {
        Portion { stack: Stack::RANGES, each: 1, packets: (ranges - 1).min(wanted).min(LANES) }
    } else {
        // More than a batch of children is often all of a tree's top level, and so nearly all its work.
        Portion::one(Stack::RANGES, in_one_batch.min(ranges / 2))
    }))
}
