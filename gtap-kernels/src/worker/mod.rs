//! The scheduler's loop: one source for both modes and both back ends.
//!
//! A [`Worker`] only composes the parts below it. It asks the [`policy`] for each step, and has the part
//! that owns the state carry it out. In block mode the block's first warp is the worker's scheduler, and a
//! batch is one task.

mod counts;
mod demand;
mod queue;
mod share;
mod walk;

use self::counts::PartCounts;
use self::demand::Demand;
use self::queue::Queue;
use crate::abi::Settings;
use crate::abi::worker::saved;
use crate::exec::{self, Runner};
use crate::observe::Recorder;
use crate::policy::{self, Counts, Step, Timer};
use crate::pool;
use crate::run::{self, Context, Ended, Statistics, Tally, fault};
use crate::store::{self, Backlog, End, Stacks, Tier};
use crate::sys::{self, Number};
use crate::task::{Pick, Tasks};

/// What the slow path gives when ranges are to be expanded before the next batch.
const NO_BATCH: Pick = Pick { list: 0, resume: false, count: 0 };

pub struct Worker<P> {
    runner: Runner<P>,
    queue: Queue,
    demand: Demand,
}

/// The same time on all lanes.
#[inline(always)]
fn now() -> u32 {
    sys::uniform(sys::ticks())
}

/// Does whatever must come before the next batch, and gives that batch.
///
/// It works on the worker as it was saved, and leaves it so. The compiler then has nothing to keep
/// in registers between these rare steps and task code.
///
/// # Safety
/// The warp's worker runs `P`, has just been saved, and is restored before it is used again.
#[inline]
unsafe fn slow_path<P: Tasks>() -> Result<Pick, Ended> {
    // SAFETY: the worker has just been saved, and its other copy is not used meanwhile.
    let mut worker = unsafe { Worker::<P>::restore() };
    let batch = worker.prepare_batch();
    worker.save();
    batch
}

impl<P: Tasks> Worker<P> {
    /// A worker with no work, at `place` in the first queue. The one at place zero starts busy.
    ///
    /// # Safety
    /// They are the settings of a run of `P`, and this is the only worker made for the context.
    #[inline(always)]
    pub unsafe fn start(context: Context, settings: &Settings, place: u32) -> Self {
        // SAFETY: the settings are the run's, and the frames are formatted next.
        let (tier, queue) = unsafe { (Tier::new(context, settings), Queue::new(context, settings)) };
        tier.frames.format();
        let recorder = Recorder::start(context);
        #[cfg(feature = "profiling")]
        exec::span::start::<P>(context);
        let runner = Runner { context, tier, timer: Timer::starting_at(now()), tally: Tally::default(), recorder };
        let mut worker = Self { runner, queue, demand: Demand::default() };
        Demand::reset_age(context, &worker.runner.timer);
        worker.note_demand(settings.workers as i32 - 1);
        sys::first(1, |_| fault::start_clock(context, place == 0));
        queue.start(context, settings, place);
        worker
    }

    /// Where the root goes.
    #[inline(always)]
    pub fn stacks(&mut self) -> &mut Stacks<P> {
        &mut self.runner.tier.stacks
    }

