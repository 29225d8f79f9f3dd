//! The memory that algorithms work in, and how a warp moves a chunk of it.
//!
//! Indices follow from what a user's closures say, which may be anything. So no access is trusted, yet none faults,
//! since a branch would keep loads from overlapping: a read past the end gets the last element, and a write is lost.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::Pod;

use super::tiling::checked_count;
use crate::abi::{GRANULE_BYTES, LANES, WARP_SCRATCH_WORDS};
use crate::api::memory::{ViewMut, pieces, view_mut_from_raw};
use crate::pool::Owned;
use crate::run;
use crate::sys::{self, Address, Lane, Local, PerLane};
use crate::task::ThreadMode;
use crate::task::block::Area;
use crate::tuning::MOST_ROWS;

/// What a lane has of half a warp's scratch.
const LANE_BYTES: usize = (4 * WARP_SCRATCH_WORDS / 2 / LANES) as usize;

/// The rows of `T` that a warp loads at once.
pub const fn rows_of<T>() -> usize {
    match LANE_BYTES.checked_div(size_of::<T>()) {
        Some(0) => 1,
        Some(rows @ ..MOST_ROWS) => rows,
        _ => MOST_ROWS,
    }
}

/// The items in those rows. The stage holds two such chunks.
pub const fn chunk_of<T>() -> u32 {
    LANES * rows_of::<T>() as u32
}

/// The neighbouring items that a lane takes from the stage. An odd number spreads the lanes over the memory banks.
pub const fn run_of<T>() -> u32 {
    (rows_of::<T>() as u32 - 1) | 1
}

/// Each lane's items of a chunk. Only the first [`rows_of`] are used.
pub type Rows<T> = PerLane<[T; MOST_ROWS]>;

/// The place in a chunk of a lane's item in `row`.
#[inline(always)]
pub fn place(row: usize, lane: Lane) -> u32 {
    row as u32 * LANES + lane.index()
}

pub trait Elements<T: Pod>: Copy {
    fn get(self, index: u32) -> T;
    fn set(self, index: u32, value: T);

    /// Up to a chunk of `items`. Places past their end get the last one.
    #[inline(always)]
    fn load(self, items: Range<u32>) -> Rows<T> {
        let last = items.end.saturating_sub(1);
        PerLane::new(
            #[inline(always)]
            |lane| {
                let mut values = [T::zeroed(); MOST_ROWS];
                for (row, value) in values[..const { rows_of::<T>() }].iter_mut().enumerate() {
                    *value = self.get(last.min(items.start + place(row, lane)));
                }
                values
            },
        )
    }

    #[inline(always)]
    fn store(self, items: Range<u32>, values: &Rows<T>) {
        sys::each(
            #[inline(always)]
            |lane| {
                for (row, &value) in values[lane][..const { rows_of::<T>() }].iter().enumerate() {
                    if items.start + place(row, lane) < items.end {
                        self.set(items.start + place(row, lane), value);
                    }
                }
            },
        );
    }
}

/// Elements in device memory, which many helpers may use at once. Only a short step has an empty one, and never reads
/// it.
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    start: *mut T,
    len: u32,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: the elements are plain data, and every access is in whole pieces.
unsafe impl<T> Send for Array<'_, T> {}

impl<'a, T: Pod> Array<'a, T> {
    #[inline(always)]
    #[track_caller]
    pub fn of(view: ViewMut<'a, T>) -> Self {
        const {
            assert!(
                size_of::<T>() > 0 && size_of::<T>() <= LANE_BYTES,
                "a `par_` scan, partition, selection or sort takes elements of 1 to 64 bytes: use indices in place of larger ones"
            )
        };
        Self { start: sys::user::reach(view.start()), len: checked_count(view.len() as u64), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.len
    }

    /// The views of the elements before `middle`, and from it on.
    ///
    /// # Safety
    /// No copy of this array is used again.
    #[inline(always)]
    pub unsafe fn split_at(self, middle: u32) -> (ViewMut<'a, T>, ViewMut<'a, T>) {
        // SAFETY: these are the elements of the view that it was made from.
        let view: ViewMut<'a, T> = unsafe { view_mut_from_raw(self.start as u64, self.len as usize) };
        view.split_at(middle.min(self.len) as usize)
    }
}

impl<T: Pod> Elements<T> for Array<'_, T> {
    #[inline(always)]
    fn get(self, index: u32) -> T {
        sys::invariant!(self.len > 0, "an empty array is read");
        // SAFETY: the index is cut to the last element, and the array is used only in pieces.
        unsafe { pieces::read(self.start.add(index.min(self.len - 1) as usize)) }
    }

