//! What a worker does next, as a function of its [`Counts`]. Nothing here touches memory.
//!
//! The other parts rely on it for room, so that nothing overflows in the middle of a step:
//!
//! - a step that adds tasks, frames or ranges is chosen only while the tier is not *crowded*: each stack
//!   has room for a batch's children, and there is a free frame and room for a range for each lane. The one
//!   exception is a batch of resumes, each of which frees the frame that it may need;
//! - a batch of starts runs only while every ready list, and the list of completions, is shorter
//!   than a batch. Resuming or counting off adds at most one entry to these lists for each that it
//!   takes, so together they never pass [`Shape::most_ready`](crate::abi::Shape);
//! - no step takes more from a list than it has.

mod counts;
mod giving;
#[cfg(test)]
mod tests;
mod timer;
mod walking;

pub use counts::Counts;
pub use giving::{give_at, is_worth_giving, wanted};
pub use timer::Timer;
pub use walking::{should_set_aside, walk_period, walk_pieces};

use self::counts::{longest, total};
use crate::task::{Pick, Portion, Stack};

/// Added to the length of a stack whose tasks spawn, to rank it above any other.
const SPAWNS: u32 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Run(Pick),
    /// Turn the newest ranges into tasks.
    Expand,
    /// The same, in order to give some: the worker then chooses again.
    ExpandToGive,
    Share(Share),
    /// Count finished children off their public parents.
    CountOff,
    /// Queue detached tasks.
    Adopt,
    /// Take back the newest packet of the backlog.
    Refill,
    Steal,
}

/// What leaves the private tier, and for where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// One packet, for the backlog.
    Spill(Portion),
    /// Every frame that has unfinished children, to the pool.
    SpillFrames,
    /// Packets for idle workers.
    Give(Portion),
    /// The oldest packet of the backlog, for an idle worker.
    Backlog,
    /// Pieces of the oldest range: this many, or more if more than 32 workers are idle.
    Pieces(u32),
}

#[inline(always)]
fn longest_stack<C: Counts>(counts: &C) -> (u32, u32) {
    longest::<C>(|list| counts.unstarted(list))
}

#[inline(always)]
fn longest_ready<C: Counts>(counts: &C) -> (u32, u32) {
    longest::<C>(|list| counts.ready(list))
}

/// The tasks in a full batch on `list`.
#[inline(always)]
fn batch_on<C: Counts>(counts: &C, list: u32) -> u32 {
    if counts.is_by_warp(list) { 1 } else { C::SHAPE.batch }
}

/// The lanes that all unstarted tasks need.
#[inline(always)]
fn load<C: Counts>(counts: &C) -> u32 {
    total::<C>(|list| counts.unstarted(list) * (C::SHAPE.batch / batch_on(counts, list)))
}

#[inline(always)]
fn stack_limit<C: Counts>(counts: &C) -> u32 {
    counts.capacity().tasks - C::SHAPE.batch * C::SHAPE.width
}

#[inline(always)]
fn has_room_for_ranges<C: Counts>(counts: &C) -> bool {
    C::SHAPE.ranges == 0 || counts.ranges() + C::SHAPE.batch <= counts.capacity().ranges
}

#[inline(always)]
fn is_crowded<C: Counts>(counts: &C) -> bool {
    let ranges = !has_room_for_ranges(counts);
    (longest_stack(counts).1 > stack_limit(counts)) | (counts.free_frames() < C::SHAPE.batch) | ranges
}

/// Whether there is nothing to see to before the next batch. If so, the worker may run the [`full_batch`];
/// if there is none, [expand](should_expand); and if it has no ranges and no [reserves](has_reserves), run the
/// [`partial_batch`].
#[inline(always)]
pub fn is_clear<C: Counts>(counts: &C) -> bool {
    !counts.is_check_due()
        & !is_crowded(counts)
        & (counts.completions() < C::SHAPE.batch)
        & (load(counts) < counts.give_at())
}

/// Whether there is work outside the tier: a backlog, or detached tasks.
#[inline(always)]
pub fn has_reserves(counts: &impl Counts) -> bool {
    counts.packets() | counts.detached() != 0
}

/// The children in the newest ranges at which the worker should give some before it expands any.
#[inline(always)]
pub fn too_many_to_expand<C: Counts>(counts: &C) -> u32 {
    counts.give_at().saturating_sub(load(counts))
}

