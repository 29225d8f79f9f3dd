//! Telling public frames of their finished children: the join protocol of `docs/protocols.md`.
//!
//! A child writes its result at once, but its worker counts it off later, with up to 31 others, so
//! that they share a fence. Whoever brings a counter to zero takes the frame into its own tier.

use super::Worker;
use crate::abi::FrameWords;
use crate::pool;
use crate::program::Tasks;
use crate::sys::{self, Atomics, Mask, PerLane, Word};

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

impl<P: Tasks> Worker<P> {
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        let (context, count) = (self.context, self.tier.owed.min(P::SHAPE.batch));
        self.tier.owed -= count;
        self.timer.late = 0;
        let records = PerLane::new(|lane| {
            if lane.index() < count { self.tier.owed_entry(self.tier.owed + lane.index()).get() } else { 0 }
        });
        let last = count_off(context.pool, &records, count);
        if last == 0 {
            return;
        }
        self.tier.free -= last.count_ones();
        let mut slots = PerLane::new(|_| 0);
        sys::among(last, |lane| {
            slots[lane] = self.tier.free_entry(self.tier.free + lane.rank(last)).get();
            let mut words = [Word::uninit(); 32];
            for word in FrameWords::LINK..P::SHAPE.frame_words() {
                words[word as usize] = context.pool.at(records[lane]).word(word);
            }
            for word in FrameWords::LINK..P::SHAPE.frame_words() {
                self.tier.frame(slots[lane]).at(word).set_word(words[word as usize]);
            }
            pool::free(context, records[lane], Self::RECORD);
        });
        self.tier.make_ready(last, &slots);
        sys::sync();
    }
}
