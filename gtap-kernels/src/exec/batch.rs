//! Taking a batch from the tier, and running a segment of each of its tasks.

use core::mem::MaybeUninit;

use super::deliver::deliver;
use super::ending::{self, Ending};
use super::outcome::{Held, Outcome};
use super::segment::{self, FutureSlot};
#[cfg(feature = "profiling")]
use super::span::{Ends, Turn};
use super::suspend::suspend;
use super::{Runner, block};
use crate::abi::worker;
use crate::observe::{Recorder, Timing};
use crate::run::{Context, Ended, all_lanes_alive};
use crate::store::{Frame, Link, Parent, Slot, Tier};
use crate::sys::{self, Address, Lane, PerLane, Subset, Word};
use crate::task::{Batch, Function, List, LoopBlock, Pace, Place, State, Tasks, Tile, Visitor};
use crate::task::{entry_words, is_joint, words_of};

/// Finds the function whose path a batch is on. Only [`Runner::run`] makes one.
struct Dispatch<'a, P> {
    runner: &'a mut Runner<P>,
    batch: Batch,
    ending: &'a mut Ending,
    result: &'a mut Result<(), Ended>,
}

impl<P: Tasks> Visitor for Dispatch<'_, P> {
    #[inline(always)]
    fn is_before(&self, place: Place) -> bool {
        self.batch.path < place.first_path
    }

    #[inline(always)]
    fn visit<T: Function<Output: 'static>>(self, place: Place) {
        if T::WALK_WORDS == 0 {
            let ending = const { ending::is_left_by::<P, T>() }.then_some(self.ending);
            // SAFETY: it is the batch that `run` was given, and its path is among those of `T`.
            *self.result = unsafe { self.runner.run_either::<T>(place, self.batch, ending) };
        }
    }
}

impl<P: Tasks> Runner<P> {
    /// Runs one batch, of any function but a walk.
    ///
    /// # Safety
    /// The tier has the batch, and the room that the [policy](crate::policy) keeps for one. A kernel calls
    /// this from just one place, which [`segment`] relies on.
    #[inline(always)]
    pub unsafe fn run(&mut self, batch: Batch) -> Result<(), Ended> {
        let (mut result, mut ending) = (Ok(()), Ending::new());
        P::List::dispatch(Place::FIRST, Dispatch { runner: self, batch, ending: &mut ending, result: &mut result });
        if const { ending::is_shared::<P>() } && result.is_ok() {
            // SAFETY: it has the batch's children and parents, for which the policy has kept room.
            self.recorder.note_created(unsafe { ending.finish(&mut self.tier) });
            self.recorder.note_live(|| self.tier.live());
            sys::sync();
        }
        result
    }

    /// It is inlined late, not `always`: optimised outside the scheduler's loop first, its variables
    /// that some lanes leave unset are not taken to carry values from one batch to the next.
    ///
    /// # Safety
    /// As for [`run`](Self::run). The batch is of the function `T`, which is at `place`.
    #[inline]
    unsafe fn run_either<T: Function>(
        &mut self,
        place: Place,
        batch: Batch,
        ending: Option<&mut Ending>,
    ) -> Result<(), Ended> {
        // This folds each test of it, even before it is inlined.
        let ending = ending.filter(|_| const { ending::is_left_by::<P, T>() });
        let path = if T::QUEUES == 1 { place.first_path } else { batch.path };
        // Starts and resumes each get code of their own, without the other's branches, but one slot.
        let count = if T::BY_WARP { 1 } else { batch.count };
        let (mut futures, start) = (PerLane::uninit(), T::start::<P>);
        // SAFETY: it is the same batch, and `start` makes the futures of `T`.
        unsafe {
            if T::WAITS.any && batch.resume {
                self.run_function::<T, _>(start, &mut futures, place, Batch { path, resume: true, count }, ending)
            } else {
                self.run_function::<T, _>(start, &mut futures, place, Batch { path, resume: false, count }, ending)
            }
        }
    }

