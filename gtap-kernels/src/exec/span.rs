//! Measuring a run's span: each segment adds its time to the [trail](crate::abi::span) that led to it, and passes
//! that on to whatever had to wait for it. Every function here does nothing in a run that does not measure.

use core::mem::MaybeUninit;

use super::Runner;
use super::outcome::Outcome;
use crate::observe::{self, Timing, WalkTiming, steps_between};
use crate::run::Context;
use crate::store::{Frames, Link, Parent, Slot, Trail, Trails};
use crate::sys::{self, Lane, Mask, PerLane, Subset};
use crate::task::{Batch, Function, List, Origin, Place, Tasks, Walk, entry_words};

/// It comes before a worker's first batch.
#[inline(always)]
pub fn start<P: Tasks>(context: Context) {
    if let Some(trails) = Trails::<P>::of(context) {
        trails.format();
    }
}

/// Leaves the longest trail that ended on this worker for the host.
#[inline(always)]
pub fn finish<P: Tasks>(context: Context) {
    if let Some(trails) = Trails::<P>::of(context) {
        // SAFETY: the profile buffer has room for this worker's.
        sys::first(1, |_| unsafe { trails.last().write(observe::last_trail(context)) });
    }
}

/// Whether a batch's lanes run one after another, so that each has to be timed by itself.
const fn takes_turns<P: Tasks>() -> bool {
    !sys::LANES_IN_STEP && !P::SHAPE.is_block_mode()
}

/// Times one lane's segment until it is dropped, where lanes take turns.
pub(super) struct Turn<'a>(Option<(u64, &'a mut u32)>);

impl<'a> Turn<'a> {
    #[inline(always)]
    pub fn begin<P: Tasks>(context: Context, lane: Lane, steps: &'a mut u32) -> Self {
        let trails = if takes_turns::<P>() { Trails::<P>::of(context) } else { None };
        Self(trails.map(|trails| {
            trails.origins().begin_turn(lane);
            (sys::now_ns(), steps)
        }))
    }
}

impl Drop for Turn<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((began_ns, steps)) = self.0.take() {
            *steps = steps_between(began_ns, sys::now_ns());
        }
    }
}

/// Each lane's trail to the end of its segment, and its origin if that has still to be freed.
pub(super) struct Ends<P>(PerLane<MaybeUninit<(Trail<P>, Option<Origin>)>>);

impl<P: Tasks> Ends<P> {
    /// A detached task's link names nobody from here on.
    ///
    /// # Safety
    /// The outcome is that of `batch`, which is of `T` at `place`, and none of its tasks has been filed or delivered.
    #[inline(always)]
    pub unsafe fn of<T: Function>(
        (context, frames): (Context, &Frames<P>),
        outcome: &mut Outcome<'_>,
        (batch, place): (Batch, Place),
        (timing, turns): (Timing, &PerLane<u32>),
    ) -> Self {
        let mut ends = PerLane::uninit();
        let Some(trails) = Trails::<P>::of(context) else { return Self(ends) };
        sys::first(
            batch.count,
            // SAFETY: the lane is one of the batch's, so its parent counts it, or it has just left its frame.
            #[inline(always)]
            |lane| unsafe {
                let parent = outcome.held[lane].link.parent;
                let trail =
                    if batch.resume { trails.of_resumed(frames.resumed(lane)) } else { trails.of_child(parent) };
                let origin = if batch.resume { None } else { parent.origin() };
                if origin.is_some() {
                    outcome.held[lane].link.parent = Parent::NOBODY;
                }
                let site =
                    if T::WAITS.any && outcome.waiting.has(lane) { outcome.wait(lane).request().site } else { 0 };
                // A block task or a warp task that awaits inside a macro does not number its sites, and so has one leg.
                let leg = P::List::legs_before(place.index) + if site < T::WAITS.legs() { site } else { 0 };
                let steps =
                    if takes_turns::<P>() && !T::BY_WARP { turns[lane] } else { timing.own_steps(outcome.state(lane)) };
                ends[lane].write((trail.then(leg, steps), origin));
            },
        );
        Self(ends)
    }

    /// Gives each trail to its task's new frame or to its parent, and to the children that it detached.
    ///
    /// # Safety
    /// It is the same outcome, of `count` lanes. Those that wait have the frames in `slots`, and the others have
    /// not been delivered.
    #[inline(always)]
    pub unsafe fn pass_on<T: Function>(
        self,
        context: Context,
        outcome: &Outcome<'_>,
        count: u32,
        slots: &PerLane<Slot>,
    ) {
        let Some(trails) = Trails::<P>::of(context) else { return };
        // SAFETY: each use below is for a lane of the batch, whose end `of` wrote.
        let end = |lane| unsafe { self.0[lane].assume_init_ref() };
        // SAFETY: a waiting lane's frame is its own, and a finished one's parent counts it until it is delivered.
        // The origins are freed after the last use of their trails.
        unsafe {
            sys::first(
                count,
                #[inline(always)]
                |lane| {
                    let (trail, _) = end(lane);
                    let drain = |list| trails.origins().drain(list, |child| trail.write(child));
                    if T::BY_WARP {
                        (0..sys::LANES).for_each(drain)
                    } else {
                        drain(lane.index())
                    }
                    if outcome.waiting.has(lane) {
                        trails.wait(slots[lane], trail, outcome.wait(lane).request().children);
                    }
                },
            );
            trails.bring_back(outcome.done, |lane| (outcome.held[lane].link.parent, &end(lane).0));
            sys::first(
                count,
                #[inline(always)]
                |lane| {
                    if let Some(origin) = end(lane).1 {
                        origin.free(context);
                    }
                },
            );
        }
    }
}

/// Ends a piece of the walk `W`. Its nodes carry no trails, so each piece counts as one more child of the walk's
/// parent, which takes as long as its starved steps did.
///
/// # Safety
/// The piece's task is on top of the stack of `path`, and the piece has not left its shared walk.
#[inline(always)]
pub(super) unsafe fn end_piece<P: Tasks, W: Walk>(runner: &Runner<P>, path: u32, timing: &WalkTiming) {
    let Some(trails) = Trails::<P>::of(runner.context) else { return };
    let leg = P::List::find::<W::Name>(Place::FIRST).map_or(0, |place| P::List::legs_before(place.index));
    sys::sync();
    // SAFETY: the walk's parent counts it, or its origin lasts, until its last piece has left.
    unsafe {
        let parent = runner.tier.stacks.newest(path, const { entry_words::<W>() }).0.parent;
        let trail = trails.of_child(parent).then(leg, timing.serial_steps());
        sys::among(Mask::MAX, |lane| trails.origins().drain(lane.index(), |child| trail.write(child)));
        let parent = if parent.origin().is_some() { Parent::NOBODY } else { parent };
        trails.bring_back(Subset::of(1), |_| (parent, &trail));
    }
    sys::sync();
}

/// The link by which a walk delivers. If the walk was detached, this frees its origin.
///
/// # Safety
/// It is the link of the walk's last piece, which has ended.
#[inline(always)]
pub(super) unsafe fn end_walk(context: Context, link: Link) -> Link {
    let Some(origin) = link.parent.origin().filter(|_| sys::measures_span()) else { return link };
    // SAFETY: no piece is left to read it.
    sys::first(1, |_| unsafe { origin.free(context) });
    Link::to(Parent::NOBODY)
}
