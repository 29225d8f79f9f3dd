//! Running one batch: taking its tasks, then filing the children and results that come out.

use core::mem::MaybeUninit;

use super::link::{Link, Parent};
use super::segment::{FutureSlot, Home};
use super::storage::Storage;
use super::{Batch, Ended, Worker};
use crate::abi::{FrameWords, Report, word_of, worker};
use crate::data::Encoder;
use crate::port::{MAX_WIDTH, State};
use crate::program::{List, Place, Tasks, Visitor};
use crate::range::Range;
use crate::sys::{self, Lane, Local, Mask, PerLane};
use crate::task::{Function, words_of};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    /// The lane had no task.
    Idle,
    Done,
    Waiting,
}

/// What the scheduler holds of one lane's task, beside its [`State`] and its future.
#[derive(Clone, Copy)]
struct Held {
    outcome: Outcome,
    link: Link,
    home: Home,
    /// The frame that a waiting task was given.
    slot: u32,
}

/// The lanes of a batch after their segments.
struct Lanes<'a> {
    held: PerLane<Held>,
    states: &'a PerLane<MaybeUninit<State>>,
}

impl Lanes<'_> {
    /// Runs `f` on the lanes whose segment ended in `outcome`; the others give `false`.
    #[inline(always)]
    fn test(&self, lane: Lane, outcome: Outcome, f: impl FnOnce(&State) -> bool) -> bool {
        // SAFETY: a lane that has an outcome has run a segment, which starts by resetting its state.
        self.held[lane].outcome == outcome && f(unsafe { self.states[lane].assume_init_ref() })
    }

    #[inline(always)]
    fn on(&self, lane: Lane, outcome: Outcome, f: impl FnOnce(&State)) {
        self.test(lane, outcome, |state| {
            f(state);
            true
        });
    }
}

struct Run<'a, P> {
    worker: &'a mut Worker<P>,
    batch: Batch,
    result: &'a mut Result<(), Ended>,
}

impl<P: Tasks> Visitor for Run<'_, P> {
    #[inline(always)]
    fn wants<T: Function<Output: 'static>>(&mut self, place: Place) -> bool {
        self.batch.path < place.first_path + T::QUEUES
    }

    /// It is inlined late, not `always`: optimised outside the scheduler's loop first, its variables
    /// that some lanes leave unset are not taken to carry values from one batch to the next.
    #[inline]
    fn visit<T: Function<Output: 'static>>(self, place: Place) {
        let path = if T::QUEUES == 1 { place.first_path } else { self.batch.path };
        // Starts and resumes each get code of their own, without the other's branches, but one slot.
        let (mut futures, count) = (PerLane::uninit(), self.batch.count);
        *self.result = if T::WAITS.any && self.batch.resume {
            self.worker.run_function::<T, _>(T::start::<P>, &mut futures, place, Batch { path, resume: true, count })
        } else {
            self.worker.run_function::<T, _>(T::start::<P>, &mut futures, place, Batch { path, resume: false, count })
        };
    }
}

/// Calls `f` for each possible child of a `join`, unrolled so that the children stay in registers.
#[inline(always)]
fn each_child(width: u32, mut f: impl FnMut(usize)) {
    const { assert!(MAX_WIDTH == 4) };
    macro_rules! unrolled {
        ($($index:literal)*) => { $(if $index < width { f($index) })* };
    }
    unrolled!(0 1 2 3);
}

impl<P: Tasks> Worker<P> {
    #[inline(always)]
    pub(super) fn run(&mut self, batch: Batch) -> Result<(), Ended> {
        let mut result = Ok(());
        P::List::dispatch(Place::FIRST, Run { worker: self, batch, result: &mut result });
        result
    }