    /// # Safety
    /// As for [`run_either`](Self::run_either), and `start` makes the futures of `T`.
    #[gtap_macros::inlined]
    unsafe fn run_function<T: Function, F: Future>(
        &mut self,
        start: impl Fn() -> F,
        futures: &mut PerLane<MaybeUninit<FutureSlot<F>>>,
        place: Place,
        batch: Batch,
        mut ending: Option<&mut Ending>,
    ) -> Result<(), Ended> {
        let context = self.context;
        // SAFETY: the tier has the batch, and each of its lanes calls `fetch` below.
        let first = unsafe { self.pop(batch, place) };
        let reserved = self.tier.pinned.reserve::<T>(if batch.resume { 0 } else { batch.count });
        let mut states = PerLane::uninit();
        let mut held = PerLane::new(|_| Held { link: Link::to(Parent::NOBODY), pinned: 0 });
        let is_quick = const { Pace::applies_to::<T>() } && context.words().get(worker::QUICK_LOOP) == place.index + 1;
        #[cfg(feature = "profiling")]
        let mut turns = PerLane::new(|_| 0);
        let began = Recorder::begin_batch();
        let (mut done, mut waiting) = Subset::split_first(
            batch.count,
            // SAFETY: the lane is one of the batch's, and comes here once. So it gets a task of `T` of its own:
            // its input and a new place for its future, or the frame and the place that it had when it waited.
            #[inline(always)]
            |lane| unsafe {
                #[cfg(feature = "profiling")]
                let _turn = Turn::begin::<P>(context, lane, &mut turns[lane]);
                let (state, held) = (State::reset(&mut states[lane], batch.resume), &mut held[lane]);
                let frame = fetch::<P, T>(context, &self.tier, (batch, first), lane, state, &mut held.link);
                if is_quick {
                    state.pace = Pace::Quick;
                }
                held.pinned = match &frame {
                    Some(frame) => segment::pinned_block::<P, T>(frame),
                    None => self.tier.pinned.take::<T>(context, lane, reserved),
                };
                if T::HELPS {
                    true
                } else if is_joint::<T>() {
                    block::Mailbox::current().post::<T>(place, frame, held.pinned, state);
                    true
                } else {
                    segment::run::<P, T, F>(context, &start, frame, &mut futures[lane], held.pinned, state)
                }
            },
        );
        if T::HELPS {
            // SAFETY: the first lane has fetched the helper's input.
            unsafe { T::help::<P>(first_lanes_tile(&states)) }?;
            // A lane that has faulted has left its part undone.
            all_lanes_alive()?;
        } else if is_joint::<T>() {
            // SAFETY: the task is a warp's or a block's, and its segment was posted just now.
            let mailbox = unsafe {
                if T::BY_WARP {
                    sys::block::run_in_warp(block::run_on_lane::<P, T>);
                } else {
                    sys::block::run(block::run_on_thread::<P>);
                }
                block::Mailbox::<P>::current()
            };
            (done, waiting) =
                Subset::split_first(1, |lane| mailbox.outcome::<T>(State::reset(&mut states[lane], false)));
        }
        let outcome = Outcome { done, waiting, held, states: &states };
        let _timing =
            if T::BY_WARP { self.end_warp_segment(began, batch) } else { self.end_segments(began, batch, &outcome)? };
        #[cfg(feature = "profiling")]
        let mut outcome = outcome;
        #[cfg(feature = "profiling")]
        // SAFETY: it is this batch's outcome, with which nothing has been done yet.
        let ends =
            unsafe { Ends::of::<T>((context, &self.tier.frames), &mut outcome, (batch, place), (_timing, &turns)) };
        if const { Pace::applies_to::<T>() } && (!is_quick || self.timer.is_due()) {
            self.note_pace(&outcome, place, is_quick)?;
        }
        sys::sync();
        let free = self.tier.frames.free();
        let mut slots = PerLane::new(|_| Slot::FIRST);
        if T::WAITS.any {
            // SAFETY: these are the batch's outcome and futures, and the tier has room for its frames and children.
            unsafe {
                suspend::<P, T, F>(
                    &mut self.tier,
                    (&mut self.recorder, ending.as_deref_mut()),
                    &outcome,
                    futures,
                    place,
                    &mut slots,
                )
            };
        }
        #[cfg(feature = "profiling")]
        // SAFETY: the waiting tasks have just got those frames, and the others are delivered below.
        unsafe {
            ends.pass_on::<T>(context, &outcome, batch.count, &slots)
        };
        if !batch.resume {
            self.tier.stacks.note_spawned(P::LISTS.of(batch.path), self.tier.frames.free() != free);
        }
        // SAFETY: a task that is done has no more use for its future, and the tier has room for its parent.
        unsafe {
            self.tier.pinned.release::<T>(context, outcome.done, |lane| outcome.held[lane].pinned);
            deliver::<P, T>(
                context,
                &mut self.tier.frames,
                &mut self.tier.completions,
                ending.as_deref_mut(),
                &outcome,
            );
        }
        if ending.is_none() {
            self.recorder.note_live(|| self.tier.live());
            sys::sync();
        }
        Ok(())
    }

    /// Pops the batch from its list, and gives the index of its first entry.
    ///
    /// # Safety
    /// The list has it, and each of its lanes calls [`fetch`] next.
    #[inline(always)]
    unsafe fn pop(&mut self, batch: Batch, place: Place) -> u32 {
        if P::SHAPE.tasks > 1 {
            sys::first(1, |_| self.context.words().set(worker::TASK, place.index));
            sys::sync();
        }
        self.tally.batches += 1;
        if batch.resume {
            self.tally.resumed += batch.count;
            // SAFETY: that many are ready, and `fetch` resumes each.
            unsafe { self.tier.frames.pop_ready(batch.path, batch.count) }
        } else {
            self.tally.started += batch.count;
            // SAFETY: the stack has that many.
            unsafe { self.tier.stacks.pop(batch.path, batch.count) }
        }
    }

