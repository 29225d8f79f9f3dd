//! Where a run's ramp-up ends and its tail begins.

use std::ops::Range;

use super::activity::{Activity, Level};

/// A run is *wide* while its busy workers are at least halfway from one to their peak. The ramp-up
/// is all before the first wide slice of time, and the tail all after the last.
pub(crate) struct Shape {
    pub peak_busy: f64,
    wide_from: f64,
    /// The slices between the ramp-up and the tail: all of them, if the run never widens.
    pub body: Range<usize>,
}

impl Shape {
    pub fn of(activity: &Activity) -> Self {
        let levels = &activity.levels;
        let peak_busy = levels.iter().map(Level::busy).fold(0.0, f64::max).min(activity.workers as f64);
        // A lone worker is as wide as its run can be; of many, one is not.
        let wide_from = if activity.workers == 1 { 0.0 } else { f64::max((peak_busy + 1.0) / 2.0, 1.25) };
        let wide = |level: &Level| level.busy() >= wide_from;
        let first = levels.iter().position(wide).unwrap_or(0);
        let end = levels.iter().rposition(wide).map_or(levels.len(), |last| last + 1);
        Self { peak_busy, wide_from, body: first..end }
    }

    pub fn is_wide(&self, level: &Level) -> bool {
        level.busy() >= self.wide_from
    }

    pub fn ramp_up_ns(&self, activity: &Activity) -> u64 {
        (self.body.start as f64 * activity.slice_ns()).round() as u64
    }

    pub fn tail_ns(&self, activity: &Activity) -> u64 {
        ((activity.levels.len() - self.body.end) as f64 * activity.slice_ns()).round() as u64
    }
}
