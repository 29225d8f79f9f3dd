//! Filing the tasks of a batch that wait, and their children.

use core::mem::MaybeUninit;

use super::ending::Ending;
use super::outcome::Outcome;
use super::segment::{self, FutureSlot};
use crate::observe::Recorder;
use crate::store::{Link, NewTask, Parent, Range, Slot, Stacks, Tier, each_child};
use crate::sys::{Lane, Mask, PerLane};
use crate::task::{Function, Place, Request, Storage, Tasks, Waiting, is_joint};

/// Gives each waiting task a frame, whose slot it leaves in `slots`, and pushes its children. Those of a
/// `join` are left to the `ending`, if there is one.
///
/// # Safety
/// The outcome and the futures are those of a batch of `T`, which is at `place`. The tier has a free frame
/// for each lane, and room for their children.
#[inline(always)]
pub(super) unsafe fn suspend<P: Tasks, T: Function, F>(
    tier: &mut Tier<P>,
    (recorder, ending): (&mut Recorder, Option<&mut Ending>),
    outcome: &Outcome<'_>,
    futures: &PerLane<MaybeUninit<FutureSlot<F>>>,
    place: Place,
    slots: &mut PerLane<Slot>,
) {
    let mask = outcome.waiting.mask();
    if mask == 0 {
        return;
    }
    // SAFETY: there are frames enough, and only waiting lanes get one. Their children are pushed below.
    unsafe {
        tier.frames.allocate(
            (outcome.waiting, mask),
            #[inline(always)]
            |lane, slot, frame| {
                let (request, held) = (outcome.wait(lane).request(), &outcome.held[lane]);
                slots[lane] = slot;
                frame.fill(request.children, held.link, place.first_path + request.queue);
                segment::save::<P, T, F>(&frame, &futures[lane], held.pinned, request);
            },
        );
    }
    if T::WAITS.width > 0
        && let Some(ending) = ending
    {
        outcome.waiting.each(
            #[inline(always)]
            |lane| {
                // SAFETY: the lane is waiting, has that frame, and is asked only for children that it has.
                each_child(
                    T::WAITS.width,
                    #[inline(always)]
                    |index| unsafe {
                        if has_child::<T>(outcome.wait(lane), index) {
                            ending.add_child::<P>(lane, index, child::<P, T>(outcome, lane, slots[lane], index));
                        }
                    },
                );
            },
        );
    } else if T::WAITS.width > 0 {
        // SAFETY: the stacks have room, and each of those frames counts its lane's children.
        recorder.note_created(unsafe { push_joined::<P, T>(&mut tier.stacks, outcome, mask, slots) });
    }
    if T::WAITS.ranges {
        // SAFETY: only waiting lanes are asked. A wait has a block only if it is a range with children, which
        // its frame counts, and there is room for it.
        unsafe {
            let request = |lane| outcome.wait(lane).request();
            tier.ranges.push(outcome.waiting.filter(|lane| request(lane).block != 0), |lane| {
                let Request { children, block, form, .. } = *request(lane);
                Range { parent: Parent::private(slots[lane]), next: 0, end: children, block, form }
            });
            if is_joint::<T>() {
                // A block or a warp suspends even with nothing to wait for.
                tier.frames.make_ready(outcome.waiting.filter(|lane| request(lane).children == 0), |lane| slots[lane]);
            }
        }
    }
}

/// Whether anything could come of the order in which the tasks of a program of only `T` run.
///
/// Nothing can if they are given only plain values and call nothing. Such tasks are so short that their time is the
/// scheduler's, and a recursion tends to name its largest child first. Leaving that one for last keeps the tier shallow.
const fn shows_order<T: Function>() -> bool {
    T::WAITS.slow || !T::TAKES_PLAIN
}

/// Pushes the children of the `join`s of the waiting lanes, whose `mask` it is, and says how many they were.
///
/// # Safety
/// The outcome is that of a batch of `T`, whose waiting lanes have the frames in `slots`. The stacks have room.
#[inline(always)]
unsafe fn push_joined<P: Tasks, T: Function>(
    stacks: &mut Stacks<P>,
    outcome: &Outcome<'_>,
    mask: Mask,
    slots: &PerLane<Slot>,
) -> u32 {
    let width = T::WAITS.width;
    if P::SHAPE.paths == 1 && T::WAITS.alike {
        // SAFETY: every waiting lane is at a `join` of `width` children.
        unsafe {
            stacks.push_siblings(
                (outcome.waiting, mask),
                (width, shows_order::<T>()),
                #[inline(always)]
                |lane, index| child::<P, T>(outcome, lane, slots[lane], index),
            );
        }
        return width * mask.count_ones();
    }
    let lists = PerLane::new(
        #[inline(always)]
        |lane| {
            let mut lists = 0;
            if outcome.waiting.has(lane) {
                // SAFETY: the lane is waiting.
                let wait = unsafe { outcome.wait(lane) };
                each_child(
                    width,
                    #[inline(always)]
                    |index| {
                        // SAFETY: it is asked only of a `join` that has that child.
                        let code = || P::LISTS.of(unsafe { wait.child(index) }.path) + 1;
                        lists |= if has_child::<T>(wait, index) { code() << (8 * index) } else { 0 };
                    },
                );
            }
            lists
        },
    );
    // SAFETY: `lists` names only children that exist, whose paths `path_of` has checked.
    unsafe {
        stacks.push_mixed_siblings(
            (outcome.waiting, lists),
            width,
            #[inline(always)]
            |lane, index| child::<P, T>(outcome, lane, slots[lane], index),
        )
    }
}

/// Whether a wait of `T` is a `join` of more than `index` children. One with no block is a `join`.
#[inline(always)]
fn has_child<T: Function>(wait: Waiting<'_>, index: usize) -> bool {
    T::WAITS.alike || wait.request().block == 0 && (index as u32) < wait.request().children
}

/// # Safety
/// The lane's task is of `T`, has the frame in `slot`, and is at a `join` of more than `index` children.
#[gtap_macros::inlined]
unsafe fn child<'a, P: Tasks, T: Function>(outcome: &Outcome<'a>, lane: Lane, slot: Slot, index: usize) -> NewTask<'a> {
    // SAFETY: the lane is at such a `join`.
    let (child, parent) = (unsafe { outcome.wait(lane).child(index) }, Parent::private(slot));
    let link = match const { Storage::of::<P, T>() } {
        Storage::Pool { .. } => Link { parent, cell: outcome.held[lane].pinned + child.landing },
        // SAFETY: the landing is inside the future, which is kept in the frame.
        _ => Link::to(unsafe { parent.with_word(P::SHAPE.frame_future() + child.landing) }),
    };
    NewTask { link, path: child.path, arguments: &child.arguments, words: child.words }
}