    #[inline(always)]
    fn set(self, index: u32, value: T) {
        if index < self.len {
            // SAFETY: the element is in bounds, and the array is used only in pieces.
            unsafe { pieces::write(self.start.add(index as usize), value) }
        }
    }
}

/// The memory that a step asked for.
#[derive(Clone, Copy)]
pub struct Spare(u32);

impl Spare {
    #[inline(always)]
    pub(super) fn of(packed_block: u32) -> Self {
        Self(Owned::unpack(packed_block).0)
    }

    #[inline(always)]
    pub fn start<T>(self) -> *mut T {
        const { assert!(align_of::<T>() as u64 <= GRANULE_BYTES, "a step's values may be aligned to at most 64 bytes") };
        run::pool().at(self.0).pointer().cast()
    }

    /// # Safety
    /// The step asked for that many elements, uses them only through such arrays, and writes each before it reads it.
    #[inline(always)]
    pub unsafe fn array<'a, T>(self, len: u32) -> Array<'a, T> {
        Array { start: self.start(), len, borrow: PhantomData }
    }
}

/// The warp's scratch, as two chunks.
#[derive(Clone, Copy)]
pub struct Stage<T>(Local, PhantomData<T>);

impl<T: Pod> Stage<T> {
    const LEN: u32 = {
        assert!(size_of::<T>() <= LANE_BYTES);
        2 * chunk_of::<T>()
    };

    /// # Safety
    /// The caller is a helper.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        // SAFETY: the workers of a program that has a helper have areas.
        Self(unsafe { Area::<ThreadMode>::current() }.scratch().0, PhantomData)
    }

    /// Copies up to a chunk of `items` to the stage from `at` on, for all lanes to read.
    #[inline(always)]
    pub fn fill(self, at: u32, from: Array<'_, T>, items: Range<u32>) {
        let values = from.load(items.clone());
        sys::sync();
        self.store(at..at + (items.end - items.start), &values);
        sys::sync();
    }

    /// Copies what the lanes have left at the stage's start to `items`, which are up to a chunk.
    #[inline(always)]
    pub fn drain(self, to: Array<'_, T>, items: Range<u32>) {
        sys::sync();
        to.store(items.clone(), &self.load(0..items.end - items.start));
    }
}

impl<T: Pod> Elements<T> for Stage<T> {
    #[inline(always)]
    fn get(self, index: u32) -> T {
        // SAFETY: the index is cut to the last element of the scratch, which is aligned and initialised.
        unsafe { pieces::read_local(self.0, index.min(Self::LEN - 1) * size_of::<T>() as u32) }
    }

    #[inline(always)]
    fn set(self, index: u32, value: T) {
        if index < Self::LEN {
            // SAFETY: the element is inside the scratch, which is aligned.
            unsafe { pieces::write_local(self.0, index * size_of::<T>() as u32, value) }
        }
    }
}

/// Calls `f` with each piece of `items`, which are `size` long but for the last, until it fails.
#[inline(always)]
pub fn each_piece<E>(items: Range<u32>, size: u32, mut f: impl FnMut(Range<u32>) -> Result<(), E>) -> Result<(), E> {
    let mut start = items.start;
    while start < items.end {
        sys::rolled();
        let end = start + size.min(items.end - start);
        f(start..end)?;
        start = end;
    }
    Ok(())
}
