//! Warp collectives, as loops over the lanes.

use core::mem::MaybeUninit;
use core::ops::{Index, IndexMut};

use crate::sys::{LANES, Lane, Mask};

/// Runs `f` on every lane.
#[inline(always)]
pub fn each(f: impl FnMut(Lane)) {
    first(LANES, f);
}

/// Runs `f` on the first `count` lanes.
#[gtap_macros::inlined]
pub fn first(count: u32, mut f: impl FnMut(Lane)) {
    for lane in 0..count.min(LANES) {
        f(Lane(lane));
    }
}

/// Runs `f` on the lanes of `mask`.
#[gtap_macros::inlined]
pub fn among(mut mask: Mask, mut f: impl FnMut(Lane)) {
    while mask != 0 {
        f(Lane(mask.trailing_zeros()));
        mask &= mask - 1;
    }
}

/// The lanes on which `f` holds.
#[gtap_macros::inlined]
pub fn ballot(mut f: impl FnMut(Lane) -> bool) -> Mask {
    let mut mask = 0;
    for lane in 0..LANES {
        mask |= u32::from(f(Lane(lane))) << lane;
    }
    mask
}

/// Runs `f` on lane 0 and gives every lane its result.
#[inline(always)]
pub fn leader(f: impl FnOnce() -> u32) -> u32 {
    f()
}

/// As [`leader`], for 64 bits.
#[inline(always)]
pub fn leader64(f: impl FnOnce() -> u64) -> u64 {
    f()
}

/// Lane 0's `value`.
#[inline(always)]
pub fn uniform(value: u32) -> u32 {
    value
}

/// Orders the lanes' memory accesses, which one thread's program order already does.
#[inline(always)]
pub fn sync() {}

/// How many lanes are here together: they take turns, so one.
#[cfg(feature = "profiling")]
pub fn company(_key: u64) -> Option<u32> {
    Some(1)
}

/// Some of the lanes. Loops over it pass the others by.
#[derive(Clone, Copy)]
pub struct Subset(Mask);

impl Subset {
    #[inline(always)]
    pub fn of(mask: Mask) -> Self {
        Self(mask)
    }

    /// Runs `f` on the first `count` lanes, and gives those on which it holds, then the rest of them.
    #[gtap_macros::inlined]
    pub fn split_first(count: u32, mut f: impl FnMut(Lane) -> bool) -> (Self, Self) {
        let mut yes = 0;
        for lane in 0..count.min(LANES) {
            yes |= u32::from(f(Lane(lane))) << lane;
        }
        (Self(yes), Self(crate::sys::lowest(count) & !yes))
    }

    /// Runs `f` on these lanes.
    #[inline(always)]
    pub fn each(self, f: impl FnMut(Lane)) {
        among(self.0, f);
    }

    /// Runs `f` on these lanes, and gives those on which it holds.
    #[gtap_macros::inlined]
    pub fn filter(self, mut f: impl FnMut(Lane) -> bool) -> Self {
        let mut yes = 0;
        among(
            self.0,
            #[inline(always)]
            |lane| yes |= u32::from(f(lane)) << lane.0,
        );
        Self(yes)
    }

    #[inline(always)]
    pub fn insert_if(&mut self, lane: Lane, yes: bool) {
        self.0 |= u32::from(yes) << lane.0;
    }

    #[inline(always)]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    #[inline(always)]
    pub fn has(self, lane: Lane) -> bool {
        lane.is_in(self.0)
    }

    #[inline(always)]
    pub fn mask(self) -> Mask {
        self.0
    }

    /// Runs `f` on each of these lanes, whose `mask` it is, with how many of them come before it.
    #[gtap_macros::inlined]
    pub fn ranked(self, mask: Mask, mut f: impl FnMut(Lane, u32)) {
        debug_assert_eq!(self.0, mask);
        let mut rank = 0;
        among(
            mask,
            #[inline(always)]
            |lane| {
                f(lane, rank);
                rank += 1;
            },
        );
    }
}

/// A value on each lane.
pub struct PerLane<T>([T; LANES as usize]);

impl<T> PerLane<T> {
    #[gtap_macros::inlined]
    pub fn new(mut f: impl FnMut(Lane) -> T) -> Self {
        Self(core::array::from_fn(|lane| f(Lane(lane as u32))))
    }
}

impl<T> PerLane<MaybeUninit<T>> {
    #[inline(always)]
    pub fn uninit() -> Self {
        Self([const { MaybeUninit::uninit() }; LANES as usize])
    }
}

impl<T: Copy> PerLane<T> {
    /// All the lanes' values merged, in no stated order. Only lane 0's result counts.
    #[inline(always)]
    pub fn merged(&self, merge: impl Fn(T, T) -> T) -> T {
        self.0[1..].iter().copied().fold(self.0[0], merge)
    }

    /// For each lane, the value on the lane that it names, modulo 32. A fault unwinds all lanes, so there always is
    /// one.
    #[inline(always)]
    pub fn shuffled(&self, mut from: impl FnMut(Lane) -> u32) -> Option<Self> {
        Some(Self::new(|lane| self.0[(from(lane) % LANES) as usize]))
    }
}

impl PerLane<u32> {
    /// The value on lane `from`, modulo 32.
    #[inline(always)]
    pub fn on(&self, from: u32) -> u32 {
        self.0[(from % LANES) as usize]
    }

    /// For each lane, the value on the lane that it names, modulo 32.
    #[inline(always)]
    pub fn gather(&self, mut from: impl FnMut(Lane) -> u32) -> Self {
        Self::new(|lane| self.on(from(lane)))
    }
}

impl<T> Index<Lane> for PerLane<T> {
    type Output = T;

    #[gtap_macros::inlined]
    fn index(&self, lane: Lane) -> &T {
        &self.0[lane.0 as usize]
    }
}

impl<T> IndexMut<Lane> for PerLane<T> {
    #[gtap_macros::inlined]
    fn index_mut(&mut self, lane: Lane) -> &mut T {
        &mut self.0[lane.0 as usize]
    }
}
