//! A reduction: a round for the tiles' totals, and if there are several, one in which a warp combines them.

use core::ops::Range;

use super::array::Spare;
use super::items::{each_in_tile, each_on_lane};
use super::tiling::{Tiling, checked_count};
use super::{Algorithm, Next, Parallel};
use crate::abi::LANES;
use crate::run::Ended;
use crate::sys::{self, PerLane};
use crate::task::Data;
use crate::task::sealed::Sealed;
use crate::tuning::LANE_ITEMS;

pub struct Reduce<S, F, G> {
    items: S,
    term: F,
    combine: G,
    tiling: Tiling,
    rounds: u32,
}

impl<S: Parallel, F, G> Reduce<S, F, G> {
    #[inline(always)]
    #[track_caller]
    pub fn new(items: S, term: F, combine: G) -> Self {
        Self { tiling: Tiling::fixed(0..checked_count(items.item_count())), items, term, combine, rounds: 0 }
    }
}

impl<S, R, F, G> Algorithm for Reduce<S, F, G>
where
    S: Parallel,
    R: Data + Copy,
    F: Fn(S::Item<'_>) -> R + Copy + Send,
    G: Fn(R, R) -> R + Copy + Send,
{
    type Output = Option<R>;
    const STAGES: bool = false;

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.tiling.end <= LANE_ITEMS
    }

    #[inline(always)]
    fn on_lane(self) -> Option<R> {
        let mut total = None;
        // SAFETY: those are all the items.
        unsafe {
            each_on_lane(
                &self.items,
                self.tiling.end,
                #[inline(always)]
                |item| total = Some(then(total, (self.term)(item), self.combine)),
            );
        }
        total
    }

    #[inline(always)]
    fn spare_bytes(&self) -> u64 {
        u64::from(self.tiling.tiles()) * size_of::<R>().max(1) as u64
    }

    #[inline(always)]
    unsafe fn next(&mut self, spare: Spare) -> Next<u32, Option<R>> {
        self.rounds += 1;
        match (self.rounds, self.tiling.tiles()) {
            (1, tiles) => Next::Round(tiles),
            (2, 2..) => Next::Round(1),
            // SAFETY: the last round had one tile, which wrote the first total.
            _ => Next::Done(Some(unsafe { spare.start::<R>().read() })),
        }
    }

    #[inline(always)]
    unsafe fn run(&self, tile: u32, spare: Spare) -> Result<(), Ended> {
        let totals = Totals(spare.start::<R>(), self.tiling.tiles());
        // SAFETY: the first round takes each item once, and writes every total. The second reads those.
        let sums = unsafe {
            if self.rounds == 1 {
                reduce_tile(&self.items, self.tiling.tile(tile), self.term, self.combine)
            } else {
                reduce_tile(&totals, 0..totals.1, |total: R| total, self.combine)
            }
        }?;
        sys::sync();
        // SAFETY: there is room for a total for each tile. In the second round all have been read.
        sys::first(1, |lane| sums[lane].into_iter().for_each(|sum| unsafe { totals.0.add(tile as usize).write(sum) }));
        Ok(())
    }
}

/// `before` combined with `value`, if there is anything before it.
#[inline(always)]
pub fn then<R>(before: Option<R>, value: R, combine: impl Fn(R, R) -> R) -> R {
    match before {
        Some(before) => combine(before, value),
        None => value,
    }
}

/// Leaves the total of a tile on lane 0.
///
/// # Safety
/// As for [`each_in_tile`].
#[inline(always)]
unsafe fn reduce_tile<S: Parallel, R: Copy>(
    items: &S,
    tile: Range<u32>,
    term: impl Fn(S::Item<'_>) -> R,
    combine: impl Fn(R, R) -> R + Copy,
) -> Result<PerLane<Option<R>>, Ended> {
    let mut sums = PerLane::new(|_| None);
    // SAFETY: the tile is this warp's.
    unsafe {
        each_in_tile::<_, false>(
            items,
            tile,
            #[inline(always)]
            |lane, item| sums[lane] = Some(then(sums[lane], term(item), combine)),
        )
    }?;
    let mut distance = sys::opaque(LANES / 2);
    while distance > 0 {
        sys::rolled();
        let others = sums.shuffled(|lane| lane.index() + distance).ok_or(Ended)?;
        sys::first(
            distance,
            #[inline(always)]
            |lane| {
                if let Some(other) = others[lane] {
                    sums[lane] = Some(then(sums[lane], other, combine));
                }
            },
        );
        distance /= 2;
    }
    Ok(sums)
}

/// The tiles' totals and their number, as the items of the second round.
struct Totals<R>(*mut R, u32);

// SAFETY: it is only an address, of values that may be sent.
unsafe impl<R: Send> Send for Totals<R> {}

impl<R> Sealed for Totals<R> {}

// SAFETY: an item is a copy.
unsafe impl<R: Copy + Send> Parallel for Totals<R> {
    type Item<'i> = R;
    type Loaded = R;

    fn item_count(&self) -> u64 {
        self.1.into()
    }

    #[inline(always)]
    unsafe fn load_item(&self, index: usize) -> R {
        // SAFETY: the total exists.
        unsafe { self.0.add(index).read() }
    }

    #[inline(always)]
    unsafe fn lend_item(&self, _: usize, loaded: &mut R) -> R {
        *loaded
    }
}
