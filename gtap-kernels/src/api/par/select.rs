//! Selecting the nth element, by partitions round a pivot. Once one tile is left, its warp does all the rest.

use core::cmp::Ordering;
use core::ops::Range;

use bytemuck::Pod;

use super::array::{Array, Elements, Spare, Stage};
use super::order::{Less, insertion_sort};
use super::partition::{Partitioning, partition_tile};
use super::{Algorithm, Next, Par};
use crate::api::memory::ViewMut;
use crate::run::Ended;
use crate::sys;
use crate::tuning::LANE_SORT_ITEMS;

/// How the next partition tells the low elements.
#[derive(Clone, Copy)]
struct Pivot<T> {
    value: T,
    /// Whether those equal to it are low too. That follows a partition that found none less.
    takes_equals: bool,
}

struct Select<'a, T, F> {
    array: Array<'a, T>,
    nth: u32,
    less: F,
    /// That of the rounds, once it is chosen.
    pivot: Option<Pivot<T>>,
    rounds: Partitioning,
}

impl<'a, T: Pod, F: Less<T>> Select<'a, T, F> {
    #[inline(always)]
    #[track_caller]
    fn new(view: ViewMut<'a, T>, nth: usize, less: F) -> Self {
        assert!(nth < view.len(), "there is no element {nth} to select, in a view of length {}", view.len());
        let (array, pivot) = (Array::of(view), None);
        Self { array, nth: nth as u32, less, pivot, rounds: Partitioning::new(0..array.len()) }
    }

    /// The median of three of `items`. They are scattered, so that no common order of the input is a bad one.
    #[inline(always)]
    fn pivot_among(&self, Range { start, end }: Range<u32>) -> Pivot<T> {
        let sample = |salt: u32| {
            let bits = (start.wrapping_mul(0x85eb_ca6b) ^ end).wrapping_add(salt).wrapping_mul(0x9e37_79b1);
            let bits = (bits ^ bits >> 15).wrapping_mul(0xc2b2_ae35);
            self.array.get(start + ((u64::from(bits) * u64::from(end - start)) >> 32) as u32)
        };
        let (a, b, c, less) = (sample(1), sample(2), sample(3), self.less);
        let (a, b) = if less(&b, &a) { (b, a) } else { (a, b) };
        Pivot {
            value: if !less(&c, &b) {
                b
            } else if less(&c, &a) {
                a
            } else {
                c
            },
            takes_equals: false,
        }
    }

    /// What is left to partition, and by what, after `items` were split at `middle`. `None` if the element is in its
    /// place, or if `less` is no order and the split has not helped.
    #[inline(always)]
    fn narrow(&self, items: Range<u32>, pivot: Pivot<T>, middle: u32) -> Option<(Range<u32>, Option<Pivot<T>>)> {
        if middle == items.start && !pivot.takes_equals {
            return Some((items, Some(Pivot { takes_equals: true, ..pivot })));
        }
        let rest = match self.nth < middle {
            true if pivot.takes_equals => return None,
            true => items.start..middle,
            false => middle..items.end,
        };
        (rest != items && rest.end - rest.start > 1).then_some((rest, None))
    }
}

impl<T: Pod + Send, F: Less<T>> Algorithm for Select<'_, T, F> {
    type Output = T;

    #[inline(always)]
    fn is_short(&self) -> bool {
        self.array.len() <= LANE_SORT_ITEMS
    }

    #[inline(always)]
    fn on_lane(self) -> T {
        insertion_sort(self.array, 0..self.array.len(), self.less);
        self.array.get(self.nth)
    }

    #[inline(always)]
    fn spare_bytes(&self) -> u64 {
        Partitioning::spare_bytes(self.array)
    }

    #[inline(always)]
    unsafe fn next(&mut self, spare: Spare) -> Next<u32, T> {
        loop {
            let tiling = self.rounds.tiling;
            let items = tiling.start..tiling.end;
            let pivot = self.pivot.unwrap_or_else(|| self.pivot_among(items.clone()));
            self.pivot = Some(pivot);
            // SAFETY: the rounds and the memory are this step's.
            let rest = match unsafe { self.rounds.next(spare) } {
                Next::Round(tiles) => return Next::Round(tiles),
                Next::Done(middle) => self.narrow(items, pivot, middle).filter(|_| tiling.tiles() > 1),
            };
            let Some((items, pivot)) = rest else { return Next::Done(self.array.get(self.nth)) };
            (self.rounds, self.pivot) = (Partitioning::new(items), pivot);
        }
    }

    #[inline(always)]
    unsafe fn run(&self, tile: u32, spare: Spare) -> Result<(), Ended> {
        // SAFETY: the caller is a helper.
        let (stage, mut known, less) = (unsafe { Stage::new() }, self.pivot, self.less);
        let partition = |mut items: Range<u32>| loop {
            sys::rolled();
            let pivot @ Pivot { value, takes_equals } = known.unwrap_or_else(|| self.pivot_among(items.clone()));
            let is_low = |element: &T| {
                let (first, second) = if takes_equals { (value, *element) } else { (*element, value) };
                less(&first, &second) != takes_equals
            };
            let lows = partition_tile((self.array, stage), items.clone(), is_low);
            let is_last = self.rounds.tiling.tiles() == 1;
            match is_last.then(|| self.narrow(items.clone(), pivot, items.start + lows)).flatten() {
                Some(rest) => (items, known) = rest,
                None => return lows,
            }
        };
        // SAFETY: it is a tile of these rounds.
        unsafe { self.rounds.run(self.array, (tile, spare), partition) }
    }
}

impl<T: Pod + Send> ViewMut<'_, T> {
    /// Puts at `index` the element that a sort would, with none greater before it and none less after it, as a
    /// [parallel step](Par). Awaiting it gives that element.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn par_select_nth(&mut self, index: usize) -> Par<impl Algorithm<Output = T>>
    where
        T: Ord,
    {
        Par::new(Select::new(self.reborrow(), index, T::lt))
    }

    /// As [`par_select_nth`](Self::par_select_nth), in the order that `compare` gives.
    ///
    /// ```
    /// use gtap_kernels::{ViewMut, task};
    ///
    /// #[task]
    /// async fn median(mut values: ViewMut<'_, f32>) -> f32 {
    ///     values.par_select_nth_by(values.len() / 2, f32::total_cmp).await
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn par_select_nth_by<F>(&mut self, index: usize, compare: F) -> Par<impl Algorithm<Output = T>, F>
    where
        F: Fn(&T, &T) -> Ordering + Copy + Send,
    {
        Par::new(Select::new(self.reborrow(), index, move |a: &T, b: &T| compare(a, b).is_lt()))
    }

    /// As [`par_select_nth`](Self::par_select_nth), in the order of each element's `key`.
    #[inline(always)]
    #[track_caller]
    pub fn par_select_nth_by_key<K: Ord, F>(&mut self, index: usize, key: F) -> Par<impl Algorithm<Output = T>, F>
    where
        F: Fn(&T) -> K + Copy + Send,
    {
        Par::new(Select::new(self.reborrow(), index, move |a: &T, b: &T| key(a) < key(b)))
    }
}
