//! Turning ranges, and detached children, into tasks, a batch at a time.

use super::Runner;
use crate::run::Context;
use crate::store::{Link, Parent, Range, Stacks};
use crate::sys::{self, Address, Global, Mask, Number, PerLane, Word, Words};
use crate::task::{Detached, DetachedTask, Form, Tasks};

/// A task on its way from the pool to a stack.
#[derive(Clone, Copy)]
struct Arrival {
    link: Link,
    /// The address of its arguments, and how many words they take.
    arguments: u32,
    words: u32,
    /// For a task of a loop, its number. Its link then names the loop's block, where its arguments stay.
    number: Option<u32>,
}

impl Arrival {
    const NONE: Self = Self { link: Link { parent: Parent::NOBODY, cell: 0 }, arguments: 0, words: 0, number: None };
}

/// Takes a batch of children from the newest ranges; or, if they are `too_many`, says so.
///
/// # Safety
/// Each stack has room for a batch.
#[inline]
pub unsafe fn expand<P: Tasks>(runner: &mut Runner<P>, too_many: u32) -> bool {
    let Runner { context, tier, recorder, .. } = runner;
    let (mut paths, mut arrivals) = (PerLane::new(|_| 0), PerLane::new(|_| Arrival::NONE));
    let Some(count) = tier.ranges.take_batch(
        too_many,
        // SAFETY: the number is one of the range's.
        #[inline(always)]
        |lane, range, number| (paths[lane], arrivals[lane]) = unsafe { child_of::<P>(context.pool(), range, number) },
    ) else {
        return true;
    };
    recorder.note_created(count);
    // SAFETY: there is room, and each parent counts the children of its range.
    unsafe { push(*context, &mut tier.stacks, sys::lowest(count), &paths, &arrivals) };
    false
}

/// The path of child `number` of a range, and where its arguments are.
///
/// # Safety
/// The range has that child, which has not started.
#[inline(always)]
unsafe fn child_of<P: Tasks>(pool: Global, Range { parent, block, form, .. }: Range, number: u32) -> (u32, Arrival) {
    if let Some(path) = form.loop_path() {
        return (path, Arrival { link: Link { parent, cell: block }, number: Some(number), ..Arrival::NONE });
    }
    // SAFETY: each use below is for a word that a group's form gives this child: of its row, or its path.
    let read = |at| unsafe { Number::new(pool.at(at)) }.get();
    let (entry, words) = if P::SHAPE.is_block_mode() || P::SHAPE.has_warps() && form == Form::TABLE {
        (read(block + 2 * number), read(block + 2 * number + 1))
    } else {
        (block + number * form.stride(), form.stride() - 1)
    };
    let path = if P::SHAPE.paths > 1 { read(entry) } else { 0 };
    (path, Arrival { link: Link { parent, cell: entry + 1 }, arguments: entry + 1, words, number: None })
}

/// Queues up to a batch of detached children.
///
/// # Safety
/// Each stack has room for a batch.
#[inline(always)]
pub unsafe fn adopt_detached<P: Tasks>(runner: &mut Runner<P>) {
    let Runner { context, tier, recorder, .. } = runner;
    let detached = Detached::of(*context);
    let (lanes, tasks) = detached.take(P::SHAPE.batch);
    let arrivals = PerLane::new(|lane| {
        let DetachedTask { arguments, words, .. } = tasks[lane];
        #[cfg(feature = "profiling")]
        if sys::measures_span() && lane.is_in(lanes) {
            let link = Link::to(Parent::of_origin(crate::task::Origin::of(tasks[lane])));
            return Arrival { link, arguments, words, ..Arrival::NONE };
        }
        Arrival { arguments, words, ..Arrival::NONE }
    });
    recorder.note_created(lanes.count_ones());
    // SAFETY: there is room, and nobody waits for these. Their blocks are freed only once they have been read.
    unsafe {
        push(*context, &mut tier.stacks, lanes, &PerLane::new(|lane| tasks[lane].path), &arrivals);
        #[cfg(feature = "profiling")]
        if sys::measures_span() {
            return;
        }
        sys::among(lanes, |lane| detached.free(tasks[lane]));
    }
}

/// # Safety
/// As for [`Stacks::push`]. Each lane's arrival is a task on its path, whose arguments are where it says.
#[inline(always)]
unsafe fn push<P: Tasks>(
    context: Context,
    stacks: &mut Stacks<P>,
    lanes: Mask,
    paths: &PerLane<u32>,
    arrivals: &PerLane<Arrival>,
) {
    // SAFETY: the stacks have room, and nobody writes an unstarted task's arguments.
    unsafe {
        stacks.push(
            lanes,
            paths,
            #[inline(always)]
            |lane, value| {
                let Arrival { link, arguments, words, number } = arrivals[lane];
                value.load_up_to(P::SHAPE.argument_words, Words::new(context.pool().at(arguments), words));
                value.0[0] = number.map_or(value.0[0], Word::new);
                link
            },
        );
    }
}
