//! A rectangle of data, its axes, and the legend beside it.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::{RangedCoordf64, RangedCoordu64};

use super::figure::{Align, Figure, Point, Shape};
use super::palette::{Color, INK};
use crate::analysis::span::Span;
use crate::analysis::text;

const LEFT: i32 = 90;
pub(super) const COLUMNS: usize = 1060;
const RIGHT: i32 = LEFT + COLUMNS as i32;

/// A place along an axis, from 0 at the left or the bottom to 1, and its label.
pub(super) type Tick = (f64, String);

#[derive(Clone, Copy)]
pub(super) struct Panel {
    top: i32,
    pub height: usize,
}

impl Panel {
    /// Adds a framed panel under the figure's others. Its title says what its vertical axis is.
    pub fn add(figure: &mut Figure, title: &str, height: usize) -> Self {
        let panel = Self { top: figure.height.max(40) + 36, height };
        let (left, top, bottom) = (LEFT - 1, panel.top - 1, panel.bottom());
        figure.text((LEFT, top - 14), Align::Left, title);
        figure
            .shapes
            .push(Shape::Line(vec![(left, top), (RIGHT, top), (RIGHT, bottom), (left, bottom), (left, top)], INK));
        figure.height = bottom + 6;
        panel
    }

    fn bottom(self) -> i32 {
        self.top + self.height as i32
    }

    pub fn point(self, x: f64, y: f64) -> Point {
        (LEFT + (x * COLUMNS as f64).round() as i32, self.bottom() - (y * self.height as f64).round() as i32)
    }

    /// Asks `color` for each pixel, from the top left.
    pub fn fill(self, figure: &mut Figure, color: impl Fn(usize, usize) -> Color) {
        figure.raster((LEFT, self.top), (COLUMNS, self.height), color);
    }

    pub fn x_axis(self, figure: &mut Figure, title: &str, ticks: impl IntoIterator<Item = Tick>) {
        for (place, label) in ticks {
            let (x, y) = self.point(place, 0.0);
            figure.rule((x, y), (x, y + 5));
            figure.text((x, y + 16), Align::Center, label);
        }
        figure.text((self.point(0.5, 0.0).0, self.bottom() + 38), Align::Center, title);
        figure.height = self.bottom() + 56;
    }

    pub fn y_axis(self, figure: &mut Figure, ticks: impl IntoIterator<Item = Tick>) {
        for (place, label) in ticks {
            let (x, y) = self.point(0.0, place);
            figure.rule((x - 6, y), (x - 1, y));
            figure.text((x - 10, y), Align::Right, label);
        }
    }

    /// A vertical axis of whole numbers from 0.
    pub fn count_axis(self, figure: &mut Figure, top: u64) {
        let ticks = round_counts(top, self.height / 22);
        let label = |value| match value {
            1_000_000.. => format!("{}M", value as f64 / 1e6),
            _ => text::count(value),
        };
        self.y_axis(figure, ticks.into_iter().map(|value| (value as f64 / top as f64, label(value))));
    }

    pub fn time_axis(self, figure: &mut Figure, whole: Span, window: Span) {
        let (unit, scale) = text::time_unit(window.len_ns() as f64);
        let [from, to] = [window.start_ns, window.end_ns].map(|time| whole.offset_ns(time) as f64 / scale);
        // Ticks are found near 0 and moved, since far from it a narrow window has too few digits.
        let base = (from / 1000.0).floor() * 1000.0;
        let start = from - base;
        let length = window.len_ns() as f64 / scale;
        let values = RangedCoordf64::from(start..start + length).key_points(12);
        let decimals = usize::from(values.iter().any(|value| (value - value.round()).abs() > 1e-6));
        let ticks =
            values.iter().map(|value| ((value - start) / length, format!("{:.decimals$}", (base + value).min(to))));
        self.x_axis(figure, &format!("Time from the run's start ({unit})"), ticks);
    }

    pub fn legend(self) -> Legend {
        Legend { y: self.top }
    }
}

/// At most `most` round numbers from 0 to `top`.
pub(super) fn round_counts(top: u64, most: usize) -> Vec<u64> {
    RangedCoordu64::from(0..top.max(1)).key_points(most.max(2)).into_iter().filter(|&value| value <= top).collect()
}

/// Entries down the right of a panel.
pub(super) struct Legend {
    y: i32,
}

impl Legend {
    const X: i32 = RIGHT + 20;

    pub fn heading(&mut self, figure: &mut Figure, words: &str) {
        figure.text((Self::X, self.y + 7), Align::Left, words);
        self.y += 22;
    }

    pub fn swatch(&mut self, figure: &mut Figure, label: &str, color: impl Fn(usize, usize) -> Color) {
        figure.raster((Self::X, self.y), (22, 14), color);
        figure.text((Self::X + 30, self.y + 7), Align::Left, text::shortened(label, 25));
        self.y += 22;
    }

    /// A bar of colours from 0 to 1, with labels under it.
    pub fn scale(&mut self, figure: &mut Figure, labels: &[(f64, &str)], color: impl Fn(f64, usize, usize) -> Color) {
        const LENGTH: usize = 180;
        figure.raster((Self::X, self.y), (LENGTH, 14), |x, y| color(x as f64 / (LENGTH - 1) as f64, x, y));
        for (place, label) in labels {
            figure.text((Self::X + (place * LENGTH as f64) as i32, self.y + 26), Align::Center, *label);
        }
        self.y += 48;
    }
}
