//! Adaptive Simpson integration: an interval splits until halving it no longer changes its area.
//!
//! Halves are added in the same order whichever finishes first, so every run gives the same bits.

#![no_std]
#![forbid(unsafe_code)]

use gtap_kernels::{Data, join, math, program, task};

/// Where the integrand's peaks are, and how wide.
const PEAKS: [f64; 8] = [0.03, 0.031, 0.07, 0.11, 0.19, 0.37, 0.41, 0.93];
const PEAK_WIDTH: f64 = 1e-4;
/// Rounding can keep an interval from ever settling, so none this narrow is split.
const NARROWEST: f64 = 1.0 / (1 << 26) as f64;

/// Sharp peaks on a plain, so the work is far from even.
fn integrand(x: f64) -> f64 {
    PEAKS.iter().map(|peak| PEAK_WIDTH / (PEAK_WIDTH * PEAK_WIDTH + (x - peak) * (x - peak))).sum()
}

/// The integral from 0 to 1, in closed form.
pub fn exact() -> f64 {
    PEAKS.iter().map(|peak| math::atan((1.0 - peak) / PEAK_WIDTH) + math::atan(peak / PEAK_WIDTH)).sum()
}

/// An interval, with the integrand at its start, middle and end.
#[derive(Clone, Copy, Debug, Data)]
pub struct Interval {
    start: f64,
    width: f64,
    values: [f64; 3],
}

impl Interval {
    /// From 0 to 1.
    pub fn whole() -> Self {
        Self { start: 0.0, width: 1.0, values: [0.0, 0.5, 1.0].map(integrand) }
    }

    /// The area, by Simpson's rule.
    fn estimate(self) -> f64 {
        let [start, middle, end] = self.values;
        self.width / 6.0 * (start + 4.0 * middle + end)
    }

    /// Gives the area if it is within this interval's share of `tolerance`, or else the two halves.
    fn refine(self, tolerance: f64) -> Result<f64, [Self; 2]> {
        let (width, [first, middle, last]) = (self.width / 2.0, self.values);
        let half = |start, from, to| Self { start, width, values: [from, integrand(start + width / 2.0), to] };
        let (low, high) = (half(self.start, first, middle), half(self.start + width, middle, last));
        let area = low.estimate() + high.estimate();
        let error = (area - self.estimate()) / 15.0;
        if error.abs() <= tolerance * self.width || self.width <= NARROWEST {
            Ok(area + error)
        } else {
            Err([low, high])
        }
    }
}

/// The area over `interval`. `tolerance` is the error allowed over the whole range.
#[task]
pub async fn integrate(interval: Interval, tolerance: f64) -> f64 {
    let [low, high] = match interval.refine(tolerance) {
        Ok(area) => return area,
        Err(halves) => halves,
    };
    let (a, b) = join(integrate(low, tolerance), integrate(high, tolerance)).await;
    a + b
}

/// The same recursion with no tasks, to check them against.
pub fn reference(interval: Interval, tolerance: f64) -> f64 {
    interval.refine(tolerance).unwrap_or_else(|[low, high]| reference(low, tolerance) + reference(high, tolerance))
}

program!(
    /// Adaptive Simpson integration.
    pub INTEGRATE: integrate
);