    #[inline(always)]
    fn run_function<T: Function, F: Future>(
        &mut self,
        start: impl Fn() -> F,
        futures: &mut PerLane<MaybeUninit<FutureSlot<F>>>,
        place: Place,
        batch: Batch,
    ) -> Result<(), Ended> {
        let first = self.take(batch, place);
        let mut states = PerLane::uninit();
        let mut held = PerLane::new(|_| Held {
            outcome: Outcome::Idle,
            link: Link::to(Parent::NOBODY),
            home: Home::NONE,
            slot: 0,
        });
        let began = self.recorder.begin_batch();
        sys::first(
            batch.count,
            #[inline(always)]
            |lane| {
                let (state, held) = (State::reset(&mut states[lane], batch.resume), &mut held[lane]);
                let frame = self.fetch::<T>(batch, first + lane.index(), lane, state, &mut held.link);
                held.home = Home::prepare::<P, T>(self.context, lane, frame);
                let done = if P::SHAPE.is_block_mode() {
                    crate::block::segment::post::<T>(place, frame, held.home.block, state);
                    true
                } else {
                    super::segment::run::<P, T, F>(self.context, &start, frame, &mut futures[lane], held.home, state)
                };
                held.outcome = if done { Outcome::Done } else { Outcome::Waiting };
            },
        );
        if P::SHAPE.is_block_mode() {
            sys::block::run(crate::block::segment::run_on_thread::<P>);
            sys::first(1, |lane| {
                let done = crate::block::segment::fetch_outcome::<P, T>(State::reset(&mut states[lane], false));
                held[lane].outcome = if done { Outcome::Done } else { Outcome::Waiting };
            });
        }
        self.check_lanes()?;
        let mut lanes = Lanes { held, states: &states };
        self.recorder.end_batch(began, batch, place.index, &states);
        sys::sync();
        let free = self.tier.free;
        if T::WAITS.any {
            self.suspend::<T, F>(&mut lanes, futures, place);
        }
        if !batch.resume {
            self.tier.note_children(batch.path, self.tier.free != free);
        }
        self.deliver::<T>(&lanes);
        self.recorder.note_live(|| self.tier.capacity.frames - self.tier.free + self.tier.tasks.total());
        sys::sync();
        Ok(())
    }

    /// Pops the batch from its list, and gives the index of its first entry.
    #[inline(always)]
    fn take(&mut self, batch: Batch, place: Place) -> u32 {
        if P::SHAPE.tasks > 1 {
            sys::first(1, |_| self.context.local.at(worker::TASK).set(place.index));
            sys::sync();
        }
        self.tally.batches += 1;
        if batch.resume {
            self.tally.resumed += batch.count;
            self.tier.free += batch.count;
            let first = self.tier.ready.get(batch.path) - batch.count;
            self.tier.ready.set(batch.path, first);
            first
        } else {
            self.tally.started += batch.count;
            let first = self.tier.tasks.get(batch.path) - batch.count;
            self.tier.tasks.set(batch.path, first);
            first
        }
    }

    /// Reads one lane's link, and its arguments or where its frame keeps its future.
    #[inline(always)]
    fn fetch<T: Function>(
        &self,
        batch: Batch,
        index: u32,
        lane: Lane,
        state: &mut State,
        link: &mut Link,
    ) -> Option<Local> {
        if batch.resume {
            let slot = self.tier.ready_entry(batch.path, index).get();
            self.tier.free_entry(self.tier.free - 1 - lane.index()).set(slot);
            let frame = self.tier.frame(slot);
            *link = Link::read(&P::SHAPE, frame.at(FrameWords::LINK));
            Some(frame.at(P::SHAPE.frame_future()))
        } else {
            let task = self.tier.task(batch.path, index);
            *link = Link::read(&P::SHAPE, task);
            state.value.load(task.at(P::SHAPE.link_words), const { words_of::<T::Input>() });
            None
        }
    }

    /// One vote finds both whether a look is due and whether a lane has left after a fault.
    #[inline(always)]
    fn check_lanes(&mut self) -> Result<(), Ended> {
        let calm = sys::ticks().wrapping_sub(self.timer.looked) < self.timer.interval;
        self.timer.late = !sys::ballot(|_| calm);
        if self.timer.late != 0 && sys::ballot(|_| true) != Mask::MAX { Err(Ended) } else { Ok(()) }
    }

