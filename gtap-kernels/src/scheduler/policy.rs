//! What a worker does next.
//!
//! Before any batch there is room for all that it can add, so nothing overflows in the middle of one:
//!
//! - each stack has room for a batch's children, and there is a free frame for each lane;
//! - a batch of starts runs only while every ready list, and the list of completions owed, is shorter
//!   than a batch. A resume or a settlement adds at most one entry to these lists for each that it
//!   takes, so together they never pass [`Shape::most_ready`](crate::abi::Shape).

use super::backlog::Gift;
use super::ledger::{Count, Note};
use super::link::Parent;
use super::publish::Publish;
use super::tier::Stack;
use super::{Batch, Ended, Worker};
use crate::context::setting;
use crate::fault;
use crate::program::Tasks;
use crate::range::Range;
use crate::sys::{self, LANES, PerLane};

/// Ticks between a busy worker's looks at the demand, while nobody was idle at the last.
const PERIOD: u32 = 32_000;
/// A batch that takes this many ticks more is long: handing work over is cheap beside it.
const LONG: u32 = 30_000;

pub enum Step {
    Run(Batch),
    /// Read the demand for work, and whether the run has ended.
    Look,
    Settle,
    Publish(Publish),
    Give(Gift),
    /// Turn the newest ranges into tasks.
    Expand,
    /// Queue detached tasks.
    Adopt,
    /// Take back the newest packet of the backlog.
    Refill,
    Steal,
}

/// When a worker next attends to other workers.
#[derive(Default)]
pub struct Timer {
    /// Ticks at the last look.
    pub looked: u32,
    /// Ticks until the next: zero while workers are idle, or batches long.
    pub interval: u32,
    /// Not zero once the interval has passed.
    pub late: u32,
}

impl<P: Tasks> Worker<P> {
    const BATCH: u32 = P::SHAPE.batch;

    #[inline(always)]
    fn tasks_limit(&self) -> u32 {
        self.tier.capacity.tasks - Self::BATCH * P::SHAPE.width
    }

    #[inline(always)]
    fn ranges_crowded(&self) -> bool {
        P::SHAPE.ranges != 0 && self.tier.ranges + Self::BATCH > self.tier.capacity.ranges
    }

    #[inline(always)]
    fn crowded(&self) -> bool {
        (self.tier.tasks.longest().1 > self.tasks_limit()) | (self.tier.free < Self::BATCH) | self.ranges_crowded()
    }

    /// A full batch, or an empty one if there is none. Resuming comes first, since it frees frames. Of the starts, the shortest full
    /// stack comes first: paths that only end tasks stay drained, and the tree is walked depth first.
    #[inline(always)]
    pub(super) fn full_batch(&self) -> Batch {
        let (mut path, mut extra) = (0, u32::MAX);
        self.tier.tasks.each(|other, len| {
            let over = len.wrapping_sub(Self::BATCH);
            (path, extra) = if other == 0 || over < extra { (other, over) } else { (path, extra) };
        });
        let (ready_path, ready) = self.tier.ready.longest();
        let resume = ready >= Self::BATCH;
        let exists = resume | (extra as i32 >= 0);
        Batch { path: if resume { ready_path } else { path }, resume, count: if exists { Self::BATCH } else { 0 } }
    }

    /// Whether there is nothing to see to before the next batch.
    #[inline(always)]
    pub(super) fn is_calm(&self) -> bool {
        (self.timer.late == 0) & !self.crowded() & (self.tier.owed < Self::BATCH)
    }

    #[inline(always)]
    pub(super) fn next_step(&mut self) -> Step {
        if self.crowded() {
            return self.make_room();
        }
        if self.tier.owed >= Self::BATCH || self.ledger().get(Note::SettleDue) != 0 {
            return Step::Settle;
        }
        if (self.timer.late != 0) | (self.ledger().get(Note::Wanted) > 0) {
            let offer = self.offer();
            let late = core::mem::take(&mut self.timer.late) != 0;
            if late && self.ledger().get(Note::Wanted) == 0 {
                // A look costs a trip to memory: skip it, for a while, with nothing to give.
                if offer.is_some() || sys::leader(sys::ticks).wrapping_sub(self.timer.looked) >= PERIOD {
                    return Step::Look;
                }
            } else if let Some(step) = offer {
                // After expanding, the worker comes back to go on giving.
                self.timer.late = matches!(step, Step::Expand).into();
                return step;
            }
            self.ledger().set([(Note::Wanted, 0)]);
        }
        let full = self.full_batch();
        if full.count > 0 {
            Step::Run(full)
        } else if let Some(step) = self.unfold() {
            step
        } else if self.ledger().get(Note::Packets) > 0 {
            Step::Refill
        } else if let Some(batch) = self.partial_batch() {
            Step::Run(batch)
        } else if self.tier.owed > 0 {
            Step::Settle
        } else {
            Step::Steal
        }
    }

    #[inline(always)]
    fn partial_batch(&self) -> Option<Batch> {
        let (tasks, ready) = (self.tier.tasks.longest(), self.tier.ready.longest());
        let resume = ready.1 > tasks.1;
        let (path, count) = if resume { ready } else { tasks };
        (count > 0).then_some(Batch { path, resume, count })
    }

    /// A step that makes tasks out of ranges or detached children.
    #[inline(always)]
    fn unfold(&self) -> Option<Step> {
        if P::SHAPE.ranges != 0 && self.tier.ranges > 0 {
            Some(Step::Expand)
        } else {
            (self.detached_chains() != 0).then_some(Step::Adopt)
        }
    }

