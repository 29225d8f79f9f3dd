//! A fixed number of time buckets that widen to cover the whole run, however many intervals drop.

use crate::abi::profile::{BUCKETS, Header};
use crate::abi::word_of;
use crate::sys::{self, Atomics, Global, LANES, PerLane};

pub const FIRST_SHIFT: u32 = 8;

/// Times are nanoseconds from the worker's start.
#[derive(Clone, Copy)]
pub struct Buckets {
    shift: u32,
    /// The time up to which the buckets are filled in.
    closed: u64,
}

/// The address of a bucket's time executing; its time idle follows.
#[inline(always)]
fn bucket(index: u32) -> u32 {
    word_of!(Header, buckets) + 4 * index
}

impl Default for Buckets {
    #[inline(always)]
    fn default() -> Self {
        Self { shift: FIRST_SHIFT, closed: 0 }
    }
}

impl Buckets {
    #[inline(always)]
    pub fn is_past_edge(&self, now: u64) -> bool {
        now >> self.shift != self.closed >> self.shift
    }

    /// Fills in the time up to `now`: with the time `executed` spread evenly over it, or else as idle.
    #[inline(always)]
    pub fn close(&mut self, area: Global, now: u64, executed: Option<u64>) {
        let kind = self.shift << 1 | u32::from(executed.is_none());
        (self.shift, self.closed) = (fill(area, kind, self.closed, now, executed.unwrap_or(now - self.closed)), now);
    }
}

/// Spreads `amount` over `from..to`, and gives the new shift. `kind` is `shift << 1 | idle`.
#[inline(never)]
fn fill(area: Global, kind: u32, from: u64, to: u64, amount: u64) -> u32 {
    let (mut shift, column) = (kind >> 1, 2 * (kind & 1));
    while to >> shift >= BUCKETS.into() {
        shift += 1;
        widen(area, shift);
    }
    let (first, last) = ((from >> shift) as u32, (to >> shift) as u32);
    let density = (amount as f64 / (to - from).max(1) as f64).min(1.0);
    sys::spread(last + 1 - first, |step| {
        let edge = |index: u32| ((((u64::from(index) << shift).clamp(from, to) - from) as f64) * density + 0.5) as u64;
        area.add64(bucket(first + step) + column, edge(first + step + 1) - edge(first + step));
    });
    shift
}

/// Merges each pair of buckets. Only this worker's lanes touch them, with barriers between.
#[inline(always)]
fn widen(area: Global, shift: u32) {
    sys::sync();
    for base in (0..BUCKETS).step_by(LANES as usize) {
        let merged = PerLane::new(|lane| {
            let left = 2 * (base + lane.index());
            [0, 2].map(|column| {
                if left < BUCKETS {
                    area.load64(bucket(left) + column) + area.load64(bucket(left + 1) + column)
                } else {
                    0
                }
            })
        });
        sys::sync();
        sys::each(|lane| area.record(bucket(base + lane.index()), merged[lane]));
    }
    sys::first(1, |_| area.set(word_of!(Header, bucket_shift), shift));
    sys::sync();
}
