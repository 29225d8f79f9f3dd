//! Telling the time that a batch's lanes worked from the time that they waited for each other.

use core::mem::MaybeUninit;

use crate::abi::profile::WHOLE_LANE;
use crate::port::State;
use crate::sys::{self, LANES, PerLane};

/// How long one lane has waited for the others in a segment.
///
/// A warp's lanes rejoin after a loop or a branch, so a clock read afterwards is the same on all.
/// `#[task]` therefore stamps the clock inside the loops and branches of a task's own body.
#[derive(Default)]
pub struct LaneClock {
    stamped: u32,
    waited: u32,
    /// Whether the lane has done nothing since its stamp.
    parked: bool,
}

impl LaneClock {
    #[inline(always)]
    pub fn stamp(&mut self) {
        if sys::LANES_IN_STEP {
            (self.stamped, self.parked) = (sys::now_ns() as u32, true);
        }
    }

    #[inline(always)]
    pub fn rejoin(&mut self) {
        if sys::LANES_IN_STEP {
            (self.waited, self.parked) = (self.waited_until(sys::now_ns() as u32), false);
        }
    }

    #[inline(always)]
    fn waited_until(&self, now: u32) -> u32 {
        self.waited.wrapping_add(if self.parked { now.wrapping_sub(self.stamped) } else { 0 })
    }
}

/// The sum of the first `count` lanes' own running times, in [`WHOLE_LANE`]ths of a batch that has just ended.
#[inline(always)]
pub fn share(count: u32, states: &PerLane<MaybeUninit<State>>, ended_ns: u64, duration_ns: u64) -> u32 {
    let mut shares = PerLane::new(|_| 0);
    sys::first(count, |lane| {
        // SAFETY: the lane has run a segment, which starts by resetting its state.
        let waited = unsafe { states[lane].assume_init_ref() }.lane_clock.waited_until(ended_ns as u32);
        shares[lane] = WHOLE_LANE - ((waited as f32 / duration_ns as f32 * WHOLE_LANE as f32) as u32).min(WHOLE_LANE);
    });
    sys::running_sum(&shares).on(LANES - 1)
}
