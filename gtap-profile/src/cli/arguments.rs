//! The command line.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};

use crate::Region;

/// Summarises, explains and draws the profiles that gtap and GTaP export. Needs no GPU.
#[derive(Parser)]
#[command(name = "gtap-profile", version)]
pub(super) enum Command {
    /// Geometry, durations, utilisation, lane fill, and time by task function and range
    Summary(Printed),
    /// Whether the capture can support conclusions
    Quality(Printed),
    /// The ramp-up, the tail, and each worker's gaps
    Timeline(Printed),
    /// The ranked causes of lost time, each with its evidence and a thing to try
    Report(Report),
    /// The differences between two profiles, with intervals across repeated runs
    Compare(Compare),
    /// Draw the timeline, the utilisation and the histograms
    Plot(Plot),
    /// Write a trace for another viewer
    Export(Export),
    /// Serve the analyses, read-only, to a Model Context Protocol client on stdin and stdout
    #[cfg(feature = "mcp")]
    Mcp {
        /// Serve only the profiles under this directory
        #[arg(default_value = ".")]
        root: PathBuf,
    },
}

#[derive(Args)]
pub(super) struct Input {
    /// The directory that holds profile.json
    #[arg(value_name = "DIR")]
    pub directory: PathBuf,
    /// Which of several runs [default: the last; for export, all]
    #[arg(long, value_name = "ID")]
    pub run: Option<u64>,
}

#[derive(Args)]
pub(super) struct Output {
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
    /// Skip this many items of each list
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub offset: usize,
    /// Show at most this many items of each list
    #[arg(long, value_name = "N", default_value_t = 40)]
    pub limit: usize,
}

#[derive(Args)]
pub(super) struct Printed {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
#[command(mut_group("Zoom", |zoom| zoom.requires("html")))]
pub(super) struct Report {
    #[command(flatten)]
    pub printed: Printed,
    /// Also write one offline page, with a timeline of the chosen workers and time
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub zoom: Zoom,
}

#[derive(Args)]
pub(super) struct Compare {
    /// The profile before a change; %i in it stands for 1, 2, 3 and on while they exist
    pub a: PathBuf,
    /// The profile after it
    pub b: PathBuf,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub(super) struct Plot {
    #[command(flatten)]
    pub input: Input,
    /// Where to write the pictures [default: beside the profile]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The pictures' format
    #[arg(long, value_enum, default_value_t = Picture::Png)]
    pub format: Picture,
    /// What the timeline's colours say
    #[arg(long, value_enum, default_value_t = Colors::Batch)]
    pub color_by: Colors,
    /// What orders the timeline's rows
    #[arg(long, value_enum, default_value_t = Rows::Worker)]
    pub group_by: Rows,
    #[command(flatten)]
    pub zoom: Zoom,
}

#[derive(Args)]
pub(super) struct Export {
    #[command(flatten)]
    pub input: Input,
    /// The trace's format
    #[arg(long, value_enum, default_value_t = Trace::Perfetto)]
    pub format: Trace,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub zoom: Zoom,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Picture {
    Png,
    Svg,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Colors {
    Batch,
    Function,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Rows {
    Worker,
    Sm,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Trace {
    Perfetto,
}

#[derive(Args)]
pub(super) struct Zoom {
    /// Only these workers, such as 0-63,100
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = ids)]
    workers: Vec<RangeInclusive<usize>>,
    /// Begin this long after the run's start, such as 250us or 1.5ms
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Duration>,
    /// End this long after the run's start
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Duration>,
}

impl Zoom {
    pub fn region(&self) -> Region {
        let region = Region::default().start(self.from.unwrap_or_default()).end(self.to.unwrap_or(Duration::MAX));
        self.workers.iter().cloned().fold(region, Region::workers)
    }
}

fn ids(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("give ids and rising ranges of them, such as 0-63,100"),
    }
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let units = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("μs", 1e3), ("ms", 1e6), ("s", 1e9)];
    let split = units.into_iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, scale)));
    let ns = split
        .or((text == "0").then_some((text, 1.0)))
        .and_then(|(number, scale)| Some(number.trim().parse::<f64>().ok()? * scale));
    let ns = ns.filter(|ns| ns.is_finite() && *ns >= 0.0);
    ns.map(|ns| Duration::from_nanos(ns.round() as u64))
        .ok_or("give a time with its unit (ns, us, ms or s), such as 1.5ms")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_its_unit() {
        let parsed = ["1.5ms", "250 µs", "0", "2s"].map(|text| time(text).unwrap().as_nanos());
        assert_eq!(parsed, [1_500_000, 250_000, 0, 2_000_000_000]);
        assert!(["5", "-1ms", "infs", "ms"].iter().all(|text| time(text).is_err()));
    }

    #[test]
    fn worker_ranges_include_both_ends() {
        assert_eq!([ids("7"), ids("0-63")], [Ok(7..=7), Ok(0..=63)]);
        assert!(ids("9-3").is_err() && ids("").is_err());
    }
}
