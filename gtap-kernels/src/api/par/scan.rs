//! A scan in place. Tiles cannot wait for each other, so several take three rounds: their totals, a scan of those by
//! one warp, and their own scans, each from the total before it.

use core::ops::Range;

use bytemuck::Pod;

use super::array::{Array, Elements, Spare, Stage, after, each_piece, run_of};
use super::reduce::then;
use super::tiling::Tiling;
use super::{Algorithm, Next, Par};
use crate::abi::LANES;
use crate::api::memory::ViewMut;
use crate::run::Ended;
use crate::sys::{self, PerLane};
use crate::tuning::LANE_ITEMS;

/// What a scan leaves in each element.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaves {
    Nothing,
    /// The total up to and including it.
    Inclusive,
    /// The total before it.
    Exclusive,
}

/// Scans an array on the caller's lane, from the total `before` it, and gives the total after.
#[inline(always)]
fn scan_on_lane<T: Pod>(
    elements: Array<'_, T>,
    (mut before, leaves): (Option<T>, Leaves),
    combine: impl Fn(T, T) -> T + Copy,
) -> Option<T> {
    for index in 0..elements.len() {
        let after = then(before, elements.get(index), combine);
        match leaves {
            Leaves::Nothing => {}
            Leaves::Inclusive => elements.set(index, after),
            Leaves::Exclusive => elements.set(index, before.unwrap_or(after)),
        }
        before = Some(after);
    }
    before
}

/// The same for a tile, by a warp, each of whose lanes gets the total. A lane takes a run of each chunk.
#[inline(always)]
pub fn scan_tile<T: Pod>(
    (array, stage): (Array<'_, T>, Stage<T>),
    tile: Range<u32>,
    (before, leaves): (Option<T>, Leaves),
    combine: impl Fn(T, T) -> T + Copy,
) -> Result<PerLane<Option<T>>, Ended> {
    let (run, mut totals) = (const { run_of::<T>() }, PerLane::new(|_| before));
    each_piece(
        tile.clone(),
        LANES * run,
        #[inline(always)]
        |chunk| {
            let len = chunk.end - chunk.start;
            let (own, lanes) = (|lane: sys::Lane| len.saturating_sub(lane.index() * run), len.div_ceil(run));
            array.prefetch(after(&chunk, tile.end));
            stage.fill(0, array, chunk.clone());
            let mut runs = PerLane::new(
                #[inline(always)]
                |lane| stage.run(lane),
            );
            // The first lane starts from the total so far. A run's last place gets its total, however short it is.
            let mut sums = PerLane::new(
                #[inline(always)]
                |lane| {
                    let values = &mut runs[lane];
                    values[0] = then(totals[lane].filter(|_| lane.index() == 0), values[0], combine);
                    sys::unrolled(
                        run as usize - 1,
                        #[inline(always)]
                        |step| {
                            values[step + 1] = if step as u32 + 1 < own(lane) {
                                combine(values[step], values[step + 1])
                            } else {
                                values[step]
                            };
                        },
                    );
                    values[run as usize - 1]
                },
            );
            for bit in 0..LANES.ilog2() {
                let earlier = sums.shuffled(|lane| lane.index().wrapping_sub(1 << bit)).ok_or(Ended)?;
                sys::among(
                    sys::lowest(lanes) & !sys::lowest(1 << bit),
                    #[inline(always)]
                    |lane| sums[lane] = combine(earlier[lane], sums[lane]),
                );
            }
            if leaves != Leaves::Nothing {
                let earlier = sums.shuffled(|lane| lane.index().wrapping_sub(1)).ok_or(Ended)?;
                sys::sync();
                sys::each(
                    #[inline(always)]
                    |lane| {
                        let (values, own) = (&mut runs[lane], if lane.index() == 0 { 0 } else { own(lane) });
                        sys::unrolled(
                            run as usize,
                            #[inline(always)]
                            |step| {
                                if (step as u32) < own {
                                    values[step] = combine(earlier[lane], values[step]);
                                }
                            },
                        );
                        stage.set_run(lane, leaves == Leaves::Exclusive, values);
                        if let (0, Leaves::Exclusive, Some(before)) = (lane.index(), leaves, totals[lane]) {
                            stage.set(0, before);
                        }
                    },
                );
                stage.drain(array, chunk);
            }
            let total = sums.shuffled(|_| lanes - 1).ok_or(Ended)?;
            totals = PerLane::new(|lane| Some(total[lane]));
            Ok(())
        },
    )?;
    Ok(totals)
}

#[derive(Clone, Copy)]
enum Round {
    None,
    Totals,
    ScanTotals,
    Tiles,
}

/// It is exclusive if it has a value to start from.
struct Scan<'a, T, F, G> {
    array: Array<'a, T>,
    first: Option<T>,
    combine: F,
    /// Makes the output from the total, which only an empty inclusive scan lacks.
    finish: G,
    round: Round,
}

