//! A histogram: the counts are cleared, and then each tile counts in its warp's scratch and adds that to them.

use super::array::Spare;
use super::items::{each_in_tile, each_on_lane};
use super::tiling::{Tiling, checked_count};
use super::{Algorithm, Next, Parallel};
use crate::abi::WARP_SCRATCH_WORDS;
use crate::api::block::this_warp;
use crate::api::memory::{Atomics, ViewMut};
use crate::run::{Ended, setting};
use crate::sys;
use crate::tuning::{LANE_ITEMS, WARP_ITEMS};

#[derive(Clone, Copy)]
enum Round {
    None,
    Clear,
    Count,
}

pub struct Histogram<'a, S, F> {
    items: S,
    count: u32,
    counts: Atomics<'a, u32>,
    bin: F,
    round: Round,
}

impl<'a, S: Parallel, F: Fn(S::Item<'_>) -> usize> Histogram<'a, S, F> {
    #[inline(always)]
    #[track_caller]
    pub fn new(items: S, counts: ViewMut<'a, u32>, bin: F) -> Self {
        checked_count(counts.len() as u64);
        Self { count: checked_count(items.item_count()), items, counts: counts.into_atomics(), bin, round: Round::None }
    }

    #[inline(always)]
    fn bins(&self) -> u32 {
        self.counts.len() as u32
    }

    #[inline(always)]
    fn bin_of(&self, item: S::Item<'_>) -> usize {
        let (bin, bins) = ((self.bin)(item), self.counts.len());
        // The copies keep the message from taking the variables' addresses, which would put them in memory.
        assert!(bin < bins, "an item of `par_histogram` is in bin {}, and there are only {} counts", { bin }, { bins });
        bin
    }

    #[inline(always)]
    fn count_one(&self, item: S::Item<'_>) {
        self.counts.at(self.bin_of(item)).fetch_add(1);
    }

    #[inline(always)]
    fn clear(&self, bin: u32) {
        self.counts.at(bin as usize).store(0);
    }

    #[inline(always)]
    fn tiling(&self) -> Tiling {
        let count = if let Round::Clear = self.round { self.bins() } else { self.count };
        // Each tile adds all its bins to the counts, so a worker gets just one.
        Tiling::new(0..count, WARP_ITEMS, setting!(workers))
    }
}

impl<S: Parallel, F: Fn(S::Item<'_>) -> usize + Copy + Send> Algorithm for Histogram<'_, S, F> {
    type Output = ();

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.count.max(self.bins()) <= LANE_ITEMS
    }

    #[inline(always)]
    fn on_lane(self) {
        (0..self.bins()).for_each(|bin| self.clear(bin));
        // SAFETY: those are all the items.
        unsafe { each_on_lane(&self.items, self.count, |item| self.count_one(item)) };
    }

    #[inline(always)]
    unsafe fn next(&mut self, _: Spare) -> Next<u32, ()> {
        if matches!(self.round, Round::None) && self.bins() <= WARP_SCRATCH_WORDS {
            // So few stores take less time than a round.
            (0..self.bins()).for_each(|bin| self.clear(bin));
        }
        self.round = match self.round {
            Round::None if self.bins() > WARP_SCRATCH_WORDS => Round::Clear,
            Round::None | Round::Clear if self.count > 0 => Round::Count,
            _ => return Next::Done(()),
        };
        Next::Round(self.tiling().tiles())
    }

    #[inline(always)]
    unsafe fn run(&self, tile: u32, _: Spare) -> Result<(), Ended> {
        let tile = self.tiling().tile(tile);
        if let Round::Clear = self.round {
            sys::spread(tile.end - tile.start, |index| self.clear(tile.start + index));
            return Ok(());
        }
        if self.bins() > WARP_SCRATCH_WORDS {
            // SAFETY: tiles do not overlap, and each runs once.
            return unsafe {
                each_in_tile::<_, false>(
                    &self.items,
                    tile,
                    #[inline(always)]
                    |_, item| self.count_one(item),
                )
            };
        }
        // SAFETY: this helper has its warp as a warp task does.
        let near = unsafe { this_warp() }.scratch::<u32>().slice(..self.counts.len());
        sys::spread(self.bins(), |bin| near.set(bin as usize, 0));
        sys::sync();
        // SAFETY: tiles do not overlap, and each runs once.
        unsafe {
            each_in_tile::<_, false>(
                &self.items,
                tile,
                #[inline(always)]
                |_, item| _ = near.fetch_add(self.bin_of(item), 1),
            )
        }?;
        sys::sync();
        sys::spread(self.bins(), |bin| {
            if let count @ 1.. = near.get(bin as usize) {
                self.counts.at(bin as usize).fetch_add(count);
            }
        });
        Ok(())
    }
}
