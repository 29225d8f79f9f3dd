//! Cilksort, after the Cilk project's example: a merge sort whose merges divide and conquer too.
//!
//! Views split as slices do, so the compiler proves that no two tasks write one key.

#![no_std]
#![forbid(unsafe_code)]

use gtap_kernels::{View, ViewMut, join, join4, program, task};

/// A sort of fewer keys than this runs inside one task.
const SERIAL_SORT: usize = 64;
/// So does a merge of fewer than this.
const SERIAL_MERGE: usize = 256;

/// Sorts `keys`. It overwrites `spare`, which is as long.
#[task]
pub async fn sort(mut keys: ViewMut<'_, i32>, mut spare: ViewMut<'_, i32>) {
    if keys.len() < SERIAL_SORT {
        return insertion_sort(&mut keys);
    }
    let ([a, b, c, d], [e, f, g, h]) = (quarters(keys.reborrow()), quarters(spare.reborrow()));
    join4(sort(a, e), sort(b, f), sort(c, g), sort(d, h)).await;

    let ([a, b, c, d], (low, high)) = (quarters(keys.reborrow()).map(ViewMut::into_view), halves(spare.reborrow()));
    join(merge(a, b, low), merge(c, d, high)).await;

    let (low, high) = halves(spare);
    merge(low.into_view(), high.into_view(), keys).await;
}

/// Fills `out` with the merge of two sorted runs. The middle key of the longer run splits both.
#[task]
async fn merge(left: View<'_, i32>, right: View<'_, i32>, mut out: ViewMut<'_, i32>) {
    if out.len() < SERIAL_MERGE {
        return serial_merge(&left, &right, &mut out);
    }
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let middle = long.len() / 2;
    let below = short.partition_point(|&key| key < long[middle]);
    let ((a, b), (c, d), (low, high)) = (long.split_at(middle), short.split_at(below), out.split_at(middle + below));
    join(merge(a, c, low), merge(b, d, high)).await;
}

fn insertion_sort(keys: &mut [i32]) {
    for end in 1..keys.len() {
        let (key, mut place) = (keys[end], end);
        while place > 0 && keys[place - 1] > key {
            keys[place] = keys[place - 1];
            place -= 1;
        }
        keys[place] = key;
    }
}

fn serial_merge(left: &[i32], right: &[i32], out: &mut [i32]) {
    let (mut i, mut j) = (0, 0);
    for key in out {
        if j == right.len() || i < left.len() && left[i] <= right[j] {
            *key = left[i];
            i += 1;
        } else {
            *key = right[j];
            j += 1;
        }
    }
}

fn halves(view: ViewMut<'_, i32>) -> (ViewMut<'_, i32>, ViewMut<'_, i32>) {
    let middle = view.len() / 2;
    view.split_at(middle)
}

fn quarters(view: ViewMut<'_, i32>) -> [ViewMut<'_, i32>; 4] {
    let (low, high) = halves(view);
    let ((a, b), (c, d)) = (halves(low), halves(high));
    [a, b, c, d]
}

program!(
    /// Cilksort, whose root is [`sort`].
    pub CILKSORT: sort, merge
);