    /// Records the batch. One vote finds whether a lane has left after a fault, a check is due, or the
    /// recorder has more to do.
    #[inline(always)]
    fn end_segments(&mut self, began: u64, batch: Batch, outcome: &Outcome<'_>) -> Result<Timing, Ended> {
        let mut timing = Recorder::end_batch(began, batch);
        let surely_early = self.recorder.is_surely_early(&timing);
        let is_early = surely_early.unwrap_or_else(|| self.timer.is_early(sys::ticks()));
        self.timer.set_due(!sys::ballot(|_| is_early & self.recorder.is_plain(&timing)));
        if self.timer.is_due() {
            all_lanes_alive()?;
            if P::SHAPE.profiling != 0 {
                let is_early = surely_early.map_or(is_early, |_| {
                    let left = self.timer.left(sys::ticks());
                    self.recorder.expect_check_in(&timing, left);
                    left > 0
                });
                // The recorder's need must not bring a check forward.
                self.timer.set_due(!sys::ballot(|_| is_early));
                // SAFETY: the recorder asks only for lanes of the batch.
                self.recorder.examine(self.context, &mut timing, batch, |lane| unsafe { outcome.state(lane) });
            }
        }
        self.recorder.record(timing, batch);
        Ok(timing)
    }

    /// The same for a segment that had the whole warp, all of whose lanes are known to be alive.
    #[inline(always)]
    fn end_warp_segment(&mut self, began: u64, batch: Batch) -> Timing {
        let timing = self.recorder.record_warp(self.context, began, batch.path);
        self.timer.set_due(!sys::ballot(|_| self.timer.is_early(sys::ticks())));
        timing
    }

    /// Remembers whether a batch of a loop's items was short, unless one of its tasks saw the run end.
    #[inline(always)]
    fn note_pace(&self, outcome: &Outcome<'_>, place: Place, was_quick: bool) -> Result<(), Ended> {
        // SAFETY: the filter runs only on lanes that are done.
        let any = |pace| outcome.done.filter(|lane| unsafe { outcome.state(lane) }.pace == pace).mask() != 0;
        if any(Pace::CutShort) {
            return Err(Ended);
        }
        let is_quick = !self.timer.is_due() || self.timer.is_recent(sys::uniform(sys::ticks()));
        if is_quick != was_quick && any(Pace::Ran) {
            self.context.words().set_together([(worker::QUICK_LOOP, if is_quick { place.index + 1 } else { 0 })]);
        }
        Ok(())
    }
}

/// # Safety
/// The first lane's state has a helper's input.
#[inline(always)]
unsafe fn first_lanes_tile(states: &PerLane<MaybeUninit<State>>) -> Tile {
    let mut tiles = PerLane::new(|_| Tile { number: 0, step: 0, block: 0 });
    // SAFETY: that state has been reset, and holds a tile.
    sys::first(1, |lane| tiles[lane] = unsafe { states[lane].assume_init_ref().value.take() });
    let field = |of: fn(Tile) -> u32| PerLane::new(|lane| of(tiles[lane])).on(0);
    Tile { number: field(|tile| tile.number), step: field(|tile| tile.step), block: field(|tile| tile.block) }
}

/// Reads one lane's link; and its input, or else gives the frame that it resumes from.
///
/// # Safety
/// The batch is of the function `T`, has a task for this lane, and was just popped from index `first` on.
#[inline(always)]
unsafe fn fetch<P: Tasks, T: Function>(
    context: Context,
    tier: &Tier<P>,
    (batch, first): (Batch, u32),
    lane: Lane,
    state: &mut State,
    link: &mut Link,
) -> Option<Frame<P>> {
    if batch.resume {
        // SAFETY: the batch was popped from that ready list.
        let frame = unsafe { tier.frames.resume(batch.path, first, lane) };
        *link = frame.link();
        return Some(frame);
    }
    // SAFETY: the batch was popped from that stack, whose entries are those of `T`.
    let (own, arguments) = unsafe { tier.stacks.read(batch.path, first + lane.index(), const { entry_words::<T>() }) };
    *link = own;
    state.value.load(arguments);
    if T::LOOPED {
        let LoopBlock { first_result, stride } = const { LoopBlock::of::<T>() };
        // SAFETY: an entry of a loop holds the task's number, and its cell is the loop's block, which
        // starts with the input and lasts until all its tasks have finished.
        let number = unsafe {
            let number = state.value.0[0].assume_init();
            state.value.load_quads(context.pool().at(link.cell), const { words_of::<T::Input>() });
            number
        };
        state.value.0[0] = Word::new(number);
        link.cell += first_result + number * stride;
    }
    None
}
