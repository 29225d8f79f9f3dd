//! A partition in place. Each tile partitions itself; if there are several, one warp sums their low elements, and the
//! high ones that lie before the split change places with the low ones after it.

use core::ops::Range;

use bytemuck::Pod;

use super::array::{Array, Elements, Spare, Stage, after, chunk_of, each_piece, each_place, place, rows_of};
use super::order::first_where;
use super::scan::{Leaves, scan_tile};
use super::tiling::Tiling;
use super::{Algorithm, Next, Par};
use crate::abi::LANES;
use crate::api::memory::ViewMut;
use crate::run::Ended;
use crate::sys::{self, PerLane};
use crate::tuning::{LANE_ITEMS, MOST_ROWS};

/// Partitions a tile, and gives the number of its low elements.
///
/// A chunk from each end waits in the stage, which leaves gaps of two chunks between them. The next chunk comes from
/// beside the smaller gap, so both then have room for all of it.
#[inline(always)]
pub fn partition_tile<T: Pod>(
    (array, stage): (Array<'_, T>, Stage<T>),
    tile: Range<u32>,
    is_low: impl Fn(&T) -> bool,
) -> u32 {
    let chunk = const { chunk_of::<T>() };
    let (Range { start: mut low, end: mut high }, mut unread) = (tile.clone(), tile.clone());
    let take = |items: &mut Range<u32>, from_start: bool| {
        let count = chunk.min(items.end - items.start);
        let first = if from_start { items.start } else { items.end - count };
        *items = if from_start { first + count..items.end } else { items.start..first };
        first..first + count
    };
    let mut staged = 0..0;
    while staged.end < 2 * chunk && !unread.is_empty() {
        sys::rolled();
        let items = take(&mut unread, staged.end == 0);
        stage.fill(staged.end, array, items.clone());
        staged.end += items.end - items.start;
    }
    while low < high {
        sys::rolled();
        let (is_staged, from_start) =
            (unread.is_empty(), unread.start.wrapping_sub(low) <= high.wrapping_sub(unread.end));
        let items = if is_staged { take(&mut staged, true) } else { take(&mut unread, from_start) };
        let mut left = items.end - items.start;
        array.prefetch(take(&mut unread.clone(), from_start));
        let values = if is_staged { stage.load(items) } else { array.load(items) };
        sys::sync();
        sys::unrolled(
            const { rows_of::<T>() },
            #[inline(always)]
            |row| {
                let count = left.min(LANES);
                let lows = sys::ballot(
                    #[inline(always)]
                    |lane| lane.index() < count && is_low(&{ values[lane][row] }),
                );
                sys::each(
                    #[inline(always)]
                    |lane| {
                        let to = lane.rank(lows).wrapping_add(if lane.is_in(lows) {
                            low
                        } else {
                            high.wrapping_sub(1 + lane.index())
                        });
                        // A write past the end is lost, which takes no branch.
                        array.set(if lane.index() < count { to } else { u32::MAX }, values[lane][row]);
                    },
                );
                (low, high, left) = (low + lows.count_ones(), high + lows.count_ones() - count, left - count);
            },
        );
    }
    sys::sync();
    low - tile.start
}

#[derive(Clone, Copy)]
enum Round {
    None,
    Tiles,
    Sums,
    Swaps,
}

/// The rounds that partition some of an array. Their spare memory has the low elements of each tile; after
/// [`Round::Sums`], of all up to it.
#[derive(Clone, Copy)]
pub struct Partitioning {
    pub tiling: Tiling,
    round: Round,
}

impl Partitioning {
    #[inline(always)]
    pub fn new(items: Range<u32>) -> Self {
        Self { tiling: Tiling::fixed(items), round: Round::None }
    }

    /// The memory for any part of `array`.
    #[inline(always)]
    pub fn spare_bytes<T: Pod>(array: Array<'_, T>) -> u64 {
        4 * u64::from(Tiling::most_tiles(array.len()))
    }

    /// As [`Algorithm::next`]. The output is the index of the first high element.
    #[inline(always)]
    pub unsafe fn next(&mut self, spare: Spare) -> Next<u32, u32> {
        let (Tiling { start, size, .. }, tiles) = (self.tiling, self.tiling.tiles());
        // SAFETY: there is a count for each tile, and all have been written by the time that this is called.
        let lows = || unsafe { spare.array::<u32>(tiles) }.get(tiles - 1);
        let (round, count) = match self.round {
            Round::None => (Round::Tiles, tiles),
            Round::Tiles if tiles > 1 => (Round::Sums, 1),
            Round::Sums if lows() > 0 => (Round::Swaps, lows().div_ceil(size.max(1))),
            _ => return Next::Done(start + lows()),
        };
        self.round = round;
        Next::Round(count)
    }

    /// As [`Algorithm::run`], but that a tile of the first round is left to `partition`, which gives its low elements.
    #[inline(always)]
    pub unsafe fn run<T: Pod>(
        self,
        array: Array<'_, T>,
        (number, spare): (u32, Spare),
        partition: impl FnOnce(Range<u32>) -> u32,
    ) -> Result<(), Ended> {
        // SAFETY: there is a count for each tile, which the first round writes and the others read. The caller is a
        // helper.
        let (counts, stage) = unsafe { (spare.array::<u32>(self.tiling.tiles()), Stage::new()) };
        match self.round {
            Round::None | Round::Tiles => {
                let lows = partition(self.tiling.tile(number));
                sys::first(1, |_| counts.set(number, lows));
            }
            Round::Sums => {
                scan_tile((counts, stage), 0..counts.len(), (None, Leaves::Inclusive), u32::wrapping_add)?;
            }
            Round::Swaps => self.swap(array, (counts, stage), number)?,
        }
        Ok(())
    }

    /// Swaps the high elements of a tile that lie before the split. The first of all high elements goes with the last
    /// of all low ones, and so on inwards.
    #[inline(always)]
    fn swap<T: Pod>(
        self,
        array: Array<'_, T>,
        (sums, partners): (Array<'_, u32>, Stage<u32>),
        number: u32,
    ) -> Result<(), Ended> {
        let before = |tile: u32| if tile == 0 { 0 } else { sums.get(tile - 1) };
        let (Tiling { start, size, .. }, tile, lows) = (self.tiling, self.tiling.tile(number), before(sums.len()));
        let (lows_so_far, chunk) = (before(number + 1), const { chunk_of::<T>() });
        let highs = tile.start + lows_so_far - before(number)..tile.end.min(start + lows);
        // Each lane remembers a tile's low elements: their ranks, and the index of the first.
        let mut known = PerLane::new(|_| (0..0, 0));
        each_piece(
            highs.clone(),
            chunk,
            #[inline(always)]
            |items| {
                let rank = |index: u32| lows - 1 - (index.min(items.end - 1) - start - lows_so_far);
                let (last, mut places) = (rank(items.end), PerLane::new(|_| [0; MOST_ROWS]));
                array.prefetch(after(&items, highs.end));
                let own = array.load(items.clone());
                sys::each(
                    #[inline(always)]
                    |lane| {
                        let rank = |row| rank(items.start + place(row, lane));
                        let (ranks, first) = known[lane].clone();
                        if ranks.contains(&rank(0)) && ranks.contains(&last) {
                            sys::unrolled(
                                const { rows_of::<T>() },
                                #[inline(always)]
                                |row| places[lane][row] = first + (rank(row) - ranks.start),
                            );
                            return;
                        }
                        for row in 0..const { rows_of::<T>() } {
                            sys::rolled();
                            if !known[lane].0.contains(&rank(row)) {
                                let tile = first_where(0..sums.len() - 1, |tile| sums.get(tile) > rank(row));
                                known[lane] = (before(tile)..sums.get(tile), start + tile * size);
                            }
                            partners.set(place(row, lane), known[lane].1 + (rank(row) - known[lane].0.start));
                        }
                        sys::unrolled(
                            const { rows_of::<T>() },
                            #[inline(always)]
                            |row| places[lane][row] = partners.get(place(row, lane)),
                        );
                    },
                );
                let mut others = PerLane::new(|_| [T::zeroed(); MOST_ROWS]);
                each_place::<T>(
                    #[inline(always)]
                    |row, lane| others[lane][row] = array.get(places[lane][row]),
                );
                // The next partners are most likely just before these.
                let next = PerLane::new(|lane| places[lane][0]).on(0).saturating_sub(2 * chunk);
                array.prefetch(next..next + chunk.min(highs.end - items.end));
                sys::sync();
                sys::each(
                    #[inline(always)]
                    |lane| {
                        array.each_row(
                            items.clone(),
                            lane,
                            #[inline(always)]
                            |row, _, _| array.set(places[lane][row], own[lane][row]),
                        )
                    },
                );
                array.store(items, &others);
                Ok(())
            },
        )
    }
}

struct Partition<'a, T, F> {
    array: Array<'a, T>,
    is_low: F,
    rounds: Partitioning,
}

impl<'a, T: Pod, F: Fn(&T) -> bool + Copy + Send> Algorithm for Partition<'a, T, F> {
    type Output = (ViewMut<'a, T>, ViewMut<'a, T>);

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.array.len() <= LANE_ITEMS
    }

    #[inline(always)]
    fn on_lane(self) -> Self::Output {
        let (array, mut lows) = (self.array, 0);
        for index in 0..array.len() {
            let value = array.get(index);
            if (self.is_low)(&value) {
                array.set(index, array.get(lows));
                array.set(lows, value);
                lows += 1;
            }
        }
        // SAFETY: the step is done.
        unsafe { array.split_at(lows) }
    }

    #[inline(always)]
    fn spare_bytes(&self) -> u64 {
        Partitioning::spare_bytes(self.array)
    }

    #[inline(always)]
    unsafe fn next(&mut self, spare: Spare) -> Next<u32, Self::Output> {
        // SAFETY: the rounds and the memory are this step's, and a step that is done is not used again.
        unsafe {
            match self.rounds.next(spare) {
                Next::Round(tiles) => Next::Round(tiles),
                Next::Done(middle) => Next::Done(self.array.split_at(middle)),
            }
        }
    }

    #[inline(always)]
    unsafe fn run(&self, tile: u32, spare: Spare) -> Result<(), Ended> {
        // SAFETY: the caller is a helper, with a tile of these rounds.
        unsafe {
            self.rounds.run(
                self.array,
                (tile, spare),
                #[inline(always)]
                |items| partition_tile((self.array, Stage::new()), items, self.is_low),
            )
        }
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// Moves the elements that are low to the front, as a [parallel step](Par). Awaiting it gives those, and the rest.
    ///
    /// `is_low` is called once for each element. Their order is not kept, but is the same on every run.
    ///
    /// ```
    /// use gtap_kernels::{ViewMut, join, task};
    ///
    /// /// Sorts by the bits of `mask`, from the highest.
    /// #[task]
    /// async fn radix_sort(keys: ViewMut<'_, u32>, mask: u32) {
    ///     if keys.len() > 1 && mask != 0 {
    ///         let bit = 1 << mask.ilog2();
    ///         let (low, high) = keys.par_partition(|key| key & bit == 0).await;
    ///         join(radix_sort(low, mask - bit), radix_sort(high, mask - bit)).await;
    ///     }
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn par_partition<F>(self, is_low: F) -> Par<impl Algorithm<Output = (Self, Self)>, F>
    where
        F: Fn(&T) -> bool + Copy + Send,
    {
        let array = Array::of(self);
        Par::new(Partition { array, is_low, rounds: Partitioning::new(0..array.len()) })
    }
}
