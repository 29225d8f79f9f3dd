//! Sorting with a parallel step. `par_sort` is a merge sort, which shares itself out among the workers.

#![no_std]
#![forbid(unsafe_code)]

use gtap_kernels::{ViewMut, program, task};

/// `par_sort` takes as much task memory as it has keys, so more than this are first split at their median.
const MOST_AT_ONCE: usize = 1 << 27;

/// Sorts `keys`.
#[task]
pub async fn sort(mut keys: ViewMut<'_, i32>) {
    if keys.len() <= MOST_AT_ONCE {
        return keys.par_sort().await;
    }
    let middle = keys.len() / 2;
    keys.par_select_nth(middle).await;
    let (low, high) = keys.split_at(middle);
    sort(low).await;
    sort(high).await;
}

program!(
    /// The merge sort.
    pub MERGESORT: sort
);
