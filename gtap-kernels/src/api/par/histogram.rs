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
use crate::tuning::{HISTOGRAM_TILES_A_WORKER, LANE_ITEMS, WARP_ITEMS};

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
        assert!(bin < bins, "an item of `par_histogram` is in bin {bin}, and there are only {bins} counts");
        bin
    }

    #[inline(always)]
    fn clear(&self, bin: u32) {
        self.counts.at(bin as usize).store(0);
    }

    #[inline(always)]
    fn tiling(&self) -> Tiling {
        let count = if let Round::Clear = self.round { self.bins() } else { self.count };
        Tiling::new(0..count, WARP_ITEMS, HISTOGRAM_TILES_A_WORKER * setting!(workers))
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
        unsafe { each_on_lane(&self.items, self.count, |item| _ = self.counts.at(self.bin_of(item)).fetch_add(1)) };
    }

    #[inline(always)]
    unsafe fn next(&mut self, _: Spare) -> Next<u32, ()> {
        self.round = match self.round {
            Round::None if self.bins() > 0 => Round::Clear,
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
        // SAFETY: a helper has its warp as a warp task does.
        let near = unsafe { this_warp() }.scratch::<u32>();
        let near_bins = if self.bins() <= WARP_SCRATCH_WORDS { self.bins() } else { 0 };
        sys::spread(near_bins, |bin| near.set(bin as usize, 0));
        sys::sync();
        // SAFETY: tiles do not overlap, and each runs once.
        unsafe {
            each_in_tile(
                &self.items,
                tile,
                false,
                #[inline(always)]
                |_, item| match (self.bin_of(item), near_bins) {
                    (bin, 0) => _ = self.counts.at(bin).fetch_add(1),
                    (bin, _) => _ = near.fetch_add(bin, 1),
                },
            )
        }?;
        sys::sync();
        sys::spread(near_bins, |bin| {
            if let count @ 1.. = near.get(bin as usize) {
                self.counts.at(bin as usize).fetch_add(count);
            }
        });
        Ok(())
    }
}
