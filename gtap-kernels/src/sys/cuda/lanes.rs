//! Warp collectives. All 32 lanes must call each one.

use core::arch::asm;
use core::ops::{Index, IndexMut};

use crate::sys::{Lane, Mask};

#[inline(always)]
fn this_lane() -> Lane {
    Lane(special!("laneid"))
}

impl Lane {
    #[inline(always)]
    pub(in crate::sys) fn before(self) -> Mask {
        special!("lanemask_lt")
    }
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

/// The lanes on which `f` holds. It does not order memory. A lane that has exited votes no.
#[inline(always)]
pub fn ballot(mut f: impl FnMut(Lane) -> bool) -> Mask {
    let vote = u32::from(f(this_lane()));
    let mask;
    // SAFETY: a vote touches no memory.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, 0xffffffff; }}",
            out(reg32) mask, in(reg32) vote, options(nomem, nostack));
    }
    mask
}

/// Runs `f` on lane 0 and gives every lane its result.
#[inline(always)]
pub fn leader(f: impl FnOnce() -> u32) -> u32 {
    shuffle(if this_lane().index() == 0 { f() } else { 0 }, 0)
}

/// As [`leader`], for 64 bits.
#[inline(always)]
pub fn leader64(f: impl FnOnce() -> u64) -> u64 {
    let value = if this_lane().index() == 0 { f() } else { 0 };
    u64::from(shuffle((value >> 32) as u32, 0)) << 32 | u64::from(shuffle(value as u32, 0))
}

/// Orders the lanes' memory accesses before it against those after it.
#[inline(always)]
pub fn sync() {
    // SAFETY: a warp barrier touches no memory.
    unsafe { asm!("bar.warp.sync 0xffffffff;", options(nostack)) }
}

#[inline(always)]
fn shuffle(value: u32, from: u32) -> u32 {
    let result;
    // SAFETY: a shuffle touches no memory.
    unsafe {
        asm!("shfl.sync.idx.b32 {}, {}, {}, 31, 0xffffffff;",
            out(reg32) result, in(reg32) value, in(reg32) from, options(nomem, nostack));
    }
    result
}

/// Of the lanes that are here together with the same `key`: how many, for the first of them.
#[cfg(feature = "profiling")]
#[inline(always)]
pub fn company(key: u64) -> Option<u32> {
    let mask: Mask;
    // SAFETY: neither instruction touches memory, and the mask names only running lanes.
    unsafe {
        asm!("{{ .reg .b32 m; activemask.b32 m; match.any.sync.b64 {}, {}, m; }} // gtap recorder",
            out(reg32) mask, in(reg64) key, options(nomem, nostack));
    }
    (this_lane().rank(mask) == 0).then(|| mask.count_ones())
}

/// A value on each lane.
pub struct PerLane<T>(T);

impl<T> PerLane<T> {
    #[inline(always)]
    pub fn new(mut f: impl FnMut(Lane) -> T) -> Self {
        Self(f(this_lane()))
    }
}

impl<T> PerLane<core::mem::MaybeUninit<T>> {
    #[inline(always)]
    pub fn uninit() -> Self {
        Self(core::mem::MaybeUninit::uninit())
    }
}

impl PerLane<u32> {
    /// The value on lane `from`, modulo 32.
    #[inline(always)]
    pub fn on(&self, from: u32) -> u32 {
        shuffle(self.0, from)
    }

    /// For each lane, the value on the lane that it names, modulo 32.
    #[inline(always)]
    pub fn gather(&self, mut from: impl FnMut(Lane) -> u32) -> Self {
        Self(shuffle(self.0, from(this_lane())))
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
