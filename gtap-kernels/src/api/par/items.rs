//! The loops that run over ranges, views and tuples of them, with a body that is written in place.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::array::{after, rows_within};
use super::histogram::Histogram;
use super::loops::ForEach;
use super::reduce::Reduce;
use super::{Algorithm, Par};
use crate::abi::LANES;
use crate::api::memory::ViewMut;
use crate::api::wait::is_over;
use crate::run::Ended;
use crate::sys::{self, Lane, PerLane};
use crate::task::Data;
use crate::task::sealed::Sealed;
use crate::tuning::{BODY_LOADED_BYTES, LOADED_BYTES, LONG_BATCH, MOST_ROWS};

/// What a [step](Par) can loop over.
///
/// | It | Each item |
/// | --- | --- |
/// | A range, such as `0..n` | An integer |
/// | A [`View`](crate::View), a [`ViewMut`] | `&T`, `&mut T` |
/// | [`Chunks`](crate::Chunks) of one | `&[T]`, `&mut [T]` |
/// | A tuple of two to four of these, which panics unless they are equally long | A tuple |
///
/// Neighbouring lanes take neighbouring items, and each loads several before it uses any. So loop over the views
/// that a body reads and writes, in preference to indexing them.
///
/// # Safety
/// It is sealed.
pub unsafe trait Parallel: Sealed + Send + Sized {
    /// What a closure is given.
    type Item<'i>;

    /// What a lane loads ahead of an item.
    #[doc(hidden)]
    type Loaded: Copy;

    #[doc(hidden)]
    #[track_caller]
    fn item_count(&self) -> u64;

    /// The whole warp calls it, for items that it will soon load.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch_items(&self, _items: Range<u32>) {}

    /// # Safety
    /// There is such an item, and no other lane takes it.
    #[doc(hidden)]
    unsafe fn load_item(&self, index: usize) -> Self::Loaded;

