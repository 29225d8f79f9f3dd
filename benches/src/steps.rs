//! Each `par_` step alone on a large array.

#![allow(missing_docs)]

use gtap_kernels::{Parallel, View, ViewMut, program, task};

/// The factor of [`axpy`].
pub const FACTOR: u32 = 3;

#[task]
pub async fn axpy(x: View<'_, u32>, y: ViewMut<'_, u32>) {
    (x, y).par_for_each(|(x, y)| *y = FACTOR.wrapping_mul(*x).wrapping_add(*y)).await;
}

#[task]
pub async fn sum(values: View<'_, u32>) -> u32 {
    values.par_reduce(|&value| value, u32::wrapping_add).await.unwrap_or(0)
}

#[task]
pub async fn scan(mut values: ViewMut<'_, u32>) {
    values.par_scan(u32::wrapping_add).await;
}

#[task]
pub async fn histogram(values: View<'_, u32>, counts: ViewMut<'_, u32>) {
    values.par_histogram(counts, |value| (value >> 24) as usize).await;
}

#[task]
pub async fn partition(values: ViewMut<'_, u32>) -> usize {
    values.par_partition(|value| value >> 31 == 0).await.0.len()
}

program!(pub BENCH_AXPY: axpy);
program!(pub BENCH_SUM: sum);
program!(pub BENCH_SCAN: scan);
program!(pub BENCH_HISTOGRAM: histogram);
program!(pub BENCH_PARTITION: partition);
