//! The scheduler: one source for both modes and both back ends.
//!
//! A worker keeps its newest work in a private [tier](tier), where nearly every task starts and
//! ends. The oldest is [published](publish) to the pool when the tier fills or another worker is
//! idle, and travels in [packets](backlog) through the [exchange]. A child of a published frame
//! reports to it by [settling](settle). [`policy`] picks each step. In block mode the block's first
//! warp is the scheduler, and a batch is one task.

mod backlog;
mod batch;
pub mod exchange;
mod launch;
mod link;
mod policy;
mod publish;
mod ranges;
mod segment;
pub mod settle;
pub mod storage;
mod tier;

#[cfg(not(target_os = "cuda"))]
pub use launch::kernel;
pub use launch::kernel_of;

use self::backlog::Backlog;
use self::exchange::Exchange;
use self::policy::{Pace, Step};
use self::tier::Tier;
use crate::abi::{Report, word_of, worker};
use crate::context::Context;
use crate::fault;
use crate::profiling::Recorder;
use crate::program::Tasks;
use crate::sys::{self, Atomics, Global};

/// The run is over, for whatever reason the report gives.
pub struct Ended;

/// Up to [`Shape::batch`](crate::abi::Shape) segments on one code path.
#[derive(Clone, Copy)]
pub struct Batch {
    pub path: u32,
    pub resume: bool,
    pub count: u32,
}

/// A worker's share of the run's statistics.
#[derive(Default)]
pub struct Counts {
    pub started: u64,
    pub resumed: u64,
    pub batches: u64,
    pub steals: u64,
    pub overflows: u64,
}

struct Worker<P> {
    context: Context,
    tier: Tier<P>,
    backlog: Backlog,
    exchange: Exchange<Global>,
    pace: Pace,
    /// The place in the exchange's queue that this worker starts with, until it has been served.
    ticket: Option<u32>,
    counts: Counts,
    recorder: Recorder,
}

impl<P: Tasks> Worker<P> {
    /// Each step has one call site, so that all of it is inlined and the worker stays in registers.
    #[inline(always)]
    fn work(&mut self) -> Result<(), Ended> {
        loop {
            let batch = match self.easy_batch() {
                Some(batch) => batch,
                None => self.prepare_batch()?,
            };
            self.run(batch)?;
        }
    }

    #[inline(always)]
    fn prepare_batch(&mut self) -> Result<Batch, Ended> {
        loop {
            let packet = match self.next_step() {
                Step::Run(batch) => return Ok(batch),
                Step::Refill => self.backlog.pop_newest(self.context.pool),
                Step::Steal => self.steal()?,
                step => {
                    self.tidy(step)?;
                    continue;
                }
            };
            self.unpack(packet);
        }
    }

    #[inline(always)]
    fn tidy(&mut self, step: Step) -> Result<(), Ended> {
        match step {
            Step::Look => self.look()?,
            Step::Settle => self.settle(),
            Step::Publish(what) => self.publish(what)?,
            Step::Give(gift) => self.give(gift)?,
            Step::Expand if P::SHAPE.ranges != 0 => self.expand(),
            Step::Adopt => self.adopt_detached(),
            _ => {}
        }
        Ok(())
    }

    /// Waits for a packet, or for the end of the run.
    #[inline(always)]
    fn steal(&mut self) -> Result<u32, Ended> {
        let context = self.context;
        let Some(ticket) = self.ticket.take().or_else(|| self.exchange.join_queue()) else {
            sys::first(1, |_| fault::end_run(context.pool));
            return Err(Ended);
        };
        self.recorder.begin_idle();
        let mut attempts = 0;
        let packet = self.exchange.receive(ticket, || {
            attempts += 1;
            fault::relay(context);
            context.has_ended()
        });
        self.recorder.end_idle(attempts);
        self.pace.wake();
        packet.ok_or(Ended)
    }

    /// Adds this worker's counts to the report. After a fault some lanes may be gone.
    #[inline(always)]
    fn finish(&mut self) {
        let Context { local, pool } = self.context;
        let living = sys::ballot(|_| true);
        let Counts { started, resumed, batches, steals, overflows } = self.counts;
        sys::among(living & living.wrapping_neg(), |_| {
            for (at, count) in [
                (word_of!(Report, tasks), started),
                (word_of!(Report, segments), started + resumed),
                (word_of!(Report, batches), batches),
                (word_of!(Report, steals), steals),
                (word_of!(Report, overflows), overflows),
                (word_of!(Report, arenas_used), local.at(worker::ARENA).get().into()),
            ] {
                if count > 0 {
                    pool.add64(at, count);
                }
            }
        });
        self.recorder.finish(living, &self.counts, local);
    }
}
