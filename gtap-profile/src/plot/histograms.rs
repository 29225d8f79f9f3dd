//! The recorded intervals, by duration and by batch size.

use super::figure::Figure;
use super::palette::{Color, EXECUTING, SCHEDULING};
use super::panel::Panel;
use crate::analysis::region::Selection;
use crate::analysis::span::Span;
use crate::analysis::text;
use crate::{Analysis, Mode};

/// Bars for each power of ten of duration.
const BARS_A_DECADE: usize = 6;
const DECADES: usize = 20;

/// The intervals of one bar.
#[derive(Clone, Copy, Default)]
struct Bar {
    count: f64,
    ns: f64,
}

pub(super) fn draw(analysis: &Analysis, selection: &Selection) -> Figure {
    let (mut durations, mut batches) = ([Bar::default(); BARS_A_DECADE * DECADES], [Bar::default(); 32]);
    let intervals = selection.workers.iter().flat_map(|&id| &analysis.run.workers[id].intervals);
    intervals.filter(|interval| Span::from(interval).touches(selection.window)).for_each(|interval| {
        let ns = interval.duration_ns();
        let by_duration = ((ns.max(1) as f32).log10() * BARS_A_DECADE as f32) as usize;
        for bar in [&mut durations[by_duration], &mut batches[usize::from(interval.tasks.clamp(1, 32)) - 1]] {
            bar.count += 1.0;
            bar.ns += ns as f64;
        }
    });

    let mut figure = Figure::titled(analysis.heading());
    let used = |bar: &Bar| bar.count > 0.0;
    let first = durations.iter().position(used).unwrap_or(0) / BARS_A_DECADE;
    let end = durations.iter().rposition(used).unwrap_or(0) / BARS_A_DECADE + 1;
    let panel = bars(&mut figure, &durations[first * BARS_A_DECADE..end * BARS_A_DECADE]);
    let ticks = (first..=end).map(|decade| {
        let (unit, scale) = text::time_unit(10_f64.powi(decade as i32));
        ((decade - first) as f64 / (end - first) as f64, format!("{} {unit}", 10_f64.powi(decade as i32) / scale))
    });
    panel.x_axis(&mut figure, "Duration of the interval (logarithmic)", ticks);
    if analysis.run.mode == Mode::Thread {
        let ticks = (1..=32).map(|size| ((f64::from(size) - 0.5) / 32.0, size.to_string()));
        bars(&mut figure, &batches).x_axis(&mut figure, "Tasks in the batch", ticks);
    }
    figure
}

/// Two bars for each: its share of the intervals, and of their time, in which one long one shows.
fn bars(figure: &mut Figure, bars: &[Bar]) -> Panel {
    let panel = Panel::add(figure, "Share (%)", 260);
    let sum = |part: fn(&Bar) -> f64| bars.iter().map(part).sum::<f64>();
    let (count, ns) = (sum(|bar| bar.count), sum(|bar| bar.ns));
    let shares = |bar: &Bar| [100.0 * bar.count / count.max(1.0), 100.0 * bar.ns / ns.max(1.0)];
    let top = (bars.iter().flat_map(shares).fold(1.0, f64::max) / 5.0).ceil() * 5.0;
    let series: [(&str, Color); 2] = [("of the intervals", EXECUTING), ("of their time", SCHEDULING)];
    for (index, bar) in bars.iter().enumerate().filter(|(_, bar)| bar.count > 0.0) {
        for ((share, (_, color)), left) in shares(bar).into_iter().zip(series).zip([0.1, 0.5]) {
            let x = |offset: f64| (index as f64 + left + offset) / bars.len() as f64;
            let height = (share / top).max(1.0 / panel.height as f64);
            figure.rectangle(panel.point(x(0.0), height), panel.point(x(0.4), 0.0), color);
        }
    }
    panel.count_axis(figure, top as u64);
    let mut legend = panel.legend();
    legend.heading(figure, &text::counted(count as u64, "recorded interval"));
    series.into_iter().for_each(|(label, color)| legend.swatch(figure, label, |_, _| color));
    panel
}
