//! The `par_` steps: each algorithm on any parts of an array at once, loops, and steps that go wrong.

use core::cmp::Ordering;

use gtap_kernels::{
    Atomics, Cells, Data, Parallel, Plain, Pod, Scratch, View, ViewMut, for_each, join, program, stop, task,
};

use crate::clock::spin_for;
use crate::mix;
use crate::tree::concatenate;

/// An element that the algorithms are tried on.
pub trait Keyed: Pod + Send {
    /// The element with these `bits`, which also keeps its `index` if it has room.
    fn new(bits: u32, index: u32) -> Self;
    fn key(&self) -> u32;
    /// Exactly associative.
    fn then(self, next: Self) -> Self;

    fn digest(&self) -> u32 {
        bytemuck::bytes_of(self).iter().fold(0, |digest, &byte| 31u32.wrapping_mul(digest).wrapping_add(byte.into()))
    }
}

impl Keyed for u8 {
    fn new(bits: u32, _: u32) -> Self {
        (bits >> 24) as u8
    }

    fn key(&self) -> u32 {
        (*self).into()
    }

    fn then(self, next: Self) -> Self {
        self.wrapping_add(next)
    }
}

/// All bit patterns, so NaNs of both signs too, in the order of `total_cmp`.
impl Keyed for f32 {
    fn new(bits: u32, _: u32) -> Self {
        Self::from_bits(bits)
    }

    fn key(&self) -> u32 {
        if self.is_sign_negative() { !self.to_bits() } else { self.to_bits() | 1 << 31 }
    }

    fn then(self, next: Self) -> Self {
        core::cmp::max_by(self, next, f32::total_cmp)
    }
}

impl<const N: usize> Keyed for [u32; N] {
    fn new(bits: u32, index: u32) -> Self {
        core::array::from_fn(|word| if word == 0 { bits } else { 2 * index + 1 })
    }

    fn key(&self) -> u32 {
        self[0]
    }

    fn then(mut self, next: Self) -> Self {
        (self[0], self[N - 1]) = concatenate((self[0], self[N - 1]), (next[0], next[N - 1]));
        self
    }
}

#[derive(Clone, Copy, Debug, Data)]
pub enum Step {
    Reduce,
    Histogram { bins: u32 },
    Fill,
    Copy,
    Scan,
    ExclusiveScan,
    Partition { below: u32 },
    Select,
    Sort,
}

/// The element that a fill writes, and that an exclusive scan starts from.
pub fn sample<T: Keyed>() -> T {
    T::new(0x8765_4321, 77)
}

/// The index that is selected among `len`: often an end.
pub fn nth(len: usize) -> usize {
    [0, len - 1, len / 2, mix(len as u32, 1) as usize % len][len % 4]
}

/// Takes `step` on all parts of `values` at once. They lie between the `edges`, and each has one of the `outputs`.
#[task]
pub async fn on_parts<T: Keyed>(step: Step, mut values: ViewMut<'_, T>, edges: View<'_, u32>, outputs: Cells<'_, u32>) {
    if outputs.len() > 1 {
        let half = outputs.len() / 2;
        let ((low, high), (first, last)) = (values.split_at((edges[half] - edges[0]) as usize), outputs.split_at(half));
        join(on_parts(step, low, edges, first), on_parts(step, high, edges.slice(half..), last)).await;
        return;
    }
    let mut output = 0;
    match step {
        Step::Reduce => {
            let total = values.view().par_reduce(|value| (value.digest(), 1u64), |a, b| (a.0 ^ b.0, a.1 + b.1)).await;
            output = total.map_or(7, |(digest, count)| mix(digest, count as u32));
        }
        Step::Histogram { bins } => {
            let mut counts = Scratch::filled(bins as usize, 9);
            values.view().par_histogram(counts.view_mut(), |value| (value.key() % bins) as usize).await;
            output = counts.iter().copied().fold(0, mix);
        }
        Step::Fill => values.par_fill(sample()).await,
        Step::Copy => {
            let half = values.len() / 2;
            let (low, high) = values.split_at(half);
            high.slice(..half).par_copy_from(low.view()).await;
        }
        Step::Scan => values.par_scan(T::then).await,
        Step::ExclusiveScan => output = values.par_scan_exclusive(sample(), T::then).await.digest(),
        Step::Partition { below } => {
            let (len, (low, high)) = (values.len(), values.par_partition(|value| value.key() < below).await);
            assert!(low.len() + high.len() == len && high.first().is_none_or(|value| value.key() >= below));
            output = low.len() as u32;
        }
        Step::Select if values.is_empty() => {}
        Step::Select => output = values.par_select_nth_by_key(nth(values.len()), T::key).await.key(),
        Step::Sort => values.par_sort_by_key(T::key).await,
    }
    outputs.set(0, output);
}

