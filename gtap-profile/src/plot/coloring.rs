//! What the colour of executing time says.

use super::ColorBy;
use super::figure::Figure;
use super::palette::{self, Color, EXECUTING, FUNCTIONS, OTHER_FUNCTIONS};
use super::panel::Legend;
use crate::{Analysis, Interval, Mode};

pub(super) enum Coloring<'a> {
    Plain,
    Batch,
    /// Each function's name and colour, if it is among those that took the most time.
    Function(Vec<Option<(&'a str, Color)>>),
}

impl<'a> Coloring<'a> {
    pub fn new(analysis: &Analysis<'a>, by: ColorBy) -> Self {
        let (run, named) = (analysis.run, !analysis.run.function_names.is_empty());
        match (by, run.mode) {
            (ColorBy::BatchSize, Mode::Thread) => Self::Batch,
            _ if named => Self::by_function(analysis),
            _ => Self::Plain,
        }
    }

    fn by_function(analysis: &Analysis<'a>) -> Self {
        let totals = &analysis.totals().functions;
        let mut chosen: Vec<usize> = (0..totals.len()).filter(|&index| totals[index].batches > 0).collect();
        chosen.sort_by_key(|&index| std::cmp::Reverse(totals[index].executing_ns));
        chosen.truncate(FUNCTIONS.len());
        // In the program's order, so that a function keeps its colour when its time changes.
        chosen.sort_unstable();
        let mut colors = vec![None; totals.len()];
        for (index, color) in chosen.into_iter().zip(FUNCTIONS) {
            colors[index] = Some((analysis.run.function_names[index].as_str(), color));
        }
        Self::Function(colors)
    }

    /// What an interval adds to its pixels' mean.
    #[inline]
    pub fn tint(&self, interval: &Interval) -> [f64; 3] {
        match self {
            Self::Plain => EXECUTING.map(f64::from),
            Self::Batch => [interval.tasks.into(), 0.0, 0.0],
            Self::Function(colors) => {
                let chosen = interval.function.and_then(|index| *colors.get(usize::from(index))?);
                chosen.map_or(OTHER_FUNCTIONS, |(_, color)| color).map(f64::from)
            }
        }
    }

    pub fn color(&self, mean_tint: [f64; 3]) -> Color {
        match self {
            Self::Batch => palette::batch(mean_tint[0]),
            _ => mean_tint.map(|channel| channel.round() as u8),
        }
    }

    pub fn explain(&self, figure: &mut Figure, legend: &mut Legend) {
        match self {
            Self::Plain => legend.swatch(figure, "executing", |_, _| EXECUTING),
            Self::Batch => {
                legend.heading(figure, "Tasks in the batch");
                let labels = [(1.0, "1"), (8.0, "8"), (16.0, "16"), (24.0, "24"), (32.0, "32")];
                let labels = labels.map(|(size, label)| ((size - 1.0) / 31.0, label));
                legend.scale(figure, &labels, |place, _, _| palette::batch(1.0 + 31.0 * place));
            }
            Self::Function(colors) => {
                legend.heading(figure, "Task function");
                colors.iter().flatten().for_each(|&(name, color)| legend.swatch(figure, name, |_, _| color));
                if colors.len() > FUNCTIONS.len() {
                    legend.swatch(figure, "others", |_, _| OTHER_FUNCTIONS);
                }
            }
        }
    }
}
