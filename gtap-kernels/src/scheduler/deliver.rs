//! Passing on the results of the tasks of a batch that have finished.

use super::Worker;
use super::batch::{Held, Lanes, Outcome};
use super::link::{Link, Parent};
use crate::abi::{FrameWords, Report, word_of};
use crate::data::Encoder;
use crate::program::Tasks;
use crate::sys::{self, Mask, PerLane};
use crate::task::{Function, words_of};

impl<P: Tasks> Worker<P> {
    /// Writes each result where its link says, and counts the child off its parent.
    #[inline(always)]
    pub(super) fn deliver<T: Function>(&mut self, lanes: &Lanes<'_>) {
        let words = const { words_of::<T::Output>() };
        let pool = self.context.pool;
        let is_last = sys::ballot(
            #[inline(always)]
            |lane| {
                lanes.test(
                    lane,
                    Outcome::Done,
                    #[inline(always)]
                    |state| {
                        let Held { link: Link { parent, cell }, home, .. } = lanes.held[lane];
                        home.release::<P, T>(self.context, lane);
                        if T::LOOPED {
                            state.value.store_quads(pool.at(cell), words);
                        } else if cell != 0 {
                            state.value.store_global(pool, cell, words);
                        }
                        parent.is_private() && {
                            let frame = self.tier.frame(parent.slot());
                            if !T::LOOPED && cell == 0 {
                                state.value.store(frame.at(parent.word()), words);
                            }
                            // Only this warp touches the frame, and it synchronises before resuming it.
                            frame.at(FrameWords::PENDING).add(u32::MAX) == 1
                        }
                    },
                )
            },
        );
        let public =
            sys::ballot(|lane| lanes.test(lane, Outcome::Done, |_| !lanes.held[lane].link.parent.is_private()));
        self.tier.make_ready(is_last, &PerLane::new(|lane| lanes.held[lane].link.parent.slot()));
        if public != 0 {
            self.deliver_public::<T>(lanes, public);
        }
    }

    /// The results are written now; the parents hear of them at the next settlement.
    #[inline(always)]
    fn deliver_public<T: Function>(&mut self, lanes: &Lanes<'_>, public: Mask) {
        let pool = self.context.pool;
        let owed = sys::ballot(|lane| lanes.held[lane].link.parent.record() != 0) & public;
        sys::among(
            public,
            #[inline(always)]
            |lane| {
                lanes.on(
                    lane,
                    Outcome::Done,
                    #[inline(always)]
                    |state| {
                        let Link { parent, cell } = lanes.held[lane].link;
                        if parent.record() != 0 {
                            if !T::LOOPED && cell == 0 {
                                state.value.store_global(
                                    pool,
                                    parent.record() + parent.word(),
                                    const { words_of::<T::Output>() },
                                );
                            }
                            self.tier.owed_entry(self.tier.owed + lane.rank(owed)).set(parent.record());
                        } else if parent == Parent::HOST {
                            // SAFETY: the segment left its result there. The host becomes its owner.
                            let result = core::mem::ManuallyDrop::new(unsafe { state.value.take::<T::Output>() });
                            Encoder::report(&*result, pool, word_of!(Report, result));
                        }
                    },
                );
            },
        );
        self.tier.owed += owed.count_ones();
    }
}
