//! Searching and sorting on one lane.

use core::ops::Range;

use bytemuck::Pod;

use super::array::Elements;
use crate::sys;

/// Says whether one element comes before another.
pub trait Less<T>: Fn(&T, &T) -> bool + Copy + Send {}
impl<T, F: Fn(&T, &T) -> bool + Copy + Send> Less<T> for F {}

/// The first of `places` from which on `holds` does, or their end.
#[inline(always)]
pub fn first_where(Range { mut start, mut end }: Range<u32>, holds: impl Fn(u32) -> bool) -> u32 {
    while start < end {
        sys::rolled();
        let middle = start + (end - start) / 2;
        (start, end) = if holds(middle) { (start, middle) } else { (middle + 1, end) };
    }
    start
}

/// A stable sort of a few `items`.
#[inline(always)]
pub fn insertion_sort<T: Pod>(elements: impl Elements<T>, items: Range<u32>, less: impl Less<T>) {
    for next in items.start + 1..items.end {
        sys::rolled();
        let (value, mut hole) = (elements.get(next), next);
        while hole > items.start && less(&value, &elements.get(hole - 1)) {
            sys::rolled();
            elements.set(hole, elements.get(hole - 1));
            hole -= 1;
        }
        elements.set(hole, value);
    }
}
