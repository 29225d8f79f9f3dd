//! A list that many tasks add to.

use bytemuck::Pod;

use super::{Atomics, Cells, ViewMut};
use crate::Data;

/// A list of fixed capacity that any number of tasks may push to, in no particular order.
///
/// The host makes one from an `AppendBuffer`. A task can make one from two views, and read the
/// items back through them once it has waited for the tasks that pushed.
#[derive(Clone, Copy, Debug, Data)]
pub struct Append<'a, T: Pod> {
    items: Cells<'a, T>,
    len: Atomics<'a, u32>,
}

impl<'a, T: Pod> Append<'a, T> {
    /// A list in `items`, whose length is the first element of `len`.
    #[inline(always)]
    pub fn new(items: ViewMut<'a, T>, len: ViewMut<'a, u32>) -> Self {
        Self { items: items.into_cells(), len: len.into_atomics() }
    }

    /// Adds an item, and gives its index.
    ///
    /// # Panics
    /// If the list is full.
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, item: T) -> usize {
        let index = self.len.at(0).take_number() as usize;
        assert!(index < self.capacity(), "the append buffer is full: make it larger");
        self.items.set(index, item);
        index
    }

    /// The most items that it can hold.
    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.items.len().min(u32::MAX as usize)
    }
}
