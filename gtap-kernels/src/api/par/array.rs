//! The memory that algorithms work in, and how a warp moves a chunk of it.
//!
//! Indices follow from what a user's closures say, which may be anything. So no access is trusted, yet none faults,
//! since a branch would keep loads from overlapping: a read past the end gets some other value, and a write is lost.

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

/// The rows of `T` for which a lane takes `bytes`, but from one to [`MOST_ROWS`].
pub const fn rows_within<T>(bytes: usize) -> usize {
    match bytes.checked_div(size_of::<T>()) {
        Some(0) => 1,
        Some(rows @ ..MOST_ROWS) => rows,
        _ => MOST_ROWS,
    }
}

/// The rows of `T` that a warp loads at once.
pub const fn rows_of<T>() -> usize {
    rows_within::<T>(LANE_BYTES)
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

/// Calls `f` with each row of a whole chunk of `T`, on each lane.
#[inline(always)]
pub fn each_place<T>(mut f: impl FnMut(usize, Lane)) {
    sys::each(
        #[inline(always)]
        |lane| {
            sys::unrolled(
                const { rows_of::<T>() },
                #[inline(always)]
                |row| f(row, lane),
            );
        },
    );
}

/// Has the cache fetch `items` of the elements at `start`, which the warp will load next: a line for each lane.
///
/// A multiprocessor may have too few warps to keep the memory busy with their loads alone.
#[inline(always)]
pub fn prefetch<T>(start: *const T, items: Range<u32>) {
    const LINE_BYTES: usize = 128;
    let first = start.wrapping_add(items.start as usize).cast::<u8>();
    let bytes = items.end.saturating_sub(items.start) as usize * size_of::<T>();
    sys::each(|lane| {
        let byte = lane.index() as usize * LINE_BYTES;
        if byte < bytes {
            sys::user::prefetch(first.wrapping_add(byte));
        }
    });
}

/// The piece after `piece`, in a pass that stops at `end`.
#[inline(always)]
pub fn after(piece: &Range<u32>, end: u32) -> Range<u32> {
    piece.end..end.min(piece.end + (piece.end - piece.start))
}

pub trait Elements<T: Pod>: Copy {
    fn len(self) -> u32;

    /// # Safety
    /// There is an element `offset` after `index`.
    unsafe fn read(self, index: u32, offset: u32) -> T;

    /// # Safety
    /// As for [`read`](Self::read).
    unsafe fn write(self, index: u32, offset: u32, value: T);

    #[inline(always)]
    fn get(self, index: u32) -> T {
        sys::invariant!(self.len() > 0, "an empty array is read");
        // SAFETY: the index is cut to the last element.
        unsafe { self.read(index.min(self.len() - 1), 0) }
    }

    #[inline(always)]
    fn set(self, index: u32, value: T) {
        if index < self.len() {
            // SAFETY: the element is in bounds.
            unsafe { self.write(index, 0, value) }
        }
    }

    /// Calls `f` with the row, the lane's first index and the offset from that, for each of up to a chunk of `items`.
    #[inline(always)]
    fn each_row(self, items: Range<u32>, lane: Lane, mut f: impl FnMut(usize, u32, u32)) {
        let left = items.end.min(self.len()).saturating_sub(items.start).saturating_sub(lane.index());
        sys::unrolled(
            const { rows_of::<T>() },
            #[inline(always)]
            |row| {
                if row as u32 * LANES < left {
                    f(row, items.start + lane.index(), row as u32 * LANES);
                }
            },
        );
    }

    /// Up to a chunk of `items`, and zeros past their end.
    #[inline(always)]
    fn load(self, items: Range<u32>) -> Rows<T> {
        PerLane::new(
            #[inline(always)]
            |lane| {
                let mut values = [T::zeroed(); MOST_ROWS];
                self.each_row(
                    items.clone(),
                    lane,
                    // SAFETY: `each_row` gives only elements that exist.
                    #[inline(always)]
                    |row, index, offset| values[row] = unsafe { self.read(index, offset) },
                );
                values
            },
        )
    }

    #[inline(always)]
    fn store(self, items: Range<u32>, values: &Rows<T>) {
        sys::each(
            #[inline(always)]
            |lane| {
                self.each_row(
                    items.clone(),
                    lane,
                    // SAFETY: `each_row` gives only elements that exist.
                    #[inline(always)]
                    |row, index, offset| unsafe { self.write(index, offset, values[lane][row]) },
                );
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
    pub fn prefetch(self, items: Range<u32>) {
        prefetch(self.start, items);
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
    fn len(self) -> u32 {
        self.len
    }

    #[inline(always)]
    unsafe fn read(self, index: u32, offset: u32) -> T {
        // SAFETY: the element exists, and the array is used only in pieces.
        unsafe { pieces::read(self.start.add(index as usize).add(offset as usize)) }
    }

    #[inline(always)]
    unsafe fn write(self, index: u32, offset: u32, value: T) {
        // SAFETY: the element exists, and the array is used only in pieces.
        unsafe { pieces::write(self.start.add(index as usize).add(offset as usize), value) }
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
    /// The caller is the helper of an algorithm that [stages](super::Algorithm::STAGES).
    #[inline(always)]
    pub unsafe fn new() -> Self {
        // SAFETY: the workers of a program that has such a helper have areas.
        Self(unsafe { Area::<ThreadMode>::current() }.scratch().0, PhantomData)
    }

    /// Writes a whole chunk from `at` on, which takes no test of each row.
    #[inline(always)]
    pub fn put(self, at: u32, values: &Rows<T>) {
        let at = at.min(const { chunk_of::<T>() });
        each_place::<T>(
            // SAFETY: the stage has a chunk from there on.
            #[inline(always)]
            |row, lane| unsafe { self.write(at, place(row, lane), values[lane][row]) },
        );
    }

    /// Copies up to a chunk of `items` to the stage from `at` on, for all lanes to read. Zeros fill the chunk.
    #[inline(always)]
    pub fn fill(self, at: u32, from: Array<'_, T>, items: Range<u32>) {
        let values = from.load(items);
        sys::sync();
        self.put(at, &values);
        sys::sync();
    }

    /// Copies what the lanes have left at the stage's start to `items`, which are up to a chunk.
    #[inline(always)]
    pub fn drain(self, to: Array<'_, T>, items: Range<u32>) {
        sys::sync();
        let mut values = PerLane::new(|_| [T::zeroed(); MOST_ROWS]);
        each_place::<T>(
            // SAFETY: the stage has a chunk.
            #[inline(always)]
            |row, lane| values[lane][row] = unsafe { self.read(0, place(row, lane)) },
        );
        to.store(items, &values);
    }

    /// The lane's own [run](run_of) of the items at the stage's start.
    #[inline(always)]
    pub fn run(self, lane: Lane) -> [T; MOST_ROWS] {
        let (run, mut values) = (const { run_of::<T>() }, [T::zeroed(); MOST_ROWS]);
        sys::unrolled(
            run as usize,
            // SAFETY: the lanes' runs are no more than a chunk.
            #[inline(always)]
            |step| values[step] = unsafe { self.read(lane.index() * run, step as u32) },
        );
        values
    }

    /// Replaces that run; or, if it is to be `shifted`, the items one place later.
    #[inline(always)]
    pub fn set_run(self, lane: Lane, shifted: bool, values: &[T; MOST_ROWS]) {
        let run = const { run_of::<T>() };
        let first = lane.index() * run + u32::from(shifted);
        sys::unrolled(
            run as usize,
            // SAFETY: the lanes' runs are no more than a chunk, and the stage has two.
            #[inline(always)]
            |step| unsafe { self.write(first, step as u32, values[step]) },
        );
    }
}

impl<T: Pod> Elements<T> for Stage<T> {
    #[inline(always)]
    fn len(self) -> u32 {
        Self::LEN
    }

    #[inline(always)]
    unsafe fn read(self, index: u32, offset: u32) -> T {
        // SAFETY: the element is inside the scratch, which is aligned and initialised.
        unsafe { pieces::read_local(self.0, (index + offset) * size_of::<T>() as u32) }
    }

    #[inline(always)]
    unsafe fn write(self, index: u32, offset: u32, value: T) {
        // SAFETY: the element is inside the scratch, which is aligned.
        unsafe { pieces::write_local(self.0, (index + offset) * size_of::<T>() as u32, value) }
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