program!(pub OF_BYTES: on_parts<u8>);
program!(pub OF_FLOATS: on_parts<f32>);
program!(pub OF_TRIPLES: on_parts<[u32; 3]>);
program!(pub OF_LARGEST: on_parts<[u32; 16]>);

/// Gives the sum, after it has replaced the values with their running sums.
#[task]
pub async fn add_up(mut values: ViewMut<'_, f32>) -> Option<f32> {
    let sum = values.view().par_reduce(|&value| value, |a, b| a + b).await;
    values.par_scan(|a, b| a + b).await;
    sum
}

/// Too large to be lent as a copy.
pub type Wide = [u64; 5];

/// Loops over each kind of items. It leaves `y[i] = a * x[i] + y[i] + i`, reversed in chunks of 7, and `wide[i][3] =
/// x[i]`.
#[task]
pub async fn loops(
    Plain([a, _]): Plain<[u32; 2]>,
    x: View<'_, u32>,
    mut y: ViewMut<'_, u32>,
    wide: ViewMut<'_, Wide>,
) -> i64 {
    let len = x.len();
    (0..len as u32, x, y.reborrow()).par_for_each(|(index, x, y)| *y += a * x + index).await;
    y.par_chunks(7).par_for_each(|chunk| chunk.reverse()).await;
    (wide, 0..len).par_for_each(|(wide, index)| wide[3] = x[index].into()).await;
    let bytes = x.cast::<u8>().par_chunks(4);
    let term =
        (bytes, -5..len as i64 - 5).par_reduce(|(bytes, index)| i64::from(bytes[0]) * index, i64::wrapping_add).await;
    term.unwrap_or(0)
}

/// Each row awaits a step of its own, and its closure uses variables from each kind of binding.
#[task]
pub async fn count_in_rows(values: View<'_, u32>, counts: Cells<'_, u32>) {
    for_each(0..counts.len(), count_in_row(values, counts)).await;
}

#[task(each)]
pub async fn count_in_row(row: usize, values: View<'_, u32>, counts: Cells<'_, u32>) {
    let (values, value) = (values.slice(..values.len() >> (row % 12)), row as u32);
    for divisor in 2..4 {
        if let Some(limit) = value.checked_add(3) {
            let count = values
                .par_reduce(
                    |value| {
                        assert!(limit > 2, "{divisor} in row {row}");
                        let counts = value % divisor < limit;
                        u32::from(counts && value.is_multiple_of(limit))
                    },
                    |a, b| a + b,
                )
                .await;
            assert!((0..3).par_reduce(|step| step + value, u32::max).await == Some(value + 2));
            counts.set(row, counts.get(row) + count.unwrap_or(0));
        }
    }
}

program!(pub LOOPS: loops, add_up, count_in_rows, count_in_row);

/// Gives the median, and leaves the keys sorted.
#[task]
pub async fn order(mut keys: ViewMut<'_, i32>) -> i32 {
    let median = keys.par_select_nth(keys.len() / 2).await;
    keys.par_sort().await;
    median
}

#[derive(Clone, Copy, Debug, Data)]
pub enum Mistake {
    PanicAt(u32),
    UnequalParts,
    NoSuchBin,
    NoSuchElement,
    TooManyItems,
    CrookedCast,
    /// Sorts and selects with an order that changes its mind.
    NoOrder,
    /// Each item ends the run, takes a millisecond, and counts itself.
    SlowItems(u32),
}

fn fickle(calls: Atomics<'_, u32>) -> Ordering {
    mix(calls.at(0).fetch_add(1), 0).cmp(&(u32::MAX / 2))
}

/// The second count is set only if the step seems to finish.
#[task]
pub async fn blunder(mistake: Mistake, mut keys: ViewMut<'_, i32>, counts: Atomics<'_, u32>) {
    match mistake {
        Mistake::PanicAt(bad) => _ = keys.par_partition(|&key| 1000 / (key - bad as i32) > 0).await,
        Mistake::UnequalParts => keys.par_copy_from(Scratch::filled(3, 0).view()).await,
        Mistake::NoSuchBin => keys.par_histogram(Scratch::filled(5, 0).view_mut(), |key| *key as usize).await,
        Mistake::NoSuchElement => _ = keys.par_select_nth_by(keys.len(), |_, _| fickle(counts)).await,
        Mistake::TooManyItems => (0..1u64 << 31).par_for_each(|_| ()).await,
        Mistake::CrookedCast => _ = keys.slice(1..3).cast::<u64>(),
        Mistake::NoOrder => {
            keys.par_select_nth_by(keys.len() / 2, |_, _| fickle(counts)).await;
            keys.par_sort_by(|_, _| fickle(counts)).await;
        }
        Mistake::SlowItems(items) => {
            (0..items)
                .par_for_each(|_| {
                    stop(());
                    spin_for(1_000_000);
                    counts.at(0).fetch_add(1);
                })
                .await;
        }
    }
    counts.at(1).store(1);
}

program!(pub MISTAKES: blunder, order);
