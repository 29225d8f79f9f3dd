//! Walks of random trees, alone and among tasks.

use gtap_kernels::{Atomics, Data, Group, Lasting, Scratch, View, detach, join, program, reduce, task, walk};

use crate::{Random, mix};

/// A subtree of the nodes `first..first + len`, which is never empty.
#[derive(Clone, Copy, Debug, Data)]
pub struct Span {
    pub first: u32,
    pub len: u32,
}

impl Span {
    /// The spans under its first node: by `seed`, a chain, a few uneven parts, or many leaves.
    ///
    /// The iterator does not say how many there are.
    pub fn children(self, seed: u32) -> impl Iterator<Item = Self> {
        let (mut random, mut first, end) = (Random(mix(seed, self.first)), self.first + 1, self.first + self.len);
        let style = random.below(4 + seed % 8);
        core::iter::from_fn(move || {
            let left = end.checked_sub(first).filter(|&left| left > 0)?;
            let len = match style {
                0 if left < 100 => 1,
                0..4 => 1 + random.below(left),
                _ => left - u32::from(left == self.len - 1 && left > 1),
            };
            first += len;
            Some(Self { first: first - len, len })
        })
    }
}

/// A total with padding, whose merge is not a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Data)]
pub struct Digest {
    pub nodes: u64,
    pub bits: u32,
    pub any_leaf: bool,
}

impl Digest {
    pub fn of(span: Span) -> Self {
        Self { nodes: 1, bits: mix(span.first, span.len), any_leaf: span.len == 1 }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { nodes: self.nodes + other.nodes, bits: self.bits ^ other.bits, any_leaf: self.any_leaf | other.any_leaf }
    }
}

/// Counts each node's visits.
#[walk(merge = Digest::plus)]
pub fn mark(span: Span, total: &mut Digest, seed: u32, visits: Atomics<'_, u32>) -> impl Iterator<Item = Span> {
    visits.at(span.first as usize).fetch_add(1);
    *total = total.plus(Digest::of(span));
    span.children(seed)
}

/// The same tree, with nodes too large to make ahead, each of which checks the words that it carries.
#[walk]
pub fn carry((span, load): (Span, [u32; 30]), seed: u32, whole: &mut u32) -> impl Iterator<Item = (Span, [u32; 30])> {
    *whole += u32::from(load == load_of(span));
    span.children(seed).map(move |child| (child, core::array::from_fn(|at| load[at] - span.first + child.first)))
}

pub fn load_of(span: Span) -> [u32; 30] {
    core::array::from_fn(|at| span.first + at as u32)
}

/// Has no total, and children whose number is known. It halves `len` down to the leaves.
#[walk]
pub fn halve(Span { first, len }: Span, leaves: Atomics<'_, u32>) -> impl Iterator<Item = Span> {
    if len == 1 {
        leaves.at(first as usize).fetch_add(1);
    }
    let part = move |part: u32| Span { first: first + part * (len / 2), len: (len + part) / 2 };
    (0..if len == 1 { 0 } else { 2 }).map(part)
}

/// Sums `values` by a walk whose nodes are views, and whose iterator borrows.
#[walk]
pub fn sum<T: gtap_kernels::Pod + Into<u64>>(
    values: View<'_, T>,
    total: &mut u64,
) -> impl Iterator<Item = View<'_, T>> {
    if let [only] = *values {
        *total += only.into();
    }
    let (low, high) = values.split_at(values.len() / 2);
    [low, high].into_iter().take(if values.len() > 1 { 2 } else { 0 })
}

/// A tree whose children come from a range, of which lanes take parts. It counts each place's tests in the first half of
/// `counts`, and each node's visits in the second. A node's places are the next `width` numbers of a heap, below `len`.
#[walk]
pub fn sieve(node: u32, width: u32, len: u32, counts: Atomics<'_, u32>) -> impl Iterator<Item = u32> {
    counts.at((len + node) as usize).fetch_add(1);
    let first = i64::from(node) * i64::from(width) + 1;
    (first..(first + i64::from(width)).min(len.into()))
        .filter(move |&place| counts.at(place as usize).fetch_add(1) == 0 && is_kept(place as u32))
        .map(|place| place as u32)
}

pub fn is_kept(place: u32) -> bool {
    place < 8 || !mix(place, 3).is_multiple_of(5)
}

program!(pub WALKS: mark, carry, halve, sum<u16>);
program!(pub SIEVE: sieve);

/// Visits the top of the tree as tasks, and the rest as walks, which it awaits in each of the ways that it can.
#[task]
pub async fn mixed(span: Span, seed: u32, visits: Atomics<'_, u32>) -> Digest {
    if span.len < 4 || mix(seed, span.len).is_multiple_of(6) {
        return mark(span, seed, visits).await;
    }
    visits.at(span.first as usize).fetch_add(1);
    let mut children = span.children(seed);
    let mut total = Digest::of(span);
    if let (Some(one), Some(other), None) = (children.next(), children.next(), children.next()) {
        let (one, other) = join(mark(one, seed, visits), mixed(other, seed, visits)).await;
        return total.plus(one).plus(other);
    }
    let mut group = Group::new();
    for child in span.children(seed) {
        if child.first % 2 == 0 {
            group.spawn(mark(child, seed, visits))
        } else {
            group.spawn(mixed(child, seed, visits))
        }
    }
    for part in group.taskwait().await {
        total = total.plus(part);
    }
    total
}

#[task(each, reduce = Digest::plus)]
pub async fn one_of_many(index: u32, len: u32, visits: Atomics<'_, u32>) -> Digest {
    mark(Span { first: index * len, len }, index, visits).await
}

/// Walks `count` trees of `len` nodes at once.
#[task]
pub async fn forest(count: u32, len: u32, visits: Atomics<'_, u32>) -> Digest {
    reduce(0..count, one_of_many(len, visits)).await.unwrap_or_default()
}

program!(pub MIXED: mixed, mark, one_of_many, forest);

#[task]
pub async fn visit_later(node: u32, visits: Lasting<Atomics<'_, u32>>) {
    visits.at(node as usize).fetch_add(1);
}

/// Leaves each visit to a detached task. Its iterator owns memory, which must be freed.
#[walk]
pub fn delegate(span: Span, seed: u32, visits: Lasting<Atomics<'_, u32>>) -> impl Iterator<Item = Span> {
    detach(visit_later(span.first, visits));
    let kept = Scratch::filled(1, span.first);
    span.children(seed).inspect(move |child| assert!(child.first > kept[0]))
}

/// Never ends, unless it reaches depth `fatal`.
#[walk]
pub fn endless((depth, width): (u32, u32), fatal: u32) -> impl Iterator<Item = (u32, u32)> {
    assert!(depth != fatal, "the walk went too deep");
    (0..if depth < 60 { width } else { 0 }).map(move |_| (depth + 1, width))
}

fn refuse_large(left: u32, right: u32) -> u32 {
    assert!(left + right < 1000, "the total is too large");
    left + right
}

#[walk(merge = refuse_large)]
pub fn count_few(span: Span, count: &mut u32) -> impl Iterator<Item = Span> {
    *count += 1;
    span.children(0)
}

program!(pub UNRULY: delegate, visit_later, endless, count_few);
