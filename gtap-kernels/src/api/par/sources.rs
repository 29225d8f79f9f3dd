//! The kinds of [`Parallel`].

use core::mem::MaybeUninit;
use core::ops::Range;

use bytemuck::Pod;

use super::Parallel;
use super::array::prefetch;
use crate::api::memory::{View, ViewMut};
use crate::api::wait::{Item, Items};
use crate::sys::user::reach;
use crate::task::sealed::Sealed;

// SAFETY: an index gives access to nothing. There is one impl for all, so that `0..10` needs no suffix.
unsafe impl<I: Item + Copy> Parallel for Range<I>
where
    Self: Items<Item = I>,
{
    type Item<'i> = I;
    type Loaded = ();

    #[inline(always)]
    fn item_count(&self) -> u64 {
        // SAFETY: the first item is not used.
        unsafe { self.clone().first_and_count() }.1
    }

    #[inline(always)]
    unsafe fn load_item(&self, _: usize) {}

    #[inline(always)]
    unsafe fn lend_item(&self, index: usize, (): &mut ()) -> I {
        // SAFETY: the range has that item.
        unsafe { self.start.after(index as u32) }
    }
}

/// Whether an element is lent as a copy. A body may want only a field of a larger one.
const fn is_copied<T>() -> bool {
    size_of::<T>() <= 32
}

/// Defines a kind for a view, which stores its copies if it `$writes`.
macro_rules! views {
    ($view:ident, $writes:literal $(, $mut:tt)?) => {
        // SAFETY: the view was consumed, and each element is lent once, under the view's rule.
        unsafe impl<T: Pod> Parallel for $view<'_, T> {
            type Item<'i> = &'i $($mut)? T;
            type Loaded = MaybeUninit<T>;

            #[inline(always)]
            fn item_count(&self) -> u64 {
                self.len() as u64
            }

            #[inline(always)]
            fn prefetch_items(&self, items: Range<u32>) {
                if is_copied::<T>() {
                    prefetch(self.start(), items);
                }
            }

            #[inline(always)]
            unsafe fn load_item(&self, index: usize) -> MaybeUninit<T> {
                if !is_copied::<T>() {
                    return MaybeUninit::uninit();
                }
                // SAFETY: the element exists, and no other lane writes it.
                MaybeUninit::new(unsafe { reach(self.start()).add(index).read() })
            }

            #[inline(always)]
            unsafe fn lend_item<'i>(&self, index: usize, loaded: &'i mut MaybeUninit<T>) -> &'i $($mut)? T {
                let element = reach(self.start()).wrapping_add(index);
                // SAFETY: it is the copy that `load_item` made, or else the element.
                unsafe { &$($mut)? *if is_copied::<T>() { loaded.as_mut_ptr() } else { element } }
            }

            #[inline(always)]
            unsafe fn store_item(&self, index: usize, loaded: MaybeUninit<T>) {
                if $writes && is_copied::<T>() {
                    // SAFETY: the element is this lane's, and `load_item` made the copy.
                    unsafe { reach(self.start()).add(index).write(loaded.assume_init()) }
                }
            }
        }

        impl<T: Pod> $view<'_, T> {
            /// The elements in chunks of `size`, of which the last may be shorter, for a [`Parallel`] loop.
            ///
            /// # Panics
            /// If `size` is zero.
            #[inline(always)]
            #[track_caller]
            pub fn par_chunks(self, size: usize) -> Chunks<Self> {
                assert!(size > 0, "a chunk cannot be empty");
                Chunks { view: self, size }
            }
        }

        // SAFETY: the view was consumed, chunks do not overlap, and each is lent once.
        unsafe impl<T: Pod> Parallel for Chunks<$view<'_, T>> {
            type Item<'i> = &'i $($mut)? [T];
            type Loaded = ();

            #[inline(always)]
            fn item_count(&self) -> u64 {
                self.view.len().div_ceil(self.size) as u64
            }

            #[inline(always)]
            unsafe fn load_item(&self, _: usize) {}

            #[inline(always)]
            unsafe fn lend_item<'i>(&self, index: usize, (): &'i mut ()) -> &'i $($mut)? [T] {
                let first = index * self.size;
                let len = self.size.min(self.view.len() - first);
                // SAFETY: the chunk exists, and is cut to the view's end.
                unsafe { &$($mut)? *core::ptr::slice_from_raw_parts_mut(reach(self.view.start()).add(first), len) }
            }
        }
    };
}

views!(View, false);
views!(ViewMut, true, mut);

/// A view whose items are slices, from its `par_chunks`.
pub struct Chunks<V> {
    view: V,
    size: usize,
}

impl<V> Sealed for Chunks<V> {}

macro_rules! tuples {
    ($($($index:tt $part:ident),*;)*) => {$(
        impl<$($part: Parallel),*> Sealed for ($($part,)*) {}

        // SAFETY: every part has the item, and is passed each call.
        unsafe impl<$($part: Parallel),*> Parallel for ($($part,)*) {
            type Item<'i> = ($($part::Item<'i>,)*);
            type Loaded = ($($part::Loaded,)*);

            #[inline(always)]
            fn item_count(&self) -> u64 {
                let counts = [$(self.$index.item_count()),*];
                assert!($(counts[$index] == counts[0])&&*, "the parts of a `par_` step differ in length: {counts:?}");
                counts[0]
            }

            #[inline(always)]
            fn prefetch_items(&self, items: Range<u32>) {
                $(self.$index.prefetch_items(items.clone());)*
            }

            #[inline(always)]
            unsafe fn load_item(&self, index: usize) -> Self::Loaded {
                // SAFETY: the parts are equally long.
                unsafe { ($(self.$index.load_item(index),)*) }
            }

            #[inline(always)]
            unsafe fn lend_item<'i>(&self, index: usize, loaded: &'i mut Self::Loaded) -> Self::Item<'i> {
                // SAFETY: each part gets what it loaded.
                unsafe { ($(self.$index.lend_item(index, &mut loaded.$index),)*) }
            }

            #[inline(always)]
            unsafe fn store_item(&self, index: usize, loaded: Self::Loaded) {
                // SAFETY: each part gets what it loaded.
                unsafe { $(self.$index.store_item(index, loaded.$index);)* }
            }
        }
    )*};
}

tuples! {
    0 A, 1 B;
    0 A, 1 B, 2 C;
    0 A, 1 B, 2 C, 3 D;
}
