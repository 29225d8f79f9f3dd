//! Shared and exclusive views, which deref to slices.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::{AtomicValue, Atomics, Cells, Span, view_basics};

/// Elements that any number of tasks may read, like `&'a [T]`. It derefs to a slice.
///
/// Host code passes one to a task; it cannot deref one, on either back end, and panics if it tries.
pub struct View<'a, T>(pub(super) Span<'a, T>);

/// Elements that one task may write, like `&'a mut [T]`. It derefs to a slice.
///
/// To lend it to a child and have it back after the wait, pass [`reborrow`](Self::reborrow).
pub struct ViewMut<'a, T>(pub(super) Span<'a, T>);

view_basics!(Copy View, Pod);
view_basics!(ViewMut, Pod);

/// # Safety
/// `len` elements at `address`, which may be tagged, are not written for `'a`.
pub unsafe fn view_from_raw<'a, T>(address: u64, len: usize) -> View<'a, T> {
    View(Span::new(address as *mut T, len))
}

/// # Safety
/// `len` elements at `address`, which may be tagged, are not otherwise used for `'a`.
pub unsafe fn view_mut_from_raw<'a, T>(address: u64, len: usize) -> ViewMut<'a, T> {
    ViewMut(Span::new(address as *mut T, len))
}

impl<'a, T: Pod> View<'a, T> {
    /// The first element's address, which is tagged on the host.
    #[inline(always)]
    pub(in crate::api) fn start(&self) -> *mut T {
        self.0.start
    }

    /// The elements, for as long as the view's own borrow.
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    pub fn as_slice(self) -> &'a [T] {
        // SAFETY: nobody writes the elements for `'a`.
        unsafe { &*self.0.elements() }
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// The first element's address, which is tagged on the host.
    #[inline(always)]
    pub(in crate::api) fn start(&self) -> *mut T {
        self.0.start
    }

    /// The same elements for a shorter time, after which this view can be used again.
    #[inline(always)]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0)
    }

    /// The same elements, to read, for a shorter time.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        View(self.0)
    }

    /// Gives up writing.
    #[inline(always)]
    pub fn into_view(self) -> View<'a, T> {
        View(self.0)
    }

    /// Lets many tasks write the elements, at indices that they compute.
    #[inline(always)]
    pub fn into_cells(self) -> Cells<'a, T> {
        Cells(self.0)
    }

    /// Lets many tasks update the elements atomically.
    #[inline(always)]
    pub fn into_atomics(self) -> Atomics<'a, T>
    where
        T: AtomicValue,
    {
        Atomics(self.0)
    }
}

impl<T: Pod> Deref for View<'_, T> {
    type Target = [T];

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: Pod> Deref for ViewMut<'_, T> {
    type Target = [T];

    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn deref(&self) -> &[T] {
        self.view().as_slice()
    }
}

impl<T: Pod> DerefMut for ViewMut<'_, T> {
    #[inline(always)]
    #[cfg_attr(not(target_os = "cuda"), track_caller)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: this view is the only way to the elements, and it is borrowed.
        unsafe { &mut *self.0.elements() }
    }
}
