//! Telling public frames of their finished children: the join protocol of `docs/protocols.md`.
//!
//! A child writes its result at once, but its worker counts it off later, with up to 31 others, so
//! that they share a fence. Whoever brings a counter to zero takes the frame into its own tier.

use super::Worker;
use super::ledger::Note;
use super::link::Parent;
use crate::abi::FrameWords;
use crate::pool;
use crate::program::Tasks;
use crate::sys::{self, Atomics, Mask, PerLane, Subset, Word};

/// Counts one child off each of the frames on the first `count` lanes. The lanes returned now own
/// theirs; the other frames were given away, and must not be touched again.
#[inline(always)]
pub fn count_off(memory: impl Atomics, records: &PerLane<u32>, count: u32) -> Mask {
    // The tasks of a loop all have one parent, so lane 0 counts for every lane that shares its own.
    let common = records.on(0);
    let same = sys::ballot(|lane| lane.index() < count && records[lane] == common);
    // Release: the children's results and side effects come before the decrements; the warp barrier
    // brings in those of other lanes. Acquire: each decrement is a read-modify-write, so the last
    // one carries all the releases.
    sys::sync();
    sys::ballot(|lane| {
        let children =
            if lane.index() == 0 { same.count_ones() } else { u32::from(lane.index() < count && !lane.is_in(same)) };
        children > 0 && memory.add_ordered(records[lane] + FrameWords::PENDING, children.wrapping_neg()) == children
    })
}

/// Whether the frame at `record` waits for only one child. The worker that holds that child may then take
/// the frame, since no other can reach it.
///
/// Acquire: as for the decrement that it saves.
#[inline(always)]
pub fn waits_for_one(memory: impl Atomics, record: u32) -> bool {
    memory.load_acquire(record + FrameWords::PENDING) == 1
}

impl<P: Tasks> Worker<P> {
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        let (pool, count) = (self.context.pool, self.tier.owed.min(P::SHAPE.batch));
        self.tier.owed -= count;
        let records = PerLane::new(|lane| {
            if lane.index() < count { self.tier.owed_entry(self.tier.owed + lane.index()).get() } else { 0 }
        });
        let last = count_off(pool, &records, count);
        if last != 0 {
            // The frames may start much more work. Its load overlaps theirs.
            let demand = self.exchange.demand();
            self.reclaim(last, records);
            self.heed(sys::uniform(demand as u32) as i32);
        }
    }

    /// Takes the finished frames of `lanes` into the tier, and some of the ancestors that wait only for them.
    ///
    /// A chain then unwinds privately, without a settlement for each frame. A worker takes as many as it has
    /// already taken in a row, so a task that waits again and again does not drag its ancestors to and fro.
    #[inline(always)]
    fn reclaim(&mut self, finished: Mask, mut records: PerLane<u32>) {
        let (context, before) = (self.context, self.ledger().get(Note::Reclaimed));
        let (mut lanes, mut level) = (finished, 0);
        let (mut lowest, mut slots) = (PerLane::new(|_| 0), PerLane::new(|_| 0));
        loop {
            sys::rolled();
            self.tier.free -= lanes.count_ones();
            sys::among(lanes, |lane| {
                let slot = self.tier.free_entry(self.tier.free + lane.rank(lanes)).get();
                let (record, frame) = (records[lane], self.tier.frame(slot));
                let mut words = [Word::uninit(); 32];
                for word in FrameWords::LINK..P::SHAPE.frame_words() {
                    words[word as usize] = context.pool.at(record).word(word);
                }
                for word in FrameWords::LINK..P::SHAPE.frame_words() {
                    frame.at(word).set_word(words[word as usize]);
                }
                if level == 0 {
                    lowest[lane] = slot;
                } else {
                    frame.at(FrameWords::PENDING).set(1);
                    let link = self.tier.frame(slots[lane]).at(FrameWords::LINK);
                    link.set(Parent::private(slot, Parent(link.get()).word()).0);
                }
                (slots[lane], records[lane]) = (slot, Parent(frame.at(FrameWords::LINK).get()).record());
                pool::free(context, record, Self::RECORD);
            });
            level += 1;
            if level > before || self.tier.free < self.tier.capacity.frames / 2 + lanes.count_ones() {
                break;
            }
            lanes = sys::ballot(|lane| {
                lane.is_in(lanes) && records[lane] != 0 && waits_for_one(context.pool, records[lane])
            });
            if lanes == 0 {
                break;
            }
        }
        self.ledger().set([(Note::Reclaimed, before.saturating_add(level))]);
        self.tier.make_ready(Subset::of(finished), |lane| lowest[lane]);
        sys::sync();
    }
}
