//! Parallel loops and reductions, in thread mode.

use core::ops::Range;

use gtap_kernels::{
    Atomics, Block, Cells, Element, ElementMut, View, ViewMut, for_each, map, program, reduce, stop, task,
};

use crate::clock::spin_for;
use crate::mix;
use crate::tree::concatenate;

#[task(each)]
pub async fn add_index(mut value: ElementMut<'_, u32>, times: u32) {
    *value += times * value.index() as u32;
}

#[task]
pub async fn add_indices(values: ViewMut<'_, u32>, times: u32) {
    for_each(values, add_index(times)).await;
}

/// An element of a size that takes several pieces to write.
pub type Entry = [u16; 3];

#[task(each)]
pub async fn invert_one(target: Element<'_, u32>, inverse: Cells<'_, Entry>) {
    inverse.set(*target as usize, [target.index() as u16, *target as u16, 9]);
}

/// Inverts a permutation, and reads one entry back.
#[task]
pub async fn invert(permutation: ViewMut<'_, u32>, inverse: ViewMut<'_, Entry>) -> Entry {
    let inverse = inverse.into_cells();
    for_each(permutation.into_view(), invert_one(inverse)).await;
    inverse.get(0)
}

program!(pub LOOPS: add_indices, add_index, invert_one, invert);

/// Ends the run, takes a millisecond, and counts itself.
fn linger(counts: Atomics<'_, u32>) -> u32 {
    stop(());
    spin_for(1_000_000);
    counts.at(0).fetch_add(1)
}

#[task(each)]
pub async fn slow_item(_: u32, counts: Atomics<'_, u32>) {
    linger(counts);
}

#[task(each, reduce = u32::max)]
pub async fn slow_term(_: u32, counts: Atomics<'_, u32>) -> u32 {
    linger(counts)
}

/// The second count is set only if the loop seems to finish.
#[task]
pub async fn slow_loop(items: u32, reduces: bool, counts: Atomics<'_, u32>) {
    if reduces {
        reduce(0..items, slow_term(counts)).await;
    } else {
        for_each(0..items, slow_item(counts)).await;
    }
    counts.at(1).store(1);
}

program!(pub SLOW_LOOPS: slow_item, slow_term, slow_loop);

#[task(each, reduce = concatenate)]
pub async fn hash_one(number: i64) -> (u32, u32) {
    (mix(number as u32, (number >> 32) as u32), 31)
}

#[task]
pub async fn hash_by_reduce(numbers: Range<i64>) -> Option<(u32, u32)> {
    reduce(numbers, hash_one()).await
}

#[task]
pub async fn hash_by_map(numbers: Range<i64>) -> (usize, Option<(u32, u32)>) {
    let results = map(numbers, hash_one()).await;
    (results.len(), results.reduce(concatenate))
}

#[task(each, reduce = |a, b| a + b)]
pub async fn term(value: Element<'_, f32>) -> f32 {
    *value
}

#[task]
pub async fn sum(values: View<'_, f32>) -> Option<f32> {
    reduce(values, term()).await
}

program!(pub REDUCTIONS: hash_one, hash_by_reduce, hash_by_map, term, sum);

/// Panics at an element that is zero.
#[task(each)]
pub async fn divide(mut value: ElementMut<'_, u32>, dividend: u32) {
    *value = dividend / *value;
}

program!(pub ROOT_LOOPS: add_index, hash_one, term, divide);

/// Has the block's threads fill a row with its number.
#[task(block, each)]
pub async fn number_row(block: Block, row: usize, width: usize, matrix: Cells<'_, u32>) {
    block.share(0..width).for_each(|column| matrix.set(row * width + column, row as u32));
}

#[task(block, each, reduce = |a, b| a + b)]
pub async fn sum_row(block: Block, row: usize, width: usize, matrix: View<'_, u32>) -> u32 {
    block.reduce(block.share(0..width).map(|column| matrix[row * width + column]).sum(), |a, b| a + b)
}

program!(pub BLOCK_ROOT_LOOPS: number_row, sum_row);
