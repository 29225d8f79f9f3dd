//! The scaling plot: throughput against workers, and against the size of the problem.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::results::{Results, Series};

const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(0x00, 0x72, 0xb2);

pub fn plot(results: &Results, output: &Path) -> Result<()> {
    ensure!(output.extension().is_some_and(|ending| ending == "svg"), "the plot is an SVG: name it FILE.svg");
    let (workers, sizes) = (results.series(Series::Workers), results.series(Series::Size));
    ensure!(!workers.is_empty() && !sizes.is_empty(), "a scaling series is missing: run the suite with no filter");
    let workers = Vec::from_iter(workers.iter().map(|point| (f64::from(point.workers), point.throughput())));
    let sizes = Vec::from_iter(sizes.iter().map(|point| (point.tasks as f64, point.throughput())));
    let most = |values: &mut dyn Iterator<Item = f64>| values.fold(f64::MIN_POSITIVE, f64::max);
    let top = 1.1 * most(&mut workers.iter().chain(&sizes).map(|point| point.1));
    let by_workers = 0.0..1.05 * most(&mut workers.iter().map(|point| point.0));
    let by_size = (sizes[0].0 / 1.3..1.3 * most(&mut sizes.iter().map(|point| point.0))).log_scale();

    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (960, 400)).into_drawing_area();
        page.fill(&WHITE)?;
        let title = format!("Fibonacci with no cutoff, on {}", results.device);
        let (left, right) = page.titled(&title, (FONT, 20))?.split_horizontally(480);
        panel(&left, ("Workers", by_workers, |workers| format!("{workers:.0}")), &workers, top)?;
        panel(&right, ("Tasks in the run", by_size, |tasks| format!("{tasks:.0e}")), &sizes, top)?;
        page.present()?;
    }
    fs::write(output, svg).with_context(|| format!("cannot write {}", output.display()))
}

fn panel<X>(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    (name, range, label): (&str, X, fn(f64) -> String),
    points: &[(f64, f64)],
    top: f64,
) -> Result<()>
where
    X: plotters::coord::ranged1d::AsRangedCoord<Value = f64>,
    X::CoordDescType: plotters::coord::ranged1d::ValueFormatter<f64>,
{
    let mut builder = ChartBuilder::on(area);
    let mut chart =
        builder.margin(16).x_label_area_size(44).y_label_area_size(64).build_cartesian_2d(range, 0.0..top)?;
    let label = |value: &f64| label(*value);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(name).x_label_formatter(&label).x_labels(6).y_desc("Billion tasks a second");
    mesh.label_style((FONT, 15)).max_light_lines(0).draw()?;
    chart.draw_series([PathElement::new(points, INK.stroke_width(2))])?;
    chart.draw_series(points.iter().map(|&point| Circle::new(point, 4, INK.filled())))?;
    Ok(())
}
