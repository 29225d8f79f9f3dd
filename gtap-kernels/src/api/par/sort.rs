//! A stable merge sort, between the array and spare memory of the same size.
//!
//! A warp sorts a chunk in its stage. Pass `p` then merges runs of `2^p` chunks in pairs. The first round makes all the
//! passes that stay inside a tile, and each later round makes one, of which a tile writes its own part.

use core::cmp::Ordering;
use core::ops::Range;

use bytemuck::Pod;

use super::array::{Array, Elements, Spare, Stage, chunk_of, each_piece, run_of};
use super::order::{Less, first_where, insertion_sort};
use super::tiling::Tiling;
use super::{Algorithm, Next, Par};
use crate::abi::LANES;
use crate::api::memory::ViewMut;
use crate::run::Ended;
use crate::sys::{self, Lane, PerLane};
use crate::tuning::{LANE_SORT_ITEMS, MOST_ROWS, MOST_SORT_TILES, WARP_ITEMS};

/// Two sorted runs. Of equal elements, the left run's come first.
#[derive(Clone)]
struct Pair {
    left: Range<u32>,
    right: Range<u32>,
}

impl Pair {
    /// The pair of runs, `width` long and cut at `end`, whose merge has the element at `index`.
    #[inline(always)]
    fn around(index: u32, width: u32, end: u32) -> Self {
        let start = index / width.max(1) / 2 * 2 * width;
        let middle = end.min(start + width);
        Self { left: start..middle, right: middle..end.min(middle + width) }
    }

    /// How many of the first `taken` of the merge may be the left run's.
    #[inline(always)]
    fn lefts(&self, taken: u32) -> Range<u32> {
        taken.saturating_sub(self.right.end - self.right.start)..taken.min(self.left.end - self.left.start)
    }

    /// Whether no more than `lefts` of them are.
    #[inline(always)]
    fn has_at_most<T: Pod>(&self, elements: impl Elements<T>, (lefts, taken): (u32, u32), less: impl Less<T>) -> bool {
        less(&elements.get(self.right.start + (taken - 1 - lefts)), &elements.get(self.left.start + lefts))
    }

    /// What remains after those.
    #[inline(always)]
    fn skip(self, lefts: u32, taken: u32) -> Self {
        let Self { left, right } = self;
        Self {
            left: left.end.min(left.start + lefts)..left.end,
            right: right.end.min(right.start + (taken - lefts))..right.end,
        }
    }
}

struct Sorter<T, F> {
    stage: Stage<T>,
    less: F,
}

impl<T: Pod, F: Less<T>> Sorter<T, F> {
    /// The items of a lane, and those of the warp.
    const RUN: u32 = run_of::<T>();
    const CHUNK: u32 = LANES * Self::RUN;

    /// Each lane writes its own run at the stage's start: from a pair in the stage, after so many of their merge. It
    /// gives where each lane stopped in the left run.
    #[inline(always)]
    fn merge_in_stage(&self, part: impl Fn(Lane) -> (Pair, u32)) -> PerLane<u32> {
        let (stage, less, mut runs) = (self.stage, self.less, PerLane::new(|_| [T::zeroed(); MOST_ROWS]));
        let stops = PerLane::new(
            #[inline(always)]
            |lane| {
                let (pair, taken) = part(lane);
                let lefts = first_where(pair.lefts(taken), |lefts| pair.has_at_most(stage, (lefts, taken), less));
                let Pair { mut left, mut right } = pair.skip(lefts, taken);
                let (mut a, mut b) = (stage.get(left.start), stage.get(right.start));
                sys::unrolled(
                    Self::RUN as usize,
                    #[inline(always)]
                    |step| {
                        let is_right = !right.is_empty() && (left.is_empty() || less(&{ b }, &{ a }));
                        runs[lane][step] = if is_right { b } else { a };
                        (left.start, right.start) =
                            (left.start + u32::from(!is_right), right.start + u32::from(is_right));
                        let next = stage.get(if is_right { right.start } else { left.start });
                        (a, b) = if is_right { (a, next) } else { (next, b) };
                    },
                );
                left.start
            },
        );
        sys::sync();
        sys::each(
            #[inline(always)]
            |lane| stage.set_run(lane, false, &runs[lane]),
        );
        sys::sync();
        stops
    }

