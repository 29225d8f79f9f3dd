//! Random task trees, in which every kind of wait meets every other.
//!
//! A tree of `n` nodes numbers them from 0. A node counts a visit to its own number, then deals the
//! numbers of its descendants out to random [`Step`]s.

use gtap_kernels::{Atomics, Data, Group, Shared, detach, join, join4, reduce};

use crate::{Random, mix};

const QUEUES: u32 = 4;

#[derive(Clone, Copy, Data)]
pub struct Tree<'a> {
    pub seed: u32,
    pub visits: Atomics<'a, u32>,
}

/// The numbers `first..first + len`.
#[derive(Clone, Copy, Data)]
pub struct Nodes {
    pub first: u32,
    pub len: u32,
}

impl Nodes {
    /// Part `index` of `count` nearly equal ones.
    pub fn part(self, index: u32, count: u32) -> Self {
        let [start, end] = [index, index + 1].map(|edge| edge * self.len / count);
        Self { first: self.first + start, len: end - start }
    }
}

#[derive(Clone, Copy)]
pub enum Step {
    Call,
    /// Halves again and again, with wider results.
    Halve,
    JoinFour,
    Group(u32),
    Reduce(u32),
    Detach,
}

/// What one node does, and to which of its descendants.
pub struct Steps {
    left: Nodes,
    random: Random,
}

impl Steps {
    pub fn new(seed: u32, nodes: Nodes) -> Self {
        Self { left: Nodes { first: nodes.first + 1, len: nodes.len - 1 }, random: Random(mix(seed, nodes.first)) }
    }
}

impl Iterator for Steps {
    type Item = (Step, Nodes);

    fn next(&mut self) -> Option<(Step, Nodes)> {
        let Self { left, random } = self;
        let nodes = Nodes { len: left.len.min(1 + random.below(2 * left.len + 1)), ..*left };
        *left = Nodes { first: left.first + nodes.len, len: left.len - nodes.len };
        let fan_out = random.below(nodes.len.min(200) + 1) >> random.below(5);
        let step = match random.below(8) {
            0 => Step::Call,
            1 if nodes.len >= 4 => Step::JoinFour,
            2 | 3 => Step::Group(fan_out.max(1)),
            4 => Step::Reduce(fan_out.max(1)),
            5 => Step::Detach,
            _ => Step::Halve,
        };
        (nodes.len > 0).then_some((step, nodes))
    }
}

/// A reduction that is associative and does not commute: a polynomial hash, and its scale.
pub fn concatenate(a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
    (a.0.wrapping_mul(b.1).wrapping_add(b.0), a.1.wrapping_mul(b.1))
}

/// The result of a [`Step::Halve`], from those of its halves.
pub fn merge(a: [u64; 3], b: [u64; 3]) -> [u64; 3] {
    [a[0] + b[0], a[1].rotate_left(13) ^ b[2], a[2].wrapping_mul(31).wrapping_add(b[1])]
}

pub fn widen(value: u32) -> [u64; 3] {
    [1, u64::from(value) << 20, (!value).into()]
}

pub fn narrow(value: [u64; 3]) -> u32 {
    value.into_iter().fold(0, |total, part| mix(mix(total, part as u32), (part >> 32) as u32))
}

in_both_modes! {
    THREAD_TREE, BLOCK_TREE, lead;

    /// A node. Its future is too large for a frame.
    #[queues(QUEUES)]
    #[task()]
    pub async fn node(tree: Shared<'_, Tree<'_>>, nodes: Nodes) -> u32 {
        lead.then(|| tree.get().visits.at(nodes.first as usize).fetch_add(1));
        let queue = |number: u32| if IS_BLOCK_MODE { 0 } else { number % QUEUES };
        let mut total = nodes.first;
        for (step, nodes) in Steps::new(tree.get().seed, nodes) {
            let child = |index, count| node(tree, nodes.part(index, count)).queue(queue(nodes.first + index));
            let result = match step {
                Step::Call => child(0, 1).await,
                Step::Halve => narrow(halve(tree, nodes).await),
                Step::JoinFour => {
                    let (a, b, c, d) =
                        join4(child(0, 4), child(1, 4), child(2, 4), child(3, 4)).queue(queue(nodes.len)).await;
                    [a, b, c, d].into_iter().fold(0, mix)
                }
                Step::Group(count) => {
                    let mut group = Group::new();
                    (0..count).filter(|_| lead).for_each(|index| group.spawn(child(index, count)));
                    group.taskwait().queue(queue(count)).await.fold(0, mix)
                }
                Step::Reduce(count) => reduce(0..count, part(tree, nodes, count)).await.map_or(0, |hash| hash.0),
                Step::Detach => lead.then(|| detach(stray(tree, nodes))).map_or(0, |()| 1),
            };
            total = mix(total, result);
        }
        total
    }

    /// Its future is small enough to live in its frame.
    #[task()]
    pub async fn halve(tree: Shared<'_, Tree<'_>>, nodes: Nodes) -> [u64; 3] {
        if nodes.len < 4 {
            return widen(node(tree, nodes).await);
        }
        let (a, b) = join(halve(tree, nodes.part(0, 2)), halve(tree, nodes.part(1, 2))).await;
        merge(a, b)
    }

    #[task(each, reduce = concatenate)]
    pub async fn part(index: u32, tree: Shared<'_, Tree<'_>>, nodes: Nodes, count: u32) -> (u32, u32) {
        (node(tree, nodes.part(index, count)).await, 31)
    }

    #[task()]
    pub async fn stray(tree: Shared<'_, Tree<'_>>, nodes: Nodes) {
        node(tree, nodes).await;
    }
}
