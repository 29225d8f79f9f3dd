//! Passing on the results of the tasks of a batch that have finished.

use super::Worker;
use super::batch::Lanes;
use super::link::{Link, Parent};
use crate::abi::{FrameWords, Report, word_of};
use crate::data::Encoder;
use crate::program::Tasks;
use crate::sys::Subset;
use crate::task::{Function, words_of};

impl<P: Tasks> Worker<P> {
    /// Writes each result where its link says, and counts the child off its parent.
    #[inline(always)]
    pub(super) fn deliver<T: Function>(&mut self, lanes: &Lanes<'_>) {
        let words = const { words_of::<T::Output>() };
        let pool = self.context.pool;
        let mut public = Subset::of(0);
        let last = lanes.done.filter(
            #[inline(always)]
            |lane| {
                let (Link { parent, cell }, value) = (lanes.held[lane].link, &lanes.state(lane).value);
                if T::LOOPED {
                    value.store_quads(pool.at(cell), words);
                } else if cell != 0 {
                    value.store_global(pool, cell, words);
                }
                public.insert_if(lane, !parent.is_private());
                if !parent.is_private() {
                    return false;
                }
                let frame = self.tier.frame(parent.slot());
                if !T::LOOPED && cell == 0 {
                    value.store(frame.at(parent.word()), words);
                }
                // Only this warp touches the frame, and it synchronises before resuming it.
                frame.at(FrameWords::PENDING).add(u32::MAX) == 1
            },
        );
        let any_public = public.mask() != 0;
        self.tier.make_ready(last, |lane| lanes.held[lane].link.parent.slot());
        if any_public {
            self.deliver_public::<T>(lanes, public);
        }
    }

    /// The results are written now; the parents hear of them at the next settlement.
    #[inline(always)]
    fn deliver_public<T: Function>(&mut self, lanes: &Lanes<'_>, public: Subset) {
        let (pool, parent) = (self.context.pool, |lane| lanes.held[lane].link.parent);
        let owed = public.filter(
            #[inline(always)]
            |lane| {
                let (value, record) = (&lanes.state(lane).value, parent(lane).record());
                if !T::LOOPED && parent(lane) == Parent::HOST {
                    // SAFETY: the segment left its result there. The host becomes its owner.
                    let result = core::mem::ManuallyDrop::new(unsafe { value.take::<T::Output>() });
                    Encoder::report(&*result, pool, word_of!(Report, result));
                    pool.set(word_of!(Report, delivered), 1);
                } else if record != 0 && !T::LOOPED && lanes.held[lane].link.cell == 0 {
                    value.store_global(pool, record + parent(lane).word(), const { words_of::<T::Output>() });
                }
                record != 0
            },
        );
        let mask = owed.mask();
        owed.ranked(mask, |lane, rank| self.tier.owed_entry(self.tier.owed + rank).set(parent(lane).record()));
        self.tier.owed += mask.count_ones();
    }
}