impl<T: Pod, F, G> Scan<'_, T, F, G> {
    #[inline(always)]
    fn leaves(&self) -> Leaves {
        if self.first.is_some() { Leaves::Exclusive } else { Leaves::Inclusive }
    }

    #[inline(always)]
    fn tiling(&self) -> Tiling {
        Tiling::fixed(0..self.array.len())
    }

    /// A total for each tile, and then that of all.
    ///
    /// # Safety
    /// The memory is this step's.
    #[inline(always)]
    unsafe fn totals(&self, spare: Spare) -> Array<'_, T> {
        // SAFETY: the step asked for that many, and each round reads only what an earlier one wrote.
        unsafe { spare.array(self.tiling().tiles() + 1) }
    }
}

impl<T: Pod + Send, F: Fn(T, T) -> T + Copy + Send, G: Fn(Option<T>) -> R + Send, R> Algorithm for Scan<'_, T, F, G> {
    type Output = R;

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.array.len() <= LANE_ITEMS
    }

    #[inline(always)]
    fn on_lane(self) -> R {
        (self.finish)(scan_on_lane(self.array, (self.first, self.leaves()), self.combine))
    }

    #[inline(always)]
    fn spare_bytes(&self) -> u64 {
        u64::from(self.tiling().tiles() + 1) * size_of::<T>() as u64
    }

    #[inline(always)]
    unsafe fn next(&mut self, spare: Spare) -> Next<u32, R> {
        let tiles = self.tiling().tiles();
        self.round = match self.round {
            Round::None if tiles > 1 => Round::Totals,
            Round::Totals => Round::ScanTotals,
            Round::None | Round::ScanTotals => Round::Tiles,
            // SAFETY: the memory is this step's.
            Round::Tiles => return Next::Done((self.finish)(Some(unsafe { self.totals(spare) }.get(tiles)))),
        };
        Next::Round(if let Round::ScanTotals = self.round { 1 } else { tiles })
    }

    #[inline(always)]
    unsafe fn run(&self, number: u32, spare: Spare) -> Result<(), Ended> {
        // SAFETY: the memory is this step's, and the caller is a helper.
        let (totals, stage) = unsafe { (self.totals(spare), Stage::new()) };
        let (tile, tiles) = (self.tiling().tile(number), self.tiling().tiles());
        let (array, items, how, total_at) = match self.round {
            Round::None | Round::Totals => (self.array, tile, (None, Leaves::Nothing), Some(number)),
            Round::ScanTotals => (totals, 0..tiles, (self.first, Leaves::Inclusive), None),
            Round::Tiles => {
                let before = if number == 0 { self.first } else { Some(totals.get(number - 1)) };
                (self.array, tile, (before, self.leaves()), (number + 1 == tiles).then_some(tiles))
            }
        };
        let total = scan_tile((array, stage), items, how, self.combine)?;
        sys::first(1, |lane| total_at.zip(total[lane]).into_iter().for_each(|(at, total)| totals.set(at, total)));
        Ok(())
    }
}

impl<T: Pod + Send> ViewMut<'_, T> {
    /// Replaces each element with all up to it combined, itself included, as a [parallel step](Par).
    ///
    /// `combine` should be associative; it need not commute. The grouping depends only on the number of elements and
    /// their size, so sums of floats are the same on every run.
    #[inline(always)]
    #[track_caller]
    pub fn par_scan<F>(&mut self, combine: F) -> Par<impl Algorithm<Output = ()>, F>
    where
        F: Fn(T, T) -> T + Copy + Send,
    {
        Par::new(Scan { array: Array::of(self.reborrow()), first: None, combine, finish: drop, round: Round::None })
    }

    /// As [`par_scan`](Self::par_scan), but each element gets `first` combined with those before it. Awaiting it gives
    /// `first` combined with them all.
    ///
    /// ```
    /// use gtap_kernels::{ViewMut, task};
    ///
    /// #[task]
    /// async fn lengths_to_offsets(mut lengths: ViewMut<'_, u32>) -> u32 {
    ///     lengths.par_scan_exclusive(0, |a, b| a + b).await
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn par_scan_exclusive<F>(&mut self, first: T, combine: F) -> Par<impl Algorithm<Output = T>, F>
    where
        F: Fn(T, T) -> T + Copy + Send,
    {
        let finish = |total: Option<T>| total.unwrap_or(T::zeroed());
        Par::new(Scan { array: Array::of(self.reborrow()), first: Some(first), combine, finish, round: Round::None })
    }
}
