//! Views, atomics, scratch and detached children, in thread mode.

use gtap_kernels::{
    Append, Atomic, AtomicInteger, AtomicValue, Atomics, Data, Group, Lasting, Scratch, Shared, View, ViewMut, detach,
    for_each, join, program, task,
};

/// A merge sort, which lends out halves of a view and of a scratch that lives across the wait.
#[task]
pub async fn sort(mut values: ViewMut<'_, u32>) {
    if values.len() < 2 {
        return;
    }
    let middle = values.len() / 2;
    let mut copy = Scratch::with_capacity(values.len());
    copy.extend(values.view().iter().copied());
    let (low, high) = copy.view_mut().split_at(middle);
    join(sort(low), sort(high)).await;
    let (mut low, mut high) = (0, middle);
    for value in values.iter_mut() {
        let next = if high == copy.len() || low < middle && copy[low] <= copy[high] { &mut low } else { &mut high };
        *value = copy[*next];
        *next += 1;
    }
}

/// Sorts each half of a view that it keeps, and gives back the middle four, swapped end for end.
#[task]
pub async fn sort_halves(mut values: ViewMut<'_, u32>) -> ViewMut<'_, u32> {
    let middle = values.len() / 2;
    let (low, high) = values.reborrow().split_at(middle);
    let mut children = Group::new();
    children.spawn(sort(low));
    children.spawn(sort(high));
    children.taskwait().await;
    values[middle - 2..middle + 2].reverse();
    values.slice(middle - 2..=middle + 1)
}

/// Leaks one group and drops another, which would each sort `values`.
#[task]
pub async fn abandon_groups(mut values: ViewMut<'_, u32>) {
    let mut leaked = Group::new();
    leaked.spawn(sort(values.reborrow()));
    core::mem::forget(leaked);
    Group::new().spawn(sort(values.reborrow()));
    sort(values.slice(..0)).await;
}

/// Numbers the elements from `first`, with no waits.
#[task]
pub async fn number(mut values: Lasting<ViewMut<'_, u32>>, first: u32) {
    if values.len() == 1 {
        return values.as_mut()[0] += first;
    }
    let middle = values.len() / 2;
    let (low, high) = values.split_at(middle);
    detach(number(low, first));
    detach(number(high, first + middle as u32));
}

program!(pub VIEWS: sort, sort_halves, abandon_groups, number);

// This compiles only if the condition removes the GPU's kernel as well as the host's constant.
program!(#[cfg(false)] ABSENT: no_such_task);

#[derive(Clone, Copy, Data)]
pub struct Tallies<'a> {
    pub values: View<'a, i32>,
    pub u32s: Atomics<'a, u32>,
    pub i32s: Atomics<'a, i32>,
    pub u64s: Atomics<'a, u64>,
    pub i64s: Atomics<'a, i64>,
    pub f32s: Atomics<'a, f32>,
    pub f64s: Atomics<'a, f64>,
    pub negatives: Append<'a, i32>,
}

/// Elements 0 to 4: the sum, the least, the greatest, the sum by compare-exchange, and a stored value.
fn tally_value<T: AtomicValue>(atomics: Atomics<'_, T>, value: T, stored: T, add: impl Fn(T, T) -> T) {
    atomics.at(0).fetch_add(value);
    atomics.at(1).fetch_min(value);
    atomics.at(2).fetch_max(value);
    let sum: Atomic<'_, T> = atomics.at(3);
    let mut seen = sum.load();
    while let Err(found) = sum.compare_exchange(seen, add(seen, value)) {
        seen = found;
    }
    atomics.at(4).store(stored);
}

/// Elements 5 to 10: the difference, and, or, xor, the last value swapped in, and the xor of those swapped out.
fn tally_integer<T: AtomicInteger>(atomics: Atomics<'_, T>, value: T, add: impl Fn(T, T) -> T) {
    tally_value(atomics, value, T::zeroed(), add);
    atomics.at(5).fetch_sub(value);
    atomics.at(6).fetch_and(value);
    atomics.at(7).fetch_or(value);
    atomics.at(8).fetch_xor(value);
    atomics.at(10).fetch_xor(atomics.at(9).swap(value));
}

#[task(each)]
pub async fn tally(index: usize, tallies: Shared<'_, Tallies<'_>>) {
    let Tallies { values, u32s, i32s, u64s, i64s, f32s, f64s, negatives } = tallies.get();
    let value = values[index];
    tally_integer(u32s, value as u32, u32::wrapping_add);
    tally_integer(i32s, value, i32::wrapping_add);
    tally_integer(u64s, (i64::from(value) << 24) as u64, u64::wrapping_add);
    tally_integer(i64s, i64::from(value) << 24, i64::wrapping_add);
    tally_value(f32s, value as f32, 0.0, |a, b| a + b);
    tally_value(f64s, f64::from(value) / 4.0, 0.0, |a, b| a + b);
    if value < 0 {
        negatives.push(value);
    }
}

#[task]
pub async fn tally_all(tallies: Shared<'_, Tallies<'_>>) {
    for_each(0..tallies.get().values.len(), tally(tallies)).await;
}

#[task(each)]
pub async fn keep_if_prime(number: u32, primes: Append<'_, u32>) {
    if (2..number).all(|divisor| !number.is_multiple_of(divisor)) {
        primes.push(number);
    }
}

/// Appends the primes below `limit` to a list of its own, and gives their count and sum.
#[task]
pub async fn sum_primes(limit: u32, capacity: usize) -> (usize, u32) {
    let (mut primes, mut len) = (Scratch::filled(capacity, 0), Scratch::filled(1, 0));
    let list = Append::new(primes.view_mut(), len.view_mut());
    assert!(list.capacity() == capacity);
    for_each(2..limit, keep_if_prime(list)).await;
    primes.truncate(len[0] as usize);
    (primes.len(), primes.iter().sum())
}

#[task(each)]
pub async fn repeat(number: u32, list: Append<'_, u32>) {
    let places = list.reserve(number as usize);
    (0..places.len()).for_each(|place| places.set(place, number));
}

/// Refills `list` with each number below `limit`, that many times in a row, and gives the items' sum.
#[task]
pub async fn sum_repeats(limit: u32, list: Append<'_, u32>) -> u32 {
    list.clear();
    for_each(0..limit, repeat(list)).await;
    let items = list.items();
    (0..items.len()).map(|index| items.get(index)).sum()
}

program!(pub ATOMICS: tally, tally_all, keep_if_prime, sum_primes, repeat, sum_repeats);