    /// Sorts the first `len` of a lane's run in its registers. It swaps only neighbours, so it is stable.
    #[inline(always)]
    fn sort_run(&self, lane: Lane, len: u32) {
        let mut values = self.stage.run(lane);
        for _ in 0..sys::opaque(Self::RUN.div_ceil(2)) {
            sys::rolled();
            sys::unrolled(
                2,
                #[inline(always)]
                |odd| {
                    sys::unrolled(
                        (Self::RUN as usize - odd) / 2,
                        #[inline(always)]
                        |pair| {
                            let (at, [a, b]) = (2 * pair + odd, [values[2 * pair + odd], values[2 * pair + odd + 1]]);
                            (values[at], values[at + 1]) =
                                if at as u32 + 1 < len && (self.less)(&{ b }, &{ a }) { (b, a) } else { (a, b) };
                        },
                    );
                },
            );
        }
        self.stage.set_run(lane, false, &values);
    }

    #[inline(always)]
    fn sort_chunk(&self, from: Array<'_, T>, to: Array<'_, T>, chunk: Range<u32>) {
        let (len, first) = (chunk.end - chunk.start, |lane: Lane| lane.index() * Self::RUN);
        self.stage.fill(0, from, chunk.clone());
        sys::each(
            #[inline(always)]
            |lane| self.sort_run(lane, len.saturating_sub(first(lane))),
        );
        sys::sync();
        let mut lanes = 1;
        while lanes * Self::RUN < len {
            sys::rolled();
            self.merge_in_stage(
                #[inline(always)]
                |lane| {
                    let at = |lanes: u32| len.min(lanes * Self::RUN);
                    let start = lane.index() & !(2 * lanes - 1);
                    let pair =
                        Pair { left: at(start)..at(start + lanes), right: at(start + lanes)..at(start + 2 * lanes) };
                    (pair, at(lane.index()) - at(start))
                },
            );
            lanes *= 2;
        }
        self.stage.drain(to, chunk);
    }

    /// Writes `items` of the merge of a pair, which starts where its left run does.
    #[inline(always)]
    fn merge(&self, (from, to): (Array<'_, T>, Array<'_, T>), pair: Pair, items: Range<u32>) -> Result<(), Ended> {
        // The lanes search together, so that every one of them sees the same answer.
        let taken = items.start - pair.left.start;
        let Range { start: mut least, end: mut most } = pair.lefts(taken);
        while least < most {
            sys::rolled();
            let step = (most - least).div_ceil(LANES);
            let is_short = |lefts| lefts < most && !pair.has_at_most(from, (lefts, taken), self.less);
            (least, most) = match sys::ballot(|lane| is_short(least + lane.index() * step)).count_ones() {
                0 => (least, least),
                short => (least + (short - 1) * step + 1, most.min(least + short * step)),
            };
        }
        let mut rest = pair.skip(least, taken);
        each_piece(
            items,
            Self::CHUNK,
            #[inline(always)]
            |chunk| {
                let (len, half) = (chunk.end - chunk.start, const { chunk_of::<T>() });
                let [lefts, rights] = [&rest.left, &rest.right].map(|run| len.min(run.end - run.start));
                let values = (
                    from.load(rest.left.start..rest.left.start + lefts),
                    from.load(rest.right.start..rest.right.start + rights),
                );
                // The next chunk starts somewhere in these, and may take as many again of either run.
                for run in [&rest.left, &rest.right] {
                    from.prefetch(run.start + len..run.end.min(run.start + 2 * len));
                }
                sys::sync();
                self.stage.put(0, &values.0);
                self.stage.put(half, &values.1);
                sys::sync();
                let near = Pair { left: 0..lefts, right: half..half + rights };
                let stops = self.merge_in_stage(|lane| (near.clone(), (lefts + rights).min(lane.index() * Self::RUN)));
                self.stage.drain(to, chunk);
                rest = rest.clone().skip(stops.on(LANES - 1).min(len), len);
                Ok(())
            },
        )
    }
}

struct Sort<'a, T, F> {
    array: Array<'a, T>,
    less: F,
    /// The passes of the current round.
    passes: Option<Range<u32>>,
}

impl<T: Pod, F: Less<T>> Sort<'_, T, F> {
    /// The passes that sort so many items.
    #[inline(always)]
    fn passes_for(items: u32) -> u32 {
        items.div_ceil(Sorter::<T, F>::CHUNK).next_power_of_two().trailing_zeros()
    }

    /// Tiles of a power of two of chunks, and the passes that stay inside them.
    #[inline(always)]
    fn tiling(&self) -> (Tiling, u32) {
        let tiling = Tiling::new(0..self.array.len(), WARP_ITEMS, MOST_SORT_TILES);
        let passes = Self::passes_for(tiling.size.min(tiling.end));
        (Tiling { size: Sorter::<T, F>::CHUNK << passes, ..tiling }, passes)
    }
}