/// A full batch, or an empty one if there is none.
///
/// Resuming comes first, since it frees frames. Of the starts, the shortest full stack comes first:
/// stacks that only end tasks stay drained, and the tree is walked depth first. But where each has many
/// paths, none only ends tasks, and the longest is the likeliest to spill.
#[inline(always)]
pub fn full_batch<C: Counts>(counts: &C) -> Pick {
    let (batch, mut list, mut extra) = (C::SHAPE.batch, 0, u32::MAX);
    for other in 0..C::SHAPE.lists {
        let over = counts.unstarted(other).wrapping_sub(batch_on(counts, other));
        let over = if C::SHAPE.has_many_paths() && over as i32 >= 0 { i32::MAX as u32 - over } else { over };
        (list, extra) = if other == 0 || over < extra { (other, over) } else { (list, extra) };
    }
    let (ready_list, ready) = longest_ready(counts);
    let resume = ready >= batch;
    let exists = resume | (extra as i32 >= 0);
    fitted(counts, Pick { list: if resume { ready_list } else { list }, resume, count: if exists { batch } else { 0 } })
}

/// The batch to run when there is no full one: the longest list. Stacks whose last batch had
/// children go before the others, since running them may fill the others.
#[inline(always)]
pub fn partial_batch<C: Counts>(counts: &C) -> Pick {
    let (list, rank) = longest::<C>(|list| {
        let len = counts.unstarted(list);
        len + if C::SHAPE.lists > 1 && len > 0 && counts.spawns(list) { SPAWNS } else { 0 }
    });
    let (ready_list, ready) = longest_ready(counts);
    let resume = ready > rank;
    fitted(
        counts,
        Pick {
            list: if resume { ready_list } else { list },
            resume,
            count: if resume { ready } else { rank % SPAWNS },
        },
    )
}

/// Cuts a batch down to one task, if each takes the warp.
#[inline(always)]
fn fitted(counts: &impl Counts, batch: Pick) -> Pick {
    if counts.is_by_warp(batch.list) { Pick { count: batch.count.min(1), ..batch } } else { batch }
}

/// Completions wait until they fill a batch, unless the worker has `just_checked` or has nothing else to do.
#[inline(always)]
pub fn next_step<C: Counts>(counts: &C, just_checked: bool) -> Step {
    if is_crowded(counts) {
        return make_room(counts);
    }
    let (full, partial, completions) = (full_batch(counts), partial_batch(counts), counts.completions());
    if (partial.count | counts.ranges() == 0) & !has_reserves(counts) {
        return if completions > 0 { Step::CountOff } else { Step::Steal };
    }
    if (completions >= C::SHAPE.batch) | just_checked & (completions > 0) {
        return Step::CountOff;
    }
    if counts.give_at() != u32::MAX
        && let Some(step) = giving::offer(counts, if full.count > 0 { full } else { partial })
    {
        return step;
    }
    if full.count > 0 {
        Step::Run(full)
    } else if let Some(step) = make_tasks(counts, Step::Expand) {
        step
    } else if counts.packets() > 0 {
        Step::Refill
    } else {
        Step::Run(partial)
    }
}

/// Whether new tasks should come from the ranges. A batch of detached tasks goes before them: it already takes up
/// memory, and a loop whose body detaches would else make all its tasks before it ran one.
#[inline(always)]
pub fn should_expand<C: Counts>(counts: &C) -> bool {
    counts.ranges() > 0 && counts.detached() < C::SHAPE.batch
}

/// A step that makes tasks out of ranges, by `expand`, or else out of detached children.
#[inline(always)]
fn make_tasks(counts: &impl Counts, expand: Step) -> Option<Step> {
    if should_expand(counts) { Some(expand) } else { (counts.detached() != 0).then_some(Step::Adopt) }
}

#[inline(always)]
fn make_room<C: Counts>(counts: &C) -> Step {
    let (batch, ranges, (list, len)) = (C::SHAPE.batch, counts.ranges(), longest_stack(counts));
    let ready = longest_ready(counts);
    let resume = Step::Run(fitted(counts, Pick { list: ready.0, resume: true, count: ready.1.min(batch) }));
    if C::SHAPE.has_many_paths() && ready.1 > 0 && len <= stack_limit(counts) && has_room_for_ranges(counts) {
        // Such lists hold many frames that are ready, and resuming even a few costs less than a spill.
        return resume;
    }
    Step::Share(if ranges > batch && len <= stack_limit(counts) {
        Share::Spill(Portion::one(Stack::RANGES, (ranges / 2).min(batch)))
    } else if len >= 2 * batch {
        Share::Spill(Portion::one(Stack(list), batch))
    } else if counts.free_frames() + total::<C>(|list| counts.ready(list)) < counts.capacity().frames {
        Share::SpillFrames
    } else {
        // Every frame in use is ready, and a resume needs no free one.
        return resume;
    })
}
