//! What a worker gives to idle ones.

use super::backlog::{Parcel, Share};
use super::ledger::Note;
use super::policy::Step;
use super::tier::Stack;
use super::{Batch, Worker};
use crate::context::setting;
use crate::program::Tasks;
use crate::range::Range;
use crate::sys::{self, LANES, PerLane};

/// While fewer than one worker in this many is busy, a batch is given away in several packets.
const EARLY: u32 = 32;
/// The tasks in each such packet.
const SEEDS: u32 = 4;
/// A worker gives once its work's age in ticks, times the share of workers that are idle, passes this.
const GIFT: f32 = 2_000.0;
/// The age of new work: it is shared at once if more than one worker in 32 is idle.
const HEAD_START: f32 = 32.0 * GIFT;

impl<P: Tasks> Worker<P> {
    /// A worker cannot give during a batch, so before long ones it leaves packets waiting for workers
    /// that fall idle meanwhile.
    #[inline(always)]
    fn cushion(&self) -> u32 {
        if self.timer.interval == 0 { setting!(workers).get() / 8 } else { 0 }
    }

    /// Whether this worker should be one of those that meet `demand`.
    ///
    /// Work that has lasted long is likely to last as long again, so while few are idle, only workers with
    /// old work give: their gifts keep a taker busy for longest.
    #[inline(always)]
    pub(super) fn is_worth_giving(&self, demand: i32, now: u32) -> bool {
        let age = now.wrapping_sub(self.ledger().get(Note::Since)) as f32 + HEAD_START;
        age * demand as f32 > GIFT * setting!(workers).get() as f32
    }

    /// Takes note of `demand`: idle workers less waiting packets. A worker goes by the last that it
    /// saw, and sees a new one with each gift, so it makes at most one that nobody wanted.
    #[inline(always)]
    pub(super) fn heed(&mut self, demand: i32) {
        let gives = self.timer.interval == 0 || self.is_worth_giving(demand, self.timer.looked);
        let wanted = if gives { (demand + self.cushion() as i32).max(0) as u32 } else { 0 };
        self.timer.give_at = if wanted > 0 { 2 * Self::BATCH } else { u32::MAX };
        self.ledger().set([(Note::Wanted, wanted)]);
    }

    /// The next step towards handing over the oldest work, other than the batch `next`.
    #[inline(always)]
    pub(super) fn offer(&self, next: Batch) -> Option<Step> {
        let ranges = if P::SHAPE.ranges != 0 { self.tier.ranges } else { 0 };
        let wanted = self.ledger().get(Note::Wanted);
        // The last packet stays if it is all the work there is.
        if self.ledger().get(Note::Packets) > u32::from(next.count + ranges == 0) {
            return Some(Step::Share(Share::Backlog));
        }
        if ranges > 0
            && let Some(share) = self.offer_ranges(wanted)
        {
            return Some(Step::Share(share));
        }
        if let Some(parcel) = self.offer_tasks(next, wanted) {
            return Some(Step::Share(Share::Give(parcel)));
        }
        self.unfold().filter(|_| self.tier.tasks.longest().1 < 2 * Self::BATCH)
    }

    #[inline(always)]
    fn offer_tasks(&self, next: Batch, wanted: u32) -> Option<Parcel> {
        let (is_long, filling) = (self.timer.interval == 0, !next.resume && self.tier.is_fertile(next.path));
        // Part of a batch goes only to a worker that is idle now, and only if its tasks are long.
        let least = if is_long && wanted > self.cushion() { 1 } else { Self::BATCH };
        let (mut stack, mut spare) = (Stack(0), 0);
        self.tier.tasks.each(|path, len| {
            let runs = if next.resume { next.count < Self::BATCH } else { path == next.path };
            let over = len.saturating_sub(if runs { Self::BATCH } else { 0 });
            // Stacks that the next batch may add to are left to fill.
            let enough = over >= if filling && !runs { Self::BATCH } else { least };
            (stack, spare) = if enough && over > spare { (Stack(path), over) } else { (stack, spare) };
        });
        let workers = setting!(workers).get();
        let (each, most) = match spare {
            0 => return None,
            _ if P::SHAPE.is_block_mode() => (1, wanted),
            SEEDS.. if !is_long && workers > EARLY && wanted > workers - workers / EARLY => (SEEDS, LANES),
            _ => (spare.min(Self::BATCH), 1),
        };
        Some(Parcel { stack, each, packets: if most == 1 { 1 } else { (spare.min(LANES) / each).min(most) } })
    }

    #[inline(always)]
    fn offer_ranges(&self, wanted: u32) -> Option<Share> {
        let (tier, batch) = (&self.tier, Self::BATCH);
        let batches = self.oldest_batches();
        if batches > 1 && (batches > 3 || tier.ranges == 1) {
            return Some(Share::Pieces((batches - 1).min(wanted).min(LANES)));
        }
        let sizes = PerLane::new(|lane| {
            if lane.index() < tier.ranges { Range::len_at(tier.range(lane.index())).min(batch) } else { 0 }
        });
        let ends = sys::running_sum(&sizes);
        let (entries, children) = (tier.ranges.min(LANES), ends.on(LANES - 1));
        if tier.ranges == 1 || tier.ranges <= LANES && children < 2 * batch {
            return None;
        }
        // Ranges that each fill most of a batch go to a worker each; smaller ones travel together.
        Some(Share::Give(if 4 * children >= 3 * entries * batch {
            Parcel { stack: Stack::RANGES, each: 1, packets: (tier.ranges - 1).min(wanted).min(LANES) }
        } else {
            // More than a batch of children is often all of a tree's top level, and so nearly all its work.
            let most = sys::ballot(|lane| ends[lane] <= batch).count_ones();
            Parcel::one(Stack::RANGES, most.min(tier.ranges / 2))
        }))
    }
}