    /// Gives each waiting task a frame, and pushes its children.
    #[inline(always)]
    fn suspend<T: Function, F>(
        &mut self,
        lanes: &mut Lanes<'_>,
        futures: &PerLane<MaybeUninit<FutureSlot<F>>>,
        place: Place,
    ) {
        let waiting = sys::ballot(|lane| lanes.held[lane].outcome == Outcome::Waiting);
        if waiting == 0 {
            return;
        }
        self.tier.free -= waiting.count_ones();
        sys::each(
            #[inline(always)]
            |lane| {
                let mut slot = 0;
                lanes.on(
                    lane,
                    Outcome::Waiting,
                    #[inline(always)]
                    |state| {
                        slot = self.tier.free_entry(self.tier.free + lane.rank(waiting)).get();
                        let (frame, held) = (self.tier.frame(slot), &lanes.held[lane]);
                        frame.at(FrameWords::PENDING).set(state.request().children);
                        held.link.write(&P::SHAPE, frame.at(FrameWords::LINK));
                        if P::SHAPE.paths > 1 {
                            frame.at(P::SHAPE.frame_path()).set(place.first_path + state.request().queue);
                        }
                        super::segment::save::<P, T, F>(
                            frame.at(P::SHAPE.frame_future()),
                            &futures[lane],
                            held.home,
                            state,
                        );
                    },
                );
                lanes.held[lane].slot = slot;
            },
        );
        if T::WAITS.width > 0 {
            self.push_joined::<T>(lanes, waiting);
        }
        if T::WAITS.ranges {
            self.push_ranges(lanes);
        }
    }

    /// Siblings are pushed side by side: they then tend to finish in one batch, which frees their
    /// parent's frame soonest.
    #[inline(always)]
    fn push_joined<T: Function>(&mut self, lanes: &Lanes<'_>, waiting: Mask) {
        let width = T::WAITS.width;
        if P::SHAPE.paths == 1 && T::WAITS.alike {
            let len = self.tier.tasks.get(0);
            sys::each(
                #[inline(always)]
                |lane| {
                    let first = len + width * lane.rank(waiting);
                    each_child(
                        width,
                        #[inline(always)]
                        |child| self.write_child::<T>(lanes, lane, child, 0, first + child as u32),
                    );
                },
            );
            self.recorder.note_created(width * waiting.count_ones());
            return self.tier.tasks.set(0, len + width * waiting.count_ones());
        }
        // For each lane, the paths of the children still to push, plus one, a byte each.
        let mut left = PerLane::new(
            #[inline(always)]
            |lane| {
                let mut paths = 0;
                lanes.on(
                    lane,
                    Outcome::Waiting,
                    #[inline(always)]
                    |state| {
                        each_child(
                            width,
                            #[inline(always)]
                            |child| {
                                let exists = T::WAITS.alike
                                    || state.request().block == 0 && (child as u32) < state.request().children;
                                paths |= if exists { (state.child(child).path + 1) << (8 * child) } else { 0 };
                            },
                        );
                    },
                );
                paths
            },
        );
        while let pushing @ 1.. = sys::ballot(|lane| left[lane] != 0) {
            let paths = left.on(pushing.trailing_zeros());
            let code = paths >> (paths.trailing_zeros() & 24) & 0xff;
            let (mut offsets, mut total) = (PerLane::new(|_| 0), 0);
            each_child(
                width,
                #[inline(always)]
                |child| {
                    let these = sys::ballot(|lane| left[lane] >> (8 * child) & 0xff == code);
                    sys::each(|lane| offsets[lane] += lane.rank(these));
                    total += these.count_ones();
                },
            );
            let len = self.tier.tasks.get(code - 1);
            sys::each(
                #[inline(always)]
                |lane| {
                    each_child(
                        width,
                        #[inline(always)]
                        |child| {
                            if left[lane] >> (8 * child) & 0xff == code {
                                self.write_child::<T>(lanes, lane, child, code - 1, len + offsets[lane]);
                                offsets[lane] += 1;
                                left[lane] &= !(0xff << (8 * child));
                            }
                        },
                    );
                },
            );
            self.recorder.note_created(total);
            self.tier.tasks.set(code - 1, len + total);
        }
    }

