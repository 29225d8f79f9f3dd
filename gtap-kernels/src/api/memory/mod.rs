//! How tasks reach buffers and scratch.
//!
//! Every view is an address and a length in memory that all workers can reach: a buffer or the pool.
//! A view that host code holds is only a handle: its address carries a tag, which `sys::user::reach` refuses.

mod append;
mod atomics;
mod cells;
mod elements;
mod lasting;
pub mod pieces;
mod scratch;
mod views;

use core::marker::PhantomData;
use core::ops::{Bound, Range, RangeBounds};

use bytemuck::Pod;

pub use append::Append;
pub use atomics::{Atomic, AtomicInteger, AtomicValue, Atomics};
pub use cells::Cells;
pub use elements::{Element, ElementMut};
pub use lasting::{Lasting, Shared, shared_from};
pub use scratch::Scratch;
pub use views::{View, ViewMut, view_from_raw, view_mut_from_raw};

use crate::sys;
use crate::task::{Data, Decoder, Encoder};

/// The indices that `range` stands for among `len` elements. They may be out of bounds.
#[inline(always)]
pub fn bounds(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

/// `len` elements, borrowed for `'a`. The view that wraps it says who may touch them.
struct Span<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: the elements are plain data, and each view upholds its own rule of access.
unsafe impl<T> Send for Span<'_, T> {}
// SAFETY: a shared span gives no access of its own; each view's `&self` methods only read, or are atomic.
unsafe impl<T> Sync for Span<'_, T> {}

impl<T> Clone for Span<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<'_, T> {}

impl<'a, T> Span<'a, T> {
    #[inline(always)]
    fn new(start: *mut T, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let Range { start, end } = bounds(range, self.len);
        assert!(start <= end && end <= self.len, "the range {start}..{end} is outside a view of length {}", self.len);
        Self::new(self.start.wrapping_add(start), end - start)
    }

    #[inline(always)]
    #[track_caller]
    fn split_at(self, middle: usize) -> (Self, Self) {
        (self.slice(..middle), self.slice(middle..))
    }

    /// The same bytes, as elements of another type.
    #[inline(always)]
    #[track_caller]
    fn cast<U>(self) -> Span<'a, U> {
        const { assert!(size_of::<U>() > 0, "a view cannot be cast to a type of size zero") };
        let (bytes, size, align) = (self.len * size_of::<T>(), size_of::<U>(), align_of::<U>());
        assert!(
            bytes.is_multiple_of(size),
            "a view of {bytes} bytes cannot be cast to elements of {size}: slice it first"
        );
        assert!(
            self.start.addr().is_multiple_of(align),
            "the view does not start at a multiple of {align} bytes, as the type of the cast needs: slice it first"
        );
        Span::new(self.start.cast(), bytes / size)
    }

    /// The address of an element, for use.
    #[inline(always)]
    #[track_caller]
    fn element(self, index: usize) -> *mut T {
        assert!(index < self.len, "index out of bounds: the len is {} but the index is {index}", self.len);
        sys::user::reach(self.start).wrapping_add(index)
    }

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn elements(self) -> *mut [T] {
        core::ptr::slice_from_raw_parts_mut(sys::user::reach(self.start), self.len)
    }
}

// SAFETY: the memory is reachable from every worker.
unsafe impl<T> Data for Span<'_, T> {
    const WORDS: usize = 4;

    #[inline(always)]
    fn encode(&self, out: &mut Encoder<'_>) {
        out.address(self.start);
        self.len.encode(out);
    }

    #[inline(always)]
    unsafe fn decode(words: &mut Decoder<'_>) -> Self {
        Self::new(words.address(), words.long() as usize)
    }
}

/// Gives a view that wraps a [`Span`] what all such views have.
macro_rules! view_basics {
    ($view:ident, $bound:path) => {
        // SAFETY: a span may move between workers.
        unsafe impl<T: $bound> $crate::task::Data for $view<'_, T> {
            const WORDS: usize = 4;

            #[inline(always)]
            fn encode(&self, out: &mut $crate::task::Encoder<'_>) {
                self.0.encode(out);
            }

            #[inline(always)]
            unsafe fn decode(words: &mut $crate::task::Decoder<'_>) -> Self {
                // SAFETY: `encode` wrote a span, and a view that is not `Copy` is decoded only once.
                Self(unsafe { Span::decode(words) })
            }
        }

        impl<T> core::fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($view)).field("len", &self.0.len).finish_non_exhaustive()
            }
        }

        impl<T: $bound> $view<'_, T> {
            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.0.len == 0
            }

            /// The view of the elements in `range`.
            ///
            /// # Panics
            /// If the range is out of bounds.
            #[inline(always)]
            #[track_caller]
            pub fn slice(self, range: impl core::ops::RangeBounds<usize>) -> Self {
                Self(self.0.slice(range))
            }

            /// The views of the elements before `middle`, and from it on.
            ///
            /// # Panics
            /// If `middle` is past the end.
            #[inline(always)]
            #[track_caller]
            pub fn split_at(self, middle: usize) -> (Self, Self) {
                let (low, high) = self.0.split_at(middle);
                (Self(low), Self(high))
            }
        }
    };
    (Copy $view:ident, $bound:path) => {
        view_basics!($view, $bound);

        impl<T> Clone for $view<'_, T> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $view<'_, T> {}
    };
}
use view_basics;

/// Gives a view its `cast`.
macro_rules! casts {
    ($($view:ident),*) => {$(
        impl<'a, T: Pod> $view<'a, T> {
            /// The view of the same bytes as elements of type `U`.
            ///
            /// # Panics
            /// If the bytes are not a whole number of them, or the view does not start where one may. A whole buffer's
            /// does.
            #[inline(always)]
            #[track_caller]
            pub fn cast<U: Pod>(self) -> $view<'a, U> {
                $view(self.0.cast())
            }
        }
    )*};
}

casts!(View, ViewMut);
