//! The same recursions with no tasks, to check them against.

extern crate std;

use std::vec;
use std::vec::Vec;

use crate::Interval;

/// What [`integrate`](crate::integrate()) gives.
pub fn area(interval: Interval, tolerance: f64) -> f64 {
    interval.refine(tolerance).unwrap_or_else(|[low, high]| area(low, tolerance) + area(high, tolerance))
}

/// What [`tabulate`](crate::tabulate()) leaves in a table of `count` entries.
pub fn table(count: usize, tolerance: f64) -> Vec<f64> {
    let mut total = 0.0;
    let entry = |index| {
        total += area(Interval::piece(index, count), tolerance);
        total
    };
    (0..count).map(entry).collect()
}

/// What [`mesh`](crate::mesh()) lists, in ascending order.
pub fn cuts(interval: Interval, tolerance: f64) -> Vec<f64> {
    let Err([low, high]) = interval.refine(tolerance) else { return Vec::new() };
    [cuts(low, tolerance), vec![high.start], cuts(high, tolerance)].concat()
}