    /// # Safety
    /// `loaded` is that item's, and goes to `store_item` next.
    #[doc(hidden)]
    unsafe fn lend_item<'i>(&self, index: usize, loaded: &'i mut Self::Loaded) -> Self::Item<'i>;

    /// # Safety
    /// `loaded` is that item's.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn store_item(&self, _index: usize, _loaded: Self::Loaded) {}

    /// Calls `body` with each item, in parallel and in any order.
    ///
    /// ```
    /// use gtap_kernels::{Parallel, View, ViewMut, task};
    ///
    /// #[task]
    /// async fn axpy(a: f32, x: View<'_, f32>, y: ViewMut<'_, f32>) {
    ///     (x, y).par_for_each(|(x, y)| *y += a * x).await;
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    fn par_for_each<F>(self, body: F) -> Par<impl Algorithm<Output = ()>, F>
    where
        F: Fn(Self::Item<'_>) + Copy + Send,
    {
        Par::new(ForEach::<_, _, true>::new(self, body))
    }

    /// Combines the `term`s of all items. Awaiting it gives `None` if there are none.
    ///
    /// The grouping and the order depend only on the number of items, so a sum of floats is the same on every run. But
    /// the order is not the items' own: `combine` should commute, as well as being associative. One warp takes up to
    /// 4,096 items, so for costly terms use [`reduce`](crate::reduce).
    ///
    /// ```
    /// use gtap_kernels::{Parallel, View, task};
    ///
    /// #[task]
    /// async fn dot(x: View<'_, f64>, y: View<'_, f64>) -> f64 {
    ///     (x, y).par_reduce(|(x, y)| x * y, |a, b| a + b).await.unwrap_or(0.0)
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    fn par_reduce<R, F, G>(self, term: F, combine: G) -> Par<impl Algorithm<Output = Option<R>>, (F, G)>
    where
        R: Data + Copy,
        F: Fn(Self::Item<'_>) -> R + Copy + Send,
        G: Fn(R, R) -> R + Copy + Send,
    {
        Par::new(Reduce::new(self, term, combine))
    }

    /// Sets each of `counts` to the number of items whose `bin` is its index.
    ///
    /// Up to 1,024 bins are counted in shared memory, which is far quicker.
    ///
    /// # Panics
    /// If there is no such bin.
    ///
    /// ```
    /// use gtap_kernels::{Parallel, View, ViewMut, task};
    ///
    /// #[task]
    /// async fn count_top_bytes(keys: View<'_, u32>, counts: ViewMut<'_, u32>) {
    ///     keys.par_histogram(counts, |key| (key >> 24) as usize).await;
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    fn par_histogram<F>(self, counts: ViewMut<'_, u32>, bin: F) -> Par<impl Algorithm<Output = ()>, F>
    where
        F: Fn(Self::Item<'_>) -> usize + Copy + Send,
    {
        Par::new(Histogram::new(self, counts, bin))
    }
}

/// Visits the first `count` items, on the caller's lane.
///
/// # Safety
/// There are that many, and this is their only use.
#[inline(always)]
pub unsafe fn each_on_lane<S: Parallel>(items: &S, count: u32, mut visit: impl FnMut(S::Item<'_>)) {
    for index in 0..count as usize {
        // SAFETY: the item exists, and is stored right after it was lent.
        unsafe {
            let mut loaded = items.load_item(index);
            visit(items.lend_item(index, &mut loaded));
            items.store_item(index, loaded);
        }
    }
}

/// Visits the items of a tile, each lane every 32nd in turn, unless the run ends first.
///
/// A test between two rows keeps their loads from overlapping, so they go one at a time only while they may be slow:
/// from the start, if the visit `IS_BODY` of a user's loop.
///
/// # Safety
/// The whole warp calls it. The items exist, and this is their only use.
#[inline(always)]
pub unsafe fn each_in_tile<S: Parallel, const IS_BODY: bool>(
    items: &S,
    Range { mut start, end }: Range<u32>,
    mut visit: impl FnMut(Lane, S::Item<'_>),
) -> Result<(), Ended> {
    let (chunk, mut since) = (LANES * const { rows_ahead::<S::Loaded>(IS_BODY) } as u32, sys::ticks());
    let mut may_be_slow = IS_BODY;
    loop {
        sys::rolled();
        let count = (end - start).min(if may_be_slow { LANES } else { chunk });
        items.prefetch_items(after(&(start..start + count), end));
        // SAFETY: the items are in the tile, and the loop moves past them.
        unsafe {
            if size_of::<S::Loaded>() > 0 && chunk > LANES && count == chunk {
                each_in_chunk::<S, IS_BODY, true>(items, start, count, &mut visit);
            } else {
                each_in_chunk::<S, IS_BODY, false>(items, start, count, &mut visit);
            }
        }
        start += count;
        if start == end {
            return Ok(());
        }
        let now = sys::ticks();
        may_be_slow = sys::ballot(|_| now.wrapping_sub(since) > LONG_BATCH) != 0;
        if may_be_slow && sys::ballot(|lane| lane.index() == 0 && is_over()) != 0 {
            return Err(Ended);
        }
        since = now;
    }
}

/// The rows that a warp loads before it visits any.
const fn rows_ahead<Loaded>(is_body: bool) -> usize {
    rows_within::<Loaded>(if is_body { BODY_LOADED_BYTES } else { LOADED_BYTES })
}

/// Loads `count` items from `start` on, and then visits them. If they are `WHOLE`, no row needs a test.
///
/// # Safety
/// As for [`each_in_tile`]. They are no more than the [rows ahead](rows_ahead), and all of those if `WHOLE`.
#[inline(always)]
unsafe fn each_in_chunk<S: Parallel, const IS_BODY: bool, const WHOLE: bool>(
    items: &S,
    start: u32,
    count: u32,
    visit: &mut impl FnMut(Lane, S::Item<'_>),
) {
    let rows = const { rows_ahead::<S::Loaded>(IS_BODY) };
    let index = |row: usize, lane: Lane| (start + lane.index()) as usize + row * LANES as usize;
    let exists = |row: usize, lane: Lane| WHOLE || row as u32 * LANES < count.saturating_sub(lane.index());
    let mut loaded = PerLane::new(|_| [MaybeUninit::uninit(); MOST_ROWS]);
    sys::each(
        #[inline(always)]
        |lane| {
            sys::unrolled(
                rows,
                #[inline(always)]
                |row| {
                    if exists(row, lane) {
                        // SAFETY: the item is one of these, and has this place on no other lane.
                        loaded[lane][row].write(unsafe { items.load_item(index(row, lane)) });
                    }
                },
            );
        },
    );
    if size_of::<S::Loaded>() > 0 {
        // Else ptxas saves registers by putting loads off until their use.
        sys::sync();
    }
    sys::each(
        #[inline(always)]
        |lane| {
            let (loaded, mut row) = (&mut loaded[lane], 0);
            while row < rows && exists(row, lane) {
                if !WHOLE {
                    sys::rolled();
                    row = sys::opaque(row as u32) as usize;
                }
                // SAFETY: it was loaded above, under the same test, and has moved to the front.
                unsafe {
                    let mut own = loaded[0].assume_init();
                    visit(lane, items.lend_item(index(row, lane), &mut own));
                    items.store_item(index(row, lane), own);
                }
                // A loop round a large body is not unrolled, and indexing by the row would then need memory.
                sys::unrolled(
                    rows - 1,
                    #[inline(always)]
                    |later| loaded[later] = loaded[later + 1],
                );
                row += 1;
            }
        },
    );
}