    #[inline(always)]
    fn counts(&self) -> PartCounts<'_, P> {
        PartCounts(&self.runner, &self.demand)
    }

    /// Runs batches until the run ends.
    ///
    /// # Safety
    /// A kernel calls it from just one place, so that each task function is run from just one.
    #[inline(always)]
    pub unsafe fn work(&mut self) -> Result<(), Ended> {
        loop {
            self.check_invariants();
            let (mut batch, is_clear) = (policy::full_batch(&self.counts()), policy::is_clear(&self.counts()));
            if !(is_clear & (batch.count > 0)) {
                if self.runner.timer.is_due() && self.quick_check() {
                    continue;
                }
                let expands = policy::should_expand(&self.counts());
                let mut too_many = policy::too_many_to_expand(&self.counts());
                if is_clear && !expands && !policy::has_reserves(&self.counts()) {
                    batch = policy::partial_batch(&self.counts());
                }
                // A lane that ran ahead could detach a task before the others had looked for reserves.
                // With several functions, the start of a batch has a barrier already.
                if P::SHAPE.tasks == 1 {
                    sys::sync();
                }
                if !(is_clear && (expands || batch.count > 0)) {
                    Statistics::of(self.runner.context).add_tally(&self.runner.tally);
                    self.save();
                    // SAFETY: the worker was saved just now, and the slow path saves it again.
                    let (next, worker) = unsafe { (slow_path::<P>(), Self::restore()) };
                    *self = worker;
                    (batch, too_many) = (next?, u32::MAX);
                }
                if P::SHAPE.ranges != 0 && batch.count == 0 {
                    // SAFETY: the worker is clear or the policy chose to expand, so the tier is not crowded.
                    let should_give = unsafe { exec::expand(&mut self.runner, too_many) };
                    self.runner.timer.make_due_if(should_give);
                    continue;
                }
            }
            // SAFETY: the policy chose the batch from the tier's counts, which have not changed since.
            unsafe {
                let (is_walk, batch) = (self.counts().is_walk(batch.list), self.runner.tier.gather(batch));
                if is_walk { walk::run(self, batch.path) } else { self.runner.run(batch) }?;
            }
        }
    }

    /// Takes steps until one is a batch. Each step has one call site, to be inlined at.
    #[inline(always)]
    fn prepare_batch(&mut self) -> Result<Pick, Ended> {
        let mut just_checked = self.full_check()?;
        loop {
            self.check_invariants();
            let (context, settings) = (self.runner.context.afresh(), run::settings());
            // SAFETY: they are the run's settings, and only the new tier's addresses are used.
            let (tier, queue) = unsafe { (Tier::new(context, &settings), Queue::new(context, &settings)) };
            (self.runner.context, self.queue) = (context, queue);
            self.runner.tier.take_addresses(&tier);

            let step = policy::next_step(&self.counts(), just_checked);
            if let Step::Run(_) | Step::Expand | Step::ExpandToGive = step {
                self.runner.timer.make_due_if(matches!(step, Step::ExpandToGive));
                if self.runner.timer.batches_are_long() {
                    // Else a slow path after every batch would itself keep the batches looking long.
                    self.runner.timer.restart(now());
                }
                return Ok(if let Step::Run(batch) = step { batch } else { NO_BATCH });
            }
            if let Step::Share(what) = step {
                // SAFETY: the policy shares only what the counts show.
                if let Some(demand) = unsafe { share::send(context, &mut self.runner.tier, queue.exchange, what) }? {
                    Demand::reset_age(context, &self.runner.timer);
                    self.note_demand(demand);
                }
            } else if let Step::CountOff = step {
                let (finished, frames) = self.runner.tier.completions.count_off(context);
                if finished != 0 {
                    // The frames may start much more work. This load overlaps theirs.
                    let sighting = queue.exchange.sight();
                    // SAFETY: those lanes own their frames now, and the policy counts off only in a tier that is not crowded.
                    unsafe { self.runner.tier.frames.reclaim(context, finished, frames) };
                    self.note_demand(queue.exchange.demand_at(sighting));
                }
                just_checked = false;
            } else if let Step::Adopt = step {
                // SAFETY: the policy adopts only in a tier that is not crowded.
                unsafe { exec::adopt_detached(&mut self.runner) };
            } else {
                let gift = if let Step::Steal = step {
                    self.steal()?
                } else {
                    // SAFETY: the policy refills only from a backlog that has a packet.
                    unsafe { Backlog::of(context).pop(End::Newest) }
                };
                // This load overlaps the packet's.
                let sighting = queue.exchange.sight();
                // SAFETY: the policy steals and refills only in a tier that is not crowded.
                unsafe { share::receive(&mut self.runner, gift) };
                self.note_demand(queue.exchange.demand_at(sighting));
            }
        }
    }

    #[inline(always)]
    fn note_demand(&mut self, demand: i32) {
        self.demand.update(self.runner.context, &P::SHAPE, &self.runner.timer, demand);
    }

    /// Waits for a gift, or for the end of the run.
    #[inline(always)]
    fn steal(&mut self) -> Result<u32, Ended> {
        let Runner { context, timer, recorder, .. } = &mut self.runner;
        let ticket = self.queue.join(*context)?;
        store::forget_reclaimed(*context);
        recorder.begin_idle(*context);
        let (gift, attempts) = self.queue.wait(*context, ticket);
        recorder.end_idle(*context, attempts);
        timer.restart(now());
        Demand::reset_age(*context, timer);
        gift.ok_or(Ended)
    }

    /// A check that needs no slow path, if it finds nothing to do. It says whether that was so.
    ///
    /// Beside a large task function, the slow path costs far more than its instructions: it pushes that
    /// function out of the instruction cache.
    #[inline(always)]
    fn quick_check(&mut self) -> bool {
        let Runner { context, tier, timer, .. } = &mut self.runner;
        let (context, now) = (context.afresh(), now());
        if !timer.allows_quick_check(now, context.worker()) {
            return false;
        }
        // SAFETY: they are the run's settings.
        let (demand, ended) = (unsafe { Queue::new(context, &run::settings()) }.exchange.demand(), context.has_ended());
        let keeps_others_waiting = (demand > 0) & (tier.completions.len() > 0);
        if sys::ballot(|_| ended | keeps_others_waiting | Demand::is_worth_meeting(context, demand, now)) != 0 {
            return false;
        }
        timer.restart(now);
        timer.set_due(0);
        self.demand.dismiss();
        true
    }

    /// If it is time, reads the demand and whether the run has ended. It says whether it was time.
    #[inline(always)]
    fn full_check(&mut self) -> Result<bool, Ended> {
        let (context, now) = (self.runner.context, now());
        self.runner.timer.set_due(0);
        if self.runner.timer.is_early(now) {
            return Ok(false);
        }
        sys::first(1, |_| {
            Statistics::of(context).show_progress(context);
            fault::check_host(context);
        });
        let (demand, ended) = (self.queue.exchange.demand(), context.has_ended());
        if sys::ballot(|_| ended) != 0 {
            return Err(Ended);
        }
        self.runner.timer.note_full_check(now);
        self.note_demand(sys::uniform(demand as u32) as i32);
        self.runner.recorder.catch_up(context);
        Ok(true)
    }

    /// Has each part assert all that it keeps true. That reads the whole tier, so only a simulation does it.
    #[inline(always)]
    fn check_invariants(&self) {
        #[cfg(not(target_os = "cuda"))]
        if sys::CHECKS && sys::is_simulated() {
            self.runner.tier.check();
            Backlog::of(self.runner.context).check();
            crate::task::Detached::of(self.runner.context).check();
            pool::check_cache(self.runner.context);
        }
    }

    /// Calls `f` with each number that the parts keep in a register, and the word in which it is saved.
    ///
    /// # Safety
    /// `f` only saves the number, or restores the one that was last saved.
    #[inline(always)]
    unsafe fn registers(&mut self, mut f: impl FnMut(&mut u32, Number)) {
        let words = self.runner.context.words();
        // SAFETY: `f` leaves each list with a length that it had.
        unsafe { self.runner.tier.registers(words, &mut f) };
        let [checked_at, period, due] = self.runner.timer.registers();
        f(checked_at, words.at(saved::TIMER));
        f(period, words.at(saved::TIMER + 1));
        f(due, words.at(saved::TIMER + 2));
        let (give_at, word) = self.demand.register(words);
        f(give_at, word);
    }

    /// Writes out what the worker has in registers, but for its tally.
    #[inline(always)]
    fn save(&mut self) {
        sys::sync();
        sys::first(1, |_| {
            // SAFETY: this only saves.
            unsafe { self.registers(|number, word| word.set(*number)) };
            self.runner.recorder.save(self.runner.context);
        });
        sys::sync();
    }

    /// # Safety
    /// The warp's worker runs `P`, and has not been used since it was saved.
    #[inline(always)]
    unsafe fn restore() -> Self {
        let (context, settings) = (Context::of_warp(), run::settings());
        let (timer, tally, recorder) = (Timer::default(), Tally::default(), Recorder::restore(context));
        // SAFETY: they are the run's settings, and the parts get the registers that were last saved.
        unsafe {
            let runner = Runner { context, tier: Tier::new(context, &settings), timer, tally, recorder };
            let mut worker = Self { runner, queue: Queue::new(context, &settings), demand: Demand::default() };
            worker.registers(|number, word| *number = word.get());
            worker
        }
    }

    /// Adds this worker's counts to the report. After a fault some lanes may be gone.
    #[inline(always)]
    pub fn finish(&mut self) {
        let Runner { context, tier, tally, recorder, .. } = &mut self.runner;
        let (living, statistics) = (sys::ballot(|_| true), Statistics::of(*context));
        statistics.add_tally(tally);
        tier.pinned.write_off();
        sys::sync();
        statistics.report(*context, living, pool::arena_used(*context), pool::cached(*context));
        #[cfg(feature = "profiling")]
        exec::span::finish::<P>(*context);
        recorder.finish(*context, living);
    }
}