    #[inline(always)]
    fn write_child<T: Function>(&self, lanes: &Lanes<'_>, lane: Lane, child: usize, path: u32, index: u32) {
        lanes.on(
            lane,
            Outcome::Waiting,
            #[inline(always)]
            |state| {
                let (child, held, task) = (state.child(child), &lanes.held[lane], self.tier.task(path, index));
                let link = match const { Storage::of::<P, T>() } {
                    Storage::Pool { .. } => {
                        Link { parent: Parent::private(held.slot, 0), cell: held.home.block + child.landing }
                    }
                    _ => Link::to(Parent::private(held.slot, P::SHAPE.frame_future() + child.landing)),
                };
                link.write(&P::SHAPE, task);
                child.arguments.store_some(task.at(P::SHAPE.link_words), child.words, P::SHAPE.argument_words);
            },
        );
    }

    #[inline(always)]
    fn push_ranges(&mut self, lanes: &Lanes<'_>) {
        let ranged = sys::ballot(|lane| lanes.test(lane, Outcome::Waiting, |state| state.request().block != 0));
        sys::among(ranged, |lane| {
            lanes.on(lane, Outcome::Waiting, |state| {
                let parent = Parent::private(lanes.held[lane].slot, 0).0;
                let range = Range {
                    parent,
                    next: 0,
                    end: state.request().children,
                    block: state.request().block,
                    form: state.request().form,
                };
                range.write(self.tier.range(self.tier.ranges + lane.rank(ranged)));
            });
        });
        self.tier.ranges += ranged.count_ones();
        if P::SHAPE.is_block_mode() {
            let childless =
                sys::ballot(|lane| lanes.test(lane, Outcome::Waiting, |state| state.request().children == 0));
            self.tier.make_ready(childless, &PerLane::new(|lane| lanes.held[lane].slot));
        }
    }

    /// Writes each result where its link says, and counts the child off its parent.
    #[inline(always)]
    fn deliver<T: Function>(&mut self, lanes: &Lanes<'_>) {
        let words = const { words_of::<T::Output>() };
        let pool = self.context.pool;
        let is_last = sys::ballot(
            #[inline(always)]
            |lane| {
                lanes.test(
                    lane,
                    Outcome::Done,
                    #[inline(always)]
                    |state| {
                        let Held { link: Link { parent, cell }, home, .. } = lanes.held[lane];
                        home.release::<P, T>(self.context, lane);
                        if cell != 0 {
                            state.value.store_global(pool, cell, words);
                        }
                        parent.is_private() && {
                            let frame = self.tier.frame(parent.slot());
                            if cell == 0 {
                                state.value.store(frame.at(parent.word()), words);
                            }
                            // Only this warp touches the frame, and it synchronises before resuming it.
                            frame.at(FrameWords::PENDING).add(u32::MAX) == 1
                        }
                    },
                )
            },
        );
        let public =
            sys::ballot(|lane| lanes.test(lane, Outcome::Done, |_| !lanes.held[lane].link.parent.is_private()));
        self.tier.make_ready(is_last, &PerLane::new(|lane| lanes.held[lane].link.parent.slot()));
        if public != 0 {
            self.deliver_public::<T>(lanes, public);
        }
    }

    /// The results are written now; the parents hear of them at the next settlement.
    #[inline(always)]
    fn deliver_public<T: Function>(&mut self, lanes: &Lanes<'_>, public: Mask) {
        let pool = self.context.pool;
        let owed = sys::ballot(|lane| lanes.held[lane].link.parent.record() != 0) & public;
        sys::among(
            public,
            #[inline(always)]
            |lane| {
                lanes.on(
                    lane,
                    Outcome::Done,
                    #[inline(always)]
                    |state| {
                        let Link { parent, cell } = lanes.held[lane].link;
                        if parent.record() != 0 {
                            if cell == 0 {
                                state.value.store_global(
                                    pool,
                                    parent.record() + parent.word(),
                                    const { words_of::<T::Output>() },
                                );
                            }
                            self.tier.owed_entry(self.tier.owed + lane.rank(owed)).set(parent.record());
                        } else if parent == Parent::HOST {
                            // SAFETY: the segment left its result there. The host becomes its owner.
                            let result = core::mem::ManuallyDrop::new(unsafe { state.value.take::<T::Output>() });
                            Encoder::report(&*result, pool, word_of!(Report, result));
                        }
                    },
                );
            },
        );
        self.tier.owed += owed.count_ones();
    }
}
