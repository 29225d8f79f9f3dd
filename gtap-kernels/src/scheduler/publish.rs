//! Moving frames to the pool, so that the work which they wait for can leave the worker.
//!
//! It serves both a full tier and idle workers. A public frame may be resumed by any worker, and
//! then reports to its own parent, so all its ancestors move with it. Links to them from the work
//! that stays behind are repaired by a scan of the tier.

use super::link::Parent;
use super::tier::Stack;
use super::{Ended, Worker};
use crate::abi::{FrameWords, GRANULE_WORDS};
use crate::pool::{self, Class};
use crate::program::Tasks;
use crate::range::Range;
use crate::sys::{self, LANES, Local, Mask, PerLane};

/// Set in a frame's counter while it is moving. Once it has a record, the rest is its granule.
const MOVING: u32 = 1 << 31;
/// Entries that a lane repairs together, so that their loads overlap.
const AT_ONCE: u32 = 4;

#[derive(Clone, Copy)]
pub enum Publish {
    /// The ancestors of a stack's oldest entries, at most 32 of them.
    ParentsOf(Stack, u32),
    /// Every frame that has unfinished children.
    AllWaiting,
}

impl<P: Tasks> Worker<P> {
    pub(super) const RECORD: Class = Class::holding(P::SHAPE.frame_words() as u64);

    #[inline(always)]
    pub(super) fn publish(&mut self, what: Publish) -> Result<(), Ended> {
        // The slots of moving frames are listed on top of the free ones, which they then join.
        let first_moving = self.tier.free;
        if let Publish::ParentsOf(stack, count) = what {
            let (oldest, stride, _) = self.tier.stack(stack);
            self.mark_ancestors(PerLane::new(|lane| {
                if lane.index() < count { oldest.at(lane.index() * stride).get() } else { Parent::NOBODY.0 }
            }));
        } else {
            self.mark_waiting();
        }
        if self.tier.free > first_moving {
            self.make_records(first_moving)?;
            self.repair_links();
            self.fill_records(first_moving);
        }
        Ok(())
    }

    #[inline(always)]
    fn list_moving(&mut self, lanes: Mask, slots: &PerLane<u32>) {
        sys::among(lanes, |lane| self.tier.free_entry(self.tier.free + lane.rank(lanes)).set(slots[lane]));
        self.tier.free += lanes.count_ones();
    }

    /// Each lane climbs from its link until it meets a public frame, or one that is already marked.
    #[inline(always)]
    fn mark_ancestors(&mut self, mut links: PerLane<u32>) {
        loop {
            let slots = PerLane::new(|lane| Parent(links[lane]).slot());
            let marked = sys::ballot(|lane| {
                let is_private = Parent(core::mem::replace(&mut links[lane], Parent::NOBODY.0)).is_private();
                is_private && {
                    let frame = self.tier.frame(slots[lane]);
                    let above = frame.at(FrameWords::LINK).get();
                    let is_first = frame.at(FrameWords::PENDING).or(MOVING) & MOVING == 0;
                    links[lane] = if is_first { above } else { Parent::NOBODY.0 };
                    is_first
                }
            });
            if marked == 0 {
                return sys::sync();
            }
            self.list_moving(marked, &slots);
        }
    }

    #[inline(always)]
    fn mark_waiting(&mut self) {
        for base in (0..self.tier.capacity.frames).step_by(LANES as usize) {
            sys::rolled();
            let slots = PerLane::new(|lane| base + lane.index());
            let waiting = sys::ballot(|lane| {
                slots[lane] < self.tier.capacity.frames
                    && self.tier.frame(slots[lane]).at(FrameWords::PENDING).get() != 0
            });
            self.list_moving(waiting, &slots);
        }
        sys::sync();
    }

    /// Calls `f` with each moving frame.
    #[inline(always)]
    fn each_moving(&self, first_moving: u32, mut f: impl FnMut(Local)) {
        sys::spread(self.tier.free - first_moving, |index| {
            f(self.tier.frame(self.tier.free_entry(first_moving + index).get()))
        });
        sys::sync();
    }

    /// Gives each moving frame a record, and leaves the record's granule in place of its counter.
    #[inline(always)]
    fn make_records(&self, first_moving: u32) -> Result<(), Ended> {
        let mut failed = false;
        self.each_moving(first_moving, |frame| match pool::try_allocate(self.context, Self::RECORD) {
            0 => failed = true,
            record => {
                let counter = frame.at(FrameWords::PENDING);
                self.context.pool.at(record).set(FrameWords::PENDING, counter.get() & !MOVING);
                counter.set(MOVING | (record / GRANULE_WORDS));
            }
        });
        if sys::ballot(|_| failed) == 0 { Ok(()) } else { Err(Ended) }
    }

    #[inline(always)]
    fn repair_links(&self) {
        let tier = &self.tier;
        self.repair(tier.frame(0).at(FrameWords::LINK), P::SHAPE.frame_words(), tier.capacity.frames);
        let mut path = 0;
        while path < P::SHAPE.paths {
            sys::rolled();
            let (oldest, stride, len) = tier.stack(Stack(path));
            self.repair(oldest, stride, len);
            path += 1;
        }
        if P::SHAPE.ranges != 0 {
            self.repair(tier.range(0), Range::WORDS, tier.ranges);
        }
        sys::sync();
    }

    /// Redirects those of `count` links, `stride` words apart, that name a moving frame.
    #[inline(always)]
    fn repair(&self, first: Local, stride: u32, count: u32) {
        for base in (0..count).step_by((AT_ONCE * LANES) as usize) {
            sys::rolled();
            sys::each(|lane| {
                let own = sys::opaque(base + lane.index());
                let index = |step: usize| own + step as u32 * LANES;
                let links: [Parent; AT_ONCE as usize] = core::array::from_fn(|step| {
                    if index(step) < count { Parent(first.at(index(step) * stride).get()) } else { Parent::NOBODY }
                });
                let counters = links.map(|link| {
                    if link.is_private() { self.tier.frame(link.slot()).at(FrameWords::PENDING).get() } else { 0 }
                });
                for step in 0..AT_ONCE as usize {
                    if counters[step] & MOVING != 0 {
                        first.at(index(step) * stride).set(links[step].moved_to(counters[step]).0);
                    }
                }
            });
        }
    }

    #[inline(always)]
    fn fill_records(&self, first_moving: u32) {
        self.each_moving(first_moving, |frame| {
            let record = (frame.at(FrameWords::PENDING).get() & !MOVING) * GRANULE_WORDS;
            frame.at(FrameWords::PENDING).set(0);
            (FrameWords::LINK..P::SHAPE.frame_words())
                .for_each(|word| self.context.pool.at(record).set_word(word, frame.at(word).word()));
        });
    }
}
