//! Adaptive Simpson integration: an interval splits until halving it no longer changes its area.
//!
//! Halves are added in the same order whichever finishes first, so every run gives the same bits.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use gtap_kernels::{Append, Data, Lasting, ViewMut, detach, join, map, math, program, task};

/// Where the integrand's peaks are, and how wide.
const PEAKS: [f64; 8] = [0.03, 0.031, 0.07, 0.11, 0.19, 0.37, 0.41, 0.93];
const PEAK_WIDTH: f64 = 1e-4;
/// Rounding can keep an interval from ever settling, so none this narrow is split.
const NARROWEST: f64 = 1.0 / (1 << 26) as f64;

/// Sharp peaks on a plain, so the work is far from even.
fn integrand(x: f64) -> f64 {
    PEAKS.iter().map(|peak| PEAK_WIDTH / (PEAK_WIDTH * PEAK_WIDTH + (x - peak) * (x - peak))).sum()
}

/// The integral from 0 to `end`, in closed form.
pub fn exact(end: f64) -> f64 {
    PEAKS.iter().map(|peak| math::atan((end - peak) / PEAK_WIDTH) + math::atan(peak / PEAK_WIDTH)).sum()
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
        Self::piece(0, 1)
    }

    /// One of `count` equal pieces of that.
    pub fn piece(index: usize, count: usize) -> Self {
        let (start, width) = (index as f64 / count as f64, 1.0 / count as f64);
        Self { start, width, values: [start, start + width / 2.0, start + width].map(integrand) }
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

/// Fills `table` with the integral from 0 to the end of each of that many equal pieces.
#[task]
pub async fn tabulate(mut table: ViewMut<'_, f64>, tolerance: f64) {
    let areas = map(0..table.len(), area_of_piece(table.len(), tolerance)).await;
    let mut total = 0.0;
    for (entry, area) in table.iter_mut().zip(areas) {
        total += area;
        *entry = total;
    }
}

#[task(each)]
async fn area_of_piece(index: usize, count: usize, tolerance: f64) -> f64 {
    integrate(Interval::piece(index, count), tolerance).await
}

/// Lists the points at which [`integrate`] halves an interval, in any order. With no result to add up, no task waits.
#[task]
pub async fn mesh(interval: Interval, tolerance: f64, cuts: Lasting<Append<'_, f64>>) {
    if let Err([low, high]) = interval.refine(tolerance) {
        cuts.push(high.start);
        detach(mesh(low, tolerance, cuts));
        detach(mesh(high, tolerance, cuts));
    }
}

program!(
    /// Adaptive Simpson integration, whose roots are [`integrate`], [`tabulate`] and [`mesh`].
    pub INTEGRATE: integrate, tabulate, area_of_piece, mesh
);
