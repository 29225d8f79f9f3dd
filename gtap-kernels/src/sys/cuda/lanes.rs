//! Warp collectives. All 32 lanes must call each one.
//!
//! They are LLVM's intrinsics, not inline assembly, which rustc does not mark as convergent: the
//! compiler would copy a vote into both arms of a branch, and the warp would run it in halves. For the
//! same reason each is called directly: a wrapper would not be convergent until it was inlined.

use core::arch::asm;
use core::mem::MaybeUninit;
use core::ops::{Index, IndexMut};

use crate::sys::{LANES, Lane, Mask, Word};

unsafe extern "C" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn lane_id() -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote(lanes: Mask, yes: bool) -> Mask;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    pub(super) safe fn shuffle(lanes: Mask, value: u32, from: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn barrier(lanes: Mask);
    #[link_name = "llvm.nvvm.activemask"]
    pub(super) safe fn active() -> Mask;
}

#[inline(always)]
pub(super) fn this_lane() -> Lane {
    Lane(lane_id())
}

/// Runs `f` on every lane.
#[inline(always)]
pub fn each(mut f: impl FnMut(Lane)) {
    f(this_lane());
}

/// Runs `f` on the first `count` lanes.
#[inline(always)]
pub fn first(count: u32, mut f: impl FnMut(Lane)) {
    if this_lane().index() < count {
        f(this_lane());
    }
}

/// Runs `f` on the lanes of `mask`.
#[inline(always)]
pub fn among(mask: Mask, mut f: impl FnMut(Lane)) {
    if this_lane().is_in(mask) {
        f(this_lane());
    }
}

/// The lanes on which `f` holds. It does not order memory. A lane that has exited votes no.
#[inline(always)]
pub fn ballot(mut f: impl FnMut(Lane) -> bool) -> Mask {
    let yes = f(this_lane());
    // A vote that no lane can win takes the code that depends on it with it.
    if core::intrinsics::is_val_statically_known(yes) && !yes { 0 } else { vote(Mask::MAX, yes) }
}

/// Runs `f` on lane 0 and gives every lane its result.
#[inline(always)]
pub fn leader(f: impl FnOnce() -> u32) -> u32 {
    shuffle(Mask::MAX, if this_lane().index() == 0 { f() } else { 0 }, 0, 31)
}

/// As [`leader`], for 64 bits.
#[inline(always)]
pub fn leader64(f: impl FnOnce() -> u64) -> u64 {
    let value = if this_lane().index() == 0 { f() } else { 0 };
    u64::from(shuffle(Mask::MAX, (value >> 32) as u32, 0, 31)) << 32
        | u64::from(shuffle(Mask::MAX, value as u32, 0, 31))
}

/// Lane 0's `value`. It needs no branch, so it suits what is harmless for every lane to compute.
#[inline(always)]
pub fn uniform(value: u32) -> u32 {
    shuffle(Mask::MAX, value, 0, 31)
}

/// Orders the lanes' memory accesses before it against those after it.
#[inline(always)]
pub fn sync() {
    barrier(Mask::MAX);
}

/// Some of the lanes. Each knows whether it is one, so that only [`Subset::mask`] takes a vote.
#[derive(Clone, Copy)]
pub struct Subset(bool);

impl Subset {
    #[inline(always)]
    pub fn of(mask: Mask) -> Self {
        Self(this_lane().is_in(mask))
    }

    /// Runs `f` on the first `count` lanes, and gives those on which it holds, then the rest of them.
    #[inline(always)]
    pub fn split_first(count: u32, mut f: impl FnMut(Lane) -> bool) -> (Self, Self) {
        if this_lane().index() < count {
            let yes = f(this_lane());
            (Self(yes), Self(!yes))
        } else {
            (Self(false), Self(false))
        }
    }

    /// Runs `f` on these lanes.
    #[inline(always)]
    pub fn each(self, mut f: impl FnMut(Lane)) {
        if self.0 {
            f(this_lane());
        }
    }

