//! One row of the timeline: one worker, or several where there are more workers than pixels.

use super::coloring::Coloring;
use super::palette::{Color, DROPPED_BUSY, DROPPED_IDLE, DROPPED_UNKNOWN, IDLE, hatched, mix};
use super::panel::COLUMNS;
use crate::Analysis;
use crate::analysis::bins::Bins;
use crate::analysis::span::Span;
use crate::analysis::unrecorded::stretches;

/// The least strength at which one worker shows among the others of its row.
const FAINTEST_WORKER: f64 = 0.45;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    color: Color,
    dropped: bool,
}

impl Cell {
    pub fn color(self, x: usize, y: usize) -> Color {
        if self.dropped { hatched(self.color, x, y) } else { self.color }
    }
}

/// A cell for each column, coloured in proportion to the time that each thing covers in it.
pub(super) fn cells(analysis: &Analysis, coloring: &Coloring, window: Span, workers: &[usize]) -> Vec<Cell> {
    let (mut recorded, mut unrecorded) = (Bins::new(window, COLUMNS), Bins::new(window, COLUMNS));
    for worker in workers.iter().map(|&id| &analysis.run.workers[id]) {
        for interval in worker.intervals.iter().take_while(|interval| interval.start_ns < window.end_ns) {
            let [a, b, c] = coloring.tint(&interval);
            recorded.add(Span::from(&interval), [1.0, a, b, c]);
        }
        for stretch in stretches(analysis.run, worker, analysis.span) {
            unrecorded
                .add(stretch.span, [1.0, stretch.executing.unwrap_or(0.0), f64::from(stretch.executing.is_none())]);
        }
    }
    let sums = recorded.finish().into_iter().zip(unrecorded.finish());
    sums.map(|(recorded, unrecorded)| cell(coloring, workers.len() as f64, recorded, unrecorded)).collect()
}

fn cell(coloring: &Coloring, workers: f64, recorded: [f64; 4], unrecorded: [f64; 3]) -> Cell {
    let ([executing, tint @ ..], [dropped, dropped_executing, unknown]) = (recorded, unrecorded);
    let strength = |part: f64, whole: f64| f64::max(part / whole, FAINTEST_WORKER * part.min(1.0));
    let mut color = IDLE;
    if dropped > 0.0 {
        let known = mix(DROPPED_IDLE, DROPPED_BUSY, strength(dropped_executing, dropped));
        let rest = (workers - executing).max(dropped);
        color = mix(color, mix(known, DROPPED_UNKNOWN, unknown / dropped), strength(dropped, rest));
    }
    if executing > 0.0 {
        color = mix(color, coloring.color(tint.map(|sum| sum / executing)), strength(executing, workers));
    }
    Cell { color, dropped: dropped >= 0.5 }
}