impl<T: Pod, F: Less<T>> Algorithm for Sort<'_, T, F> {
    type Output = ();

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.array.len() <= LANE_SORT_ITEMS
    }

    #[inline(always)]
    fn on_lane(self) {
        insertion_sort(self.array, 0..self.array.len(), self.less);
    }

    #[inline(always)]
    fn spare_bytes(&self) -> u64 {
        if Self::passes_for(self.array.len()) == 0 { 0 } else { u64::from(self.array.len()) * size_of::<T>() as u64 }
    }

    #[inline(always)]
    unsafe fn next(&mut self, _: Spare) -> Next<u32, ()> {
        let (tiling, in_tile) = self.tiling();
        self.passes = Some(match self.passes {
            None => 0..in_tile,
            Some(Range { end, .. }) if end < Self::passes_for(self.array.len()) => end..end + 1,
            Some(_) => return Next::Done(()),
        });
        Next::Round(tiling.tiles())
    }

    #[inline(always)]
    unsafe fn run(&self, tile: u32, spare: Spare) -> Result<(), Ended> {
        let (Some(passes), len) = (self.passes.clone(), self.array.len()) else { return Ok(()) };
        // SAFETY: the caller is a helper. A sort that has a pass has the memory, and writes all of it for the next to
        // read.
        let (sorter, spare) = unsafe { (Sorter { stage: Stage::new(), less: self.less }, spare.array(len)) };
        // The last pass must end in the array.
        let input = |pass: u32| if (Self::passes_for(len) - pass).is_multiple_of(2) { self.array } else { spare };
        let (tile, chunk) = (self.tiling().0.tile(tile), Sorter::<T, F>::CHUNK);
        if passes.start == 0 {
            each_piece(
                tile.clone(),
                chunk,
                #[inline(always)]
                |items| {
                    sorter.sort_chunk(self.array, input(0), items);
                    Ok(())
                },
            )?;
        }
        for pass in passes {
            sys::rolled();
            sys::sync();
            let width = chunk << pass;
            each_piece(
                tile.clone(),
                2 * width,
                #[inline(always)]
                |items| sorter.merge((input(pass), input(pass + 1)), Pair::around(items.start, width, len), items),
            )?;
        }
        Ok(())
    }
}

impl<T: Pod> ViewMut<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn sort_step(&mut self, less: impl Less<T>) -> impl Algorithm<Output = ()> {
        Sort { array: Array::of(self.reborrow()), less, passes: None }
    }

    /// Sorts the elements, as a [parallel step](Par). Equal ones keep their order.
    ///
    /// It takes as much task memory as the view has, rounded up to a power of two. If the order is not a total one,
    /// some elements may be lost and others doubled.
    #[inline(always)]
    #[track_caller]
    pub fn par_sort(&mut self) -> Par<impl Algorithm<Output = ()>>
    where
        T: Ord,
    {
        Par::new(self.sort_step(T::lt))
    }

    /// As [`par_sort`](Self::par_sort), in the order that `compare` gives, such as `f32::total_cmp`.
    #[inline(always)]
    #[track_caller]
    pub fn par_sort_by<F>(&mut self, compare: F) -> Par<impl Algorithm<Output = ()>, F>
    where
        F: Fn(&T, &T) -> Ordering + Copy + Send,
    {
        Par::new(self.sort_step(move |a: &T, b: &T| compare(a, b).is_lt()))
    }

    /// As [`par_sort`](Self::par_sort), in the order of each element's `key`.
    ///
    /// ```
    /// use gtap_kernels::{View, ViewMut, task};
    ///
    /// #[task]
    /// async fn order_by_degree(mut vertices: ViewMut<'_, u32>, degrees: View<'_, u32>) {
    ///     vertices.par_sort_by_key(|&vertex| degrees[vertex as usize]).await;
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn par_sort_by_key<K: Ord, F>(&mut self, key: F) -> Par<impl Algorithm<Output = ()>, F>
    where
        F: Fn(&T) -> K + Copy + Send,
    {
        Par::new(self.sort_step(move |a: &T, b: &T| key(a) < key(b)))
    }
}
