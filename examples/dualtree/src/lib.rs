//! The dual tree traversal of the fast multipole method, with the input and the rule of GTaP's example.
//!
//! It gives each cell of an octree two lists of cells: those far enough away to act through an
//! expansion (M2L, multipole to local), and those whose points act one by one (P2P, point to point).

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

mod cell;
#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::ops::{Add, Range};

pub use cell::Cell;
use gtap_kernels::{Atomics, Cells, Data, View, program, walk};

/// Two cells, by their indices: the one that is acted on, and the one that acts.
pub type Pair = (u32, u32);

/// The pair of the root with itself.
pub const ROOTS: Pair = (0, 0);

/// The pairs of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Data)]
pub struct Counts {
    /// Cells that are far apart.
    pub m2l: u64,
    /// Leaves that are not.
    pub p2p: u64,
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { m2l: self.m2l + other.m2l, p2p: self.p2p + other.p2p }
    }
}

/// What all pairs share.
#[derive(Clone, Copy, Data)]
pub struct Traversal<'a> {
    /// The octree, with its root first.
    pub cells: View<'a, Cell>,
    /// The opening angle: the smaller it is, the further apart M2L pairs are.
    pub theta: f32,
    /// Where each list's next item goes. Cell `a`'s M2L list is number `2 * a`, and its P2P list is the next.
    pub ends: Atomics<'a, u32>,
    /// The lists, one after another. If it is empty, the traversal only moves their `ends`.
    pub items: Cells<'a, u32>,
}

/// Lists the pairs that `pair` comes down to.
#[walk]
pub fn traverse(pair: Pair, counts: &mut Counts, traversal: Traversal<'_>) -> impl Iterator<Item = Pair> {
    let (targets, sources) = traversal.visit(pair, counts);
    let (a, b, width) = (targets.start, sources.start, sources.len() as u32);
    (0..targets.len() as u32 * width).map(move |index| (a + index / width, b + index % width))
}

impl Traversal<'_> {
    /// Adds a pair to a list, or else gives the cells on each side of the smaller pairs that it splits into.
    #[inline(always)]
    pub fn visit(self, (a, b): Pair, counts: &mut Counts) -> (Range<u32>, Range<u32>) {
        let (target, source) = (self.cells[a as usize], self.cells[b as usize]);
        let far = target.is_far_from(source, self.theta);
        if far || target.is_leaf() && source.is_leaf() {
            self.append(2 * a + u32::from(!far), b);
            *counts = *counts + Counts { m2l: far.into(), p2p: (!far).into() };
            (0..0, 0..0)
        } else if a == b {
            (target.children(), source.children())
        } else if source.is_leaf() || !target.is_leaf() && target.radius >= source.radius {
            (target.children(), b..b + 1)
        } else {
            (a..a + 1, source.children())
        }
    }

    #[inline(always)]
    fn append(self, list: u32, cell: u32) {
        let place = self.ends.at(list as usize).fetch_add(1);
        if !self.items.is_empty() {
            self.items.set(place as usize, cell);
        }
    }
}

program!(
    /// The dual tree traversal.
    pub DUALTREE: traverse
);
