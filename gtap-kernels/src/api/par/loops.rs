//! A loop of one round, and with it fill and copy.

use bytemuck::Pod;

use super::array::Spare;
use super::items::{each_in_tile, each_on_lane};
use super::tiling::{Tiling, checked_count};
use super::{Algorithm, Next, Par, Parallel};
use crate::abi::LANES;
use crate::api::memory::{View, ViewMut};
use crate::run::{Context, Ended, setting};
use crate::tuning::{BUSY_LOOP_ITEMS, LANE_ITEMS, LOOP_TILES_A_WORKER, WARP_ITEMS};

/// If it `IS_BODY` of a user's, an item is never taken to be quick, so the items spread as widely as they can.
pub struct ForEach<S, F, const IS_BODY: bool> {
    items: S,
    body: F,
    count: u32,
    tiling: Option<Tiling>,
}

impl<S: Parallel, F: Fn(S::Item<'_>) + Copy + Send, const IS_BODY: bool> ForEach<S, F, IS_BODY> {
    #[inline(always)]
    #[track_caller]
    pub fn new(items: S, body: F) -> Self {
        Self { count: checked_count(items.item_count()), items, body, tiling: None }
    }
}

impl<S: Parallel, F: Fn(S::Item<'_>) + Copy + Send, const IS_BODY: bool> Algorithm for ForEach<S, F, IS_BODY> {
    type Output = ();
    const STAGES: bool = false;

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.count <= if IS_BODY { 0 } else { LANE_ITEMS }
    }

    #[inline(always)]
    fn on_lane(self) {
        if !IS_BODY {
            // SAFETY: those are all the items.
            unsafe { each_on_lane(&self.items, self.count, self.body) };
        }
    }

    #[inline(always)]
    unsafe fn next(&mut self, _: Spare) -> Next<u32, ()> {
        if self.tiling.is_some() {
            return Next::Done(());
        }
        let least = match IS_BODY {
            false => WARP_ITEMS,
            true if Context::current().saw_demand() => LANES,
            true => BUSY_LOOP_ITEMS,
        };
        Next::Round(
            self.tiling.insert(Tiling::new(0..self.count, least, LOOP_TILES_A_WORKER * setting!(workers))).tiles(),
        )
    }

    #[inline(always)]
    unsafe fn run(&self, tile: u32, _: Spare) -> Result<(), Ended> {
        let Some(tiling) = self.tiling else { return Ok(()) };
        // SAFETY: tiles do not overlap, and each runs once.
        unsafe {
            each_in_tile::<_, IS_BODY>(
                &self.items,
                tiling.tile(tile),
                #[inline(always)]
                |_, item| (self.body)(item),
            )
        }
    }
}

impl<T: Pod + Send> ViewMut<'_, T> {
    /// Sets every element to `value`, as a [parallel step](Par).
    #[inline(always)]
    #[track_caller]
    pub fn par_fill(&mut self, value: T) -> Par<impl Algorithm<Output = ()>> {
        Par::new(ForEach::<_, _, false>::new(self.reborrow(), move |element: &mut T| *element = value))
    }

    /// Copies `source`, as a [parallel step](Par).
    ///
    /// # Panics
    /// If it has another length.
    #[inline(always)]
    #[track_caller]
    pub fn par_copy_from(&mut self, source: View<'_, T>) -> Par<impl Algorithm<Output = ()>> {
        Par::new(ForEach::<_, _, false>::new((self.reborrow(), source), |(to, from): (&mut T, &T)| *to = *from))
    }
}