    /// Runs `f` on these lanes, and gives those on which it holds.
    #[inline(always)]
    pub fn filter(self, mut f: impl FnMut(Lane) -> bool) -> Self {
        Self(self.0 && f(this_lane()))
    }

    #[inline(always)]
    pub fn insert_if(&mut self, _: Lane, yes: bool) {
        self.0 |= yes;
    }

    #[inline(always)]
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    #[inline(always)]
    pub fn has(self, _: Lane) -> bool {
        self.0
    }

    #[inline(always)]
    pub fn mask(self) -> Mask {
        ballot(|_| self.0)
    }

    /// Runs `f` on each of these lanes, whose `mask` it is, with how many of them come before it.
    #[inline(always)]
    pub fn ranked(self, mask: Mask, mut f: impl FnMut(Lane, u32)) {
        if self.0 {
            f(this_lane(), this_lane().rank(mask));
        }
    }
}

/// A value on each lane.
pub struct PerLane<T>(T);

impl<T> PerLane<T> {
    #[inline(always)]
    pub fn new(mut f: impl FnMut(Lane) -> T) -> Self {
        Self(f(this_lane()))
    }
}

impl<T> PerLane<MaybeUninit<T>> {
    #[inline(always)]
    pub fn uninit() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// The `value` of lane `from`. `None` if a lane has left after a fault, and so gives no value.
#[inline(always)]
fn value_of<T: Copy>(value: T, from: u32) -> Option<T> {
    /// A value, padded and aligned to whole words.
    #[repr(C)]
    struct Padded<T>([u32; 0], T);

    let mut other = MaybeUninit::new(Padded([], value));
    for index in 0..size_of::<Padded<T>>() / 4 {
        let number;
        // SAFETY: the word is inside the value. A move gives a number even for padding.
        unsafe {
            let word = other.as_mut_ptr().cast::<Word>().add(index);
            asm!("mov.b32 {}, {};", out(reg32) number, in(reg32) word.read(), options(pure, nomem, nostack));
            word.write(Word::new(shuffle(Mask::MAX, number, from, 31)));
        }
    }
    // SAFETY: it now has all the words of a living lane's value.
    if vote(Mask::MAX, true) == Mask::MAX { Some(unsafe { other.assume_init() }.1) } else { None }
}

impl<T: Copy> PerLane<T> {
    /// All the lanes' values merged, in no stated order. Only lane 0's result counts.
    #[inline(always)]
    pub fn merged(&self, merge: impl Fn(T, T) -> T) -> T {
        let (mut total, mut distance) = (self.0, super::opaque(LANES / 2));
        while distance > 0 {
            super::rolled();
            // After a fault the run is over, so any total will do.
            let Some(other) = value_of(total, this_lane().index() ^ distance) else { break };
            // The others would repeat the same merges, and the user's function may count its calls.
            if this_lane().index() < distance {
                total = merge(total, other);
            }
            distance /= 2;
        }
        total
    }

    /// For each lane, the value on the lane that it names, modulo 32. `None` if a lane has left after a fault.
    #[inline(always)]
    pub fn shuffled(&self, mut from: impl FnMut(Lane) -> u32) -> Option<Self> {
        value_of(self.0, from(this_lane())).map(Self)
    }
}

impl PerLane<u32> {
    /// The value on lane `from`, modulo 32.
    #[inline(always)]
    pub fn on(&self, from: u32) -> u32 {
        shuffle(Mask::MAX, self.0, from, 31)
    }

    /// For each lane, the value on the lane that it names, modulo 32.
    #[inline(always)]
    pub fn gather(&self, mut from: impl FnMut(Lane) -> u32) -> Self {
        Self(shuffle(Mask::MAX, self.0, from(this_lane()), 31))
    }
}

impl<T> Index<Lane> for PerLane<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, _: Lane) -> &T {
        &self.0
    }
}

impl<T> IndexMut<Lane> for PerLane<T> {
    #[inline(always)]
    fn index_mut(&mut self, _: Lane) -> &mut T {
        &mut self.0
    }
}
