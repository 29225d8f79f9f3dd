//! When a worker next attends to other workers.

use crate::sys::Mask;
use crate::tuning::{CHECK_PERIOD, FULL_CHECK_PERIOD, FULL_CHECK_STAGGER, LONG_BATCH};

/// The time to the next *check* of the demand. Times are ticks, which wrap; the timer reads no clock itself.
///
/// Its period is [`CHECK_PERIOD`], or zero while batches are long, so that a check follows each.
#[derive(Default)]
pub struct Timer {
    checked_at: u32,
    period: u32,
    /// Not zero if a check is due. It is a vote's mask, which takes no instruction to turn into a flag.
    due: Mask,
}

impl Timer {
    #[inline(always)]
    pub fn starting_at(now: u32) -> Self {
        Self { checked_at: now, period: CHECK_PERIOD, due: 0 }
    }

    #[inline(always)]
    pub fn registers(&mut self) -> [&mut u32; 3] {
        [&mut self.checked_at, &mut self.period, &mut self.due]
    }

    #[inline(always)]
    pub fn checked_at(&self) -> u32 {
        self.checked_at
    }

    #[inline(always)]
    pub fn batches_are_long(&self) -> bool {
        self.period == 0
    }

    /// Whether the period is still running.
    #[inline(always)]
    pub fn is_early(&self, now: u32) -> bool {
        now.wrapping_sub(self.checked_at) < self.period
    }

    /// The ticks until it ends.
    #[inline(always)]
    pub fn left(&self, now: u32) -> u32 {
        self.period.saturating_sub(now.wrapping_sub(self.checked_at))
    }

    /// Whether so little time has passed since the last check that the last batch was not long.
    #[inline(always)]
    pub fn is_recent(&self, now: u32) -> bool {
        now.wrapping_sub(self.checked_at) < LONG_BATCH
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.due != 0
    }

    /// Makes a check due if any of `lanes` say so, and else not.
    #[inline(always)]
    pub fn set_due(&mut self, lanes: Mask) {
        self.due = lanes;
    }

    #[inline(always)]
    pub fn make_due_if(&mut self, yes: bool) {
        self.due |= u32::from(yes);
    }

    /// Starts the period anew, since time outside batches says nothing about them.
    #[inline(always)]
    pub fn restart(&mut self, now: u32) {
        self.checked_at = now;
    }

    /// Whether a quick check will do for worker number `worker`: its batches are still short, and no
    /// full check has fallen due.
    #[inline(always)]
    pub fn allows_quick_check(&self, now: u32, worker: u32) -> bool {
        let overdue = now.wrapping_sub(self.checked_at).wrapping_sub(self.period);
        let round = |ticks: u32| ticks.wrapping_add(worker.wrapping_mul(FULL_CHECK_STAGGER)) / FULL_CHECK_PERIOD;
        (overdue <= LONG_BATCH) & (self.period != 0) & (round(now) == round(self.checked_at))
    }

    /// Notes a full check, whose lateness says whether batches are long.
    #[inline(always)]
    pub fn note_full_check(&mut self, now: u32) {
        self.period = if now.wrapping_sub(self.checked_at) > self.period + LONG_BATCH { 0 } else { CHECK_PERIOD };
        self.checked_at = now;
    }
}
