//! The loop that runs a walk, and shares it with idle workers as it goes.

use super::Worker;
use super::counts::PartCounts;
use super::demand::Demand;
use super::queue::Queue;
use crate::exec::{Runner, Walker};
use crate::policy;
use crate::run::{self, Ended, fault, setting};
use crate::sys::{self, Mask};
use crate::task::{Children, Function, List, Place, Tasks, Visit, Visitor, Walk, WalkVisitor};
use crate::tuning::{FIRST_WALK_CHECK, LONG_BATCH};

/// Runs the newest task on `path`, which is a walk's, until it is finished or set aside.
///
/// # Safety
/// The policy chose a batch of starts on that path.
#[inline(always)]
pub unsafe fn run<P: Tasks>(worker: &mut Worker<P>, path: u32) -> Result<(), Ended> {
    let mut result = Ok(());
    let (runner, demand) = (&mut worker.runner, &worker.demand);
    P::List::dispatch(Place::FIRST, Dispatch { runner, demand, path, place: Place::FIRST, result: &mut result });
    result?;
    let timer = &mut worker.runner.timer;
    timer.set_due(sys::ballot(|_| !timer.is_early(sys::ticks())));
    Ok(())
}

/// Finds the walk whose path it is. Only [`run`] makes one.
struct Dispatch<'a, P> {
    runner: &'a mut Runner<P>,
    demand: &'a Demand,
    path: u32,
    place: Place,
    result: &'a mut Result<(), Ended>,
}

impl<P: Tasks> Visitor for Dispatch<'_, P> {
    #[inline(always)]
    fn is_before(&self, place: Place) -> bool {
        self.path < place.first_path
    }

    #[inline(always)]
    fn wants<T: Function>(&self, place: Place) -> bool {
        T::WALK_WORDS > 0 && self.path == place.first_path
    }

    #[inline(always)]
    fn visit<T: Function<Output: 'static>>(self, place: Place) {
        T::as_walk(Self { place, ..self });
    }
}

impl<P: Tasks> WalkVisitor for Dispatch<'_, P> {
    /// It is inlined late, as the function of a batch is, and so takes fewer registers.
    #[inline]
    fn visit<W: Walk>(self) {
        // SAFETY: `wants` found that the batch's path is that of `W`, at this place.
        *self.result = unsafe { walk::<P, W, _>(self.runner, self.demand, self.place, W::visit) };
    }
}

/// A worker acts on the demand that it asked for at its last check, so that no step waits for global memory.
///
/// # Safety
/// The policy chose a batch of starts of `W`, which is at `place`.
#[inline(always)]
unsafe fn walk<P: Tasks, W: Walk, I: Children<Item = W::Node>>(
    runner: &mut Runner<P>,
    last_demand: &Demand,
    place: Place,
    visit: impl Visit<W, I>,
) -> Result<(), Ended> {
    // SAFETY: they are the run's settings.
    let exchange = |context| unsafe { Queue::new(context, &run::settings()) }.exchange;
    // SAFETY: `W` has a task, and only the walker touches the tier until it ends.
    let mut walker = unsafe { Walker::<W, I>::start(runner, place) };
    let (mut checked_at, mut sighting) = (super::now(), exchange(runner.context).sight());
    let (mut fully_checked_at, mut period) = (checked_at, FIRST_WALK_CHECK);
    loop {
        let mut is_early = false;
        let mut is_steady = |walker: &Walker<W, I>| {
            let now = sys::ticks();
            is_early = now.wrapping_sub(checked_at) < period;
            walker.is_steady(is_early, now)
        };
        // SAFETY: each turn ends steady or rebalanced, and a steady step changes nothing that makes one plain.
        unsafe {
            if walker.is_plain() {
                while {
                    walker.plain_step(&visit);
                    is_steady(&walker)
                } {}
            } else {
                walker.step(runner, &visit);
                if is_steady(&walker) {
                    continue;
                }
            }
        }
        if !walker.rebalance()? {
            // SAFETY: the tier has not changed since the policy chose the batch.
            return unsafe { walker.finish(runner) };
        }
        if sys::ballot(|_| is_early) == Mask::MAX {
            continue;
        }

        let (context, workers) = (runner.context.afresh(), setting!(workers));
        let mut demand = exchange(context).demand_at(sighting);
        checked_at = super::now();
        if checked_at.wrapping_sub(fully_checked_at) > LONG_BATCH {
            fully_checked_at = checked_at;
            sys::first(1, |_| fault::check_host(context));
            if sys::ballot(|_| context.has_ended()) != 0 {
                return Err(Ended);
            }
            if W::RESUMABLE && check_slice(&mut walker, runner, last_demand, demand) {
                continue;
            }
            if policy::should_set_aside(&PartCounts(runner, last_demand), demand) {
                // SAFETY: rebalancing found an entry.
                return unsafe { walker.set_aside(runner) };
            }
        }
        let dice = (checked_at ^ context.worker() << 12).wrapping_mul(0x9e37_79b9);
        if let most @ 1.. = policy::walk_pieces(demand, workers, dice)
            && let (gifts, count @ 1..) = walker.split(runner, most)?
        {
            demand = exchange(context).give(exchange(context).reserve(count, 0), &gifts, || context.has_ended());
        }
        (period, sighting) = (policy::walk_period(demand, workers), exchange(context).sight());
    }
}

/// What a resumable walk adds to a full check. It says whether the piece has no entry, and so cannot be set aside.
#[inline(always)]
fn check_slice<P: Tasks, W: Walk, I: Children<Item = W::Node>>(
    walker: &mut Walker<W, I>,
    runner: &Runner<P>,
    last_demand: &Demand,
    demand: i32,
) -> bool {
    walker.check_slice(runner);
    policy::should_set_aside(&PartCounts(runner, last_demand), demand) && walker.give_up_frontier()
}