    #[inline(always)]
    fn make_room(&mut self) -> Step {
        let (path, len) = self.tier.tasks.longest();
        let ranges = if P::SHAPE.ranges != 0 { self.tier.ranges } else { 0 };
        let ready = self.tier.ready.longest();
        let publish = if len > self.tasks_limit() {
            Publish::Oldest(Stack(path), Self::BATCH)
        } else if ranges > Self::BATCH {
            Publish::Oldest(Stack::RANGES, Self::BATCH)
        } else if len >= 2 * Self::BATCH {
            Publish::Oldest(Stack(path), Self::BATCH)
        } else if self.tier.free + self.tier.ready.total() < self.tier.capacity.frames {
            Publish::AllWaiting
        } else {
            // Every frame in use is ready, and a resume needs no free one.
            return Step::Run(Batch { path: ready.0, resume: true, count: ready.1.min(Self::BATCH) });
        };
        self.ledger().add(Count::Overflows, 1);
        Step::Publish(publish)
    }

    /// The next step towards handing the oldest surplus to another worker, if there is any.
    #[inline(always)]
    fn offer(&self) -> Option<Step> {
        let (path, len) = self.tier.tasks.longest();
        let resuming = if self.tier.ready.longest().1 >= Self::BATCH { Self::BATCH } else { 0 };
        let held = self.tier.tasks.total() + resuming;
        let ranges = if P::SHAPE.ranges != 0 { self.tier.ranges } else { 0 };
        // The last packet stays if it is all the work there is.
        if self.ledger().get(Note::Packets) > u32::from(held + ranges == 0) {
            return Some(Step::Give(Gift::Oldest));
        }
        if ranges > 0
            && let Some(step) = self.offer_ranges()
        {
            return Some(step);
        }
        if held < 2 * Self::BATCH
            && let Some(step) = self.unfold()
        {
            return Some(step);
        }
        // The worker keeps a full batch. A few short tasks are quicker run here than sent.
        let surplus = held.saturating_sub(Self::BATCH).min(len).min(Self::BATCH);
        let least = if self.ledger().get(Note::Long) != 0 { 1 } else { Self::BATCH.div_ceil(2) };
        (surplus >= least).then_some(Step::Publish(Publish::Oldest(Stack(path), surplus)))
    }

    #[inline(always)]
    fn offer_ranges(&self) -> Option<Step> {
        let tier = &self.tier;
        let oldest = Range::read(tier.range(0));
        let batches = (oldest.end - oldest.next).div_ceil(Self::BATCH);
        if batches > 1 && (batches > 3 || tier.ranges == 1) {
            return Some(if Parent(oldest.parent).is_private() {
                Step::Publish(Publish::ParentOfOldestRange)
            } else {
                Step::Give(Gift::Pieces((batches - 1).min(self.ledger().get(Note::Wanted)).min(LANES)))
            });
        }
        let sizes = PerLane::new(|lane| {
            if lane.index() < tier.ranges { Range::len_at(tier.range(lane.index())).min(LANES) } else { 0 }
        });
        let plenty = tier.ranges > LANES || sys::running_sum(&sizes).on(LANES - 1) >= 2 * Self::BATCH;
        (tier.ranges > 1 && plenty)
            .then_some(Step::Publish(Publish::Oldest(Stack::RANGES, (tier.ranges / 2).min(Self::BATCH))))
    }

    #[inline(always)]
    pub(super) fn look(&mut self) -> Result<(), Ended> {
        let (context, exchange) = (self.context, self.exchange);
        let demand = sys::leader(|| {
            fault::relay(context);
            let (demand, ended) = (exchange.demand(), context.has_ended());
            if ended { i32::MIN as u32 } else { demand as u32 }
        }) as i32;
        if demand == i32::MIN {
            return Err(Ended);
        }
        let now = sys::leader(sys::ticks);
        let long = now.wrapping_sub(self.timer.looked) > self.timer.interval + LONG;
        let settle_due = self.tier.owed > 0 && now.wrapping_sub(self.ledger().get(Note::Settled)) >= PERIOD;
        self.ledger().set([(Note::Long, long.into()), (Note::SettleDue, settle_due.into())]);
        self.heed(demand);
        self.timer = Timer { looked: now, interval: if demand > 0 || long { 0 } else { PERIOD }, late: 0 };
        self.recorder.look(self.ledger());
        Ok(())
    }

    /// Takes note of `demand`: idle workers less waiting packets.
    ///
    /// A worker cannot give during a batch, so before long ones it leaves a cushion of packets for
    /// workers that fall idle meanwhile.
    #[inline(always)]
    pub(super) fn heed(&mut self, demand: i32) {
        let cushion = if self.ledger().get(Note::Long) != 0 { setting!(workers).get() / 8 } else { 0 };
        self.ledger().set([(Note::Wanted, (demand + cushion as i32).max(0) as u32)]);
    }

    /// Starts the clocks anew. When work has just arrived, other workers are likely idle too.
    #[inline(always)]
    pub(super) fn wake(&mut self) {
        let now = sys::leader(sys::ticks);
        self.timer = Timer { looked: now, interval: 0, late: 1 };
        self.ledger().set([(Note::Settled, now)]);
    }

    #[inline(always)]
    pub(super) fn note_settled(&mut self) {
        self.ledger().set([(Note::Settled, self.timer.looked), (Note::SettleDue, 0)]);
    }
}
