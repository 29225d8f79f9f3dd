//! What the timeline's pixels say.

use std::fs;
use std::time::Duration;

use gtap_profile::__private::{Interval, Run};
use gtap_profile::{ColorBy, GroupBy, ImageFormat, PlotOptions, Profile, Region};

use crate::scenarios::*;
use crate::simulation::{Batch, Recorder, START_NS};
use crate::support::*;

type Color = [u8; 3];
const IDLE: Color = [233, 234, 237];
const FULL: Color = [33, 102, 172];
const SINGLE: Color = [205, 50, 40];

/// The pixels inside the frame of the timeline's rows.
struct Rows(Vec<Vec<Color>>);

impl Rows {
    fn of(run: Run, options: &PlotOptions) -> Self {
        let directory = scratch();
        let paths = analysis(&Profile::new(vec![run])).plot(&directory, options).unwrap();
        let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(&paths[0]).unwrap())).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        let lines = bytes.as_chunks::<3>().0.chunks(width).map(|line| line[90..1150].to_vec());
        let framed = |line: &Vec<Color>| line.iter().all(|&pixel| pixel == [40, 44, 52]);
        Self(lines.skip_while(|line| !framed(line)).skip(1).take_while(|line| !framed(line)).collect())
    }

    fn at(&self, x: f64, y: f64) -> Color {
        let line = &self.0[(y * self.0.len() as f64) as usize];
        line[(x * line.len() as f64) as usize]
    }
}

fn is_purple([red, green, blue]: Color) -> bool {
    i32::from(red.min(blue)) - i32::from(green) > 12
}

fn two_workers(capacity: usize) -> Run {
    serial_tail(&Recorder { capacity, ..Recorder::new(2, MS) })
}

#[track_caller]
fn assert_near(found: Color, expected: Color) {
    assert!((0..3).all(|i| found[i].abs_diff(expected[i]) <= 24), "{found:?} is not {expected:?}");
}

#[test]
fn colour_says_batch_size_and_idle() {
    let rows = Rows::of(two_workers(15_000), &PlotOptions::default());
    assert_near(rows.at(0.105, 0.25), FULL);
    assert_near(rows.at(0.603, 0.25), SINGLE);
    assert_eq!(rows.at(0.603, 0.75), IDLE);
}

#[test]
fn a_pixel_is_weighted_by_the_time_covered() {
    let half = Batch { scheduling_ns: 50, ..Batch::new(1, 50, 32) };
    let run = Recorder::new(1, 1_060 * US).record(|_, worker| _ = worker.repeat_until(1_060 * US, half));
    let between: Color = std::array::from_fn(|i| IDLE[i].midpoint(FULL[i]));
    let rows = Rows::of(run, &PlotOptions::default());
    assert!(rows.0[5].iter().all(|pixel| (0..3).all(|i| pixel[i].abs_diff(between[i]) <= 1)));
}

#[test]
fn time_after_a_buffer_filled_is_never_idle() {
    let mut without_buckets = as_gtap(&two_workers(20));
    without_buckets.workers[1].intervals.push(Interval::new(START_NS + MS, START_NS + MS, 1));
    for run in [two_workers(20), without_buckets] {
        let rows = Rows::of(run, &PlotOptions::default());
        assert!(rows.0[10][230..].iter().copied().all(is_purple));
        assert_eq!(rows.at(0.6, 0.75), IDLE);
    }
}

#[test]
fn one_worker_of_eight_thousand_shows() {
    let run = Recorder::new(8_000, 20 * US).record(|id, worker| {
        worker.run(Batch::new(1, if id == 4_000 { 19 * US } else { US }, 1));
    });
    let rows = Rows::of(run, &PlotOptions::default());
    let strong = rows.0.iter().filter(|line| IDLE[1] - line[800][1] > 60);
    assert_eq!(strong.count(), 1);
}

#[test]
fn a_region_zooms_and_rows_can_follow_sms_and_colours_functions() {
    let region = Region::default().workers(1..=1).start(Duration::from_micros(95)).end(Duration::from_micros(100));
    let options = PlotOptions::default().region(region);
    assert!(Rows::of(two_workers(15_000), &options).0.iter().flatten().all(|&pixel| pixel == FULL));

    let mut run = two_workers(15_000);
    run.workers[0].sm = Some(9);
    let rows = Rows::of(run, &PlotOptions::default().group_by(GroupBy::Sm).color_by(ColorBy::Function));
    assert_eq!(rows.at(0.603, 0.25), IDLE);
    assert_near(rows.at(0.603, 0.75), [230, 130, 20]);
}

#[test]
fn names_stay_text_in_svg() {
    let (directory, options) = (scratch(), PlotOptions::default().format(ImageFormat::Svg).color_by(ColorBy::Function));
    let mut profile = with_hostile_names();
    profile.runs.pop();
    for path in analysis(&profile).plot(&directory, &options).unwrap() {
        let svg = fs::read_to_string(path).unwrap();
        assert_has(&svg, "=1+1&lt;/script&gt;");
        assert!(!svg.contains("<img") && !svg.contains('\x1b') && svg.len() < 200_000);
    }
}
