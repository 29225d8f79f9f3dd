//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};
use gtap_runtime::{Backend, Config};

use crate::bench::Bench;
use crate::results::GTAP;

/// Times gtap and its baselines, checks every answer, and prints the results as Markdown.
#[derive(Parser)]
#[command(name = "gtap-benches", args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Subcommand)]
pub enum Command {
    /// Prints the tables of an earlier run
    Table {
        /// What --json wrote
        results: PathBuf,
        /// What the profiling build wrote, for the cost of profiling
        #[arg(long, value_name = "FILE")]
        profiled: Option<PathBuf>,
    },
    /// Draws the scaling series of an earlier run
    Plot {
        /// What --json wrote
        results: PathBuf,
        /// The SVG file to write
        output: PathBuf,
    },
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub choice: Choice,
    /// Lists the chosen rows, and runs none
    #[arg(long)]
    pub list: bool,
    /// Runs every workload at a quick size, to check the suite itself
    #[arg(long)]
    pub small: bool,
    /// Also writes the results to FILE, after every row
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Writes the profile of each gtap row to a folder in DIR
    #[arg(long, value_name = "DIR")]
    pub profile: Option<PathBuf>,
    /// This program built with `profiling`, to measure that feature's cost [default: the bundle's]
    #[arg(long, value_name = "PROGRAM")]
    pub profiling_build: Option<PathBuf>,
    /// Loads the PTX of this name, and runs nothing
    #[arg(long, hide = true)]
    pub only_load: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Choice {
    /// Runs only the workloads whose name contains one of these
    pub filters: Vec<String>,
    /// A filter must be the whole name
    #[arg(long)]
    exact: bool,
    /// Runs only gtap
    #[arg(long)]
    pub no_baselines: bool,
    /// Leaves out the series over workers and sizes
    #[arg(long)]
    no_scaling: bool,
}

impl Choice {
    pub fn includes(&self, bench: &Bench) -> bool {
        let matches =
            |filter: &String| if self.exact { bench.workload == *filter } else { bench.workload.contains(filter) };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !(self.no_baselines && bench.system != GTAP)
            && !(self.no_scaling && bench.series.is_some())
    }
}

#[derive(Args, Clone, Copy)]
pub struct Settings {
    /// Where tasks run: auto, cuda or cpu
    #[arg(long, default_value_t)]
    pub backend: Backend,
    /// Warps, blocks or CPU threads [default: as many as the device holds]
    #[arg(long, value_name = "N")]
    pub workers: Option<u32>,
    /// Fails a row if one run of its tasks takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
}

impl Settings {
    /// `config`, with what the flags set.
    pub fn apply(self, config: Config) -> Config {
        let config = self.workers.into_iter().fold(config.backend(self.backend), Config::workers);
        self.timeout.into_iter().fold(config, |config, seconds| config.timeout(Duration::from_secs(seconds.into())))
    }

    pub fn config(self) -> Config {
        self.apply(Config::default())
    }
}
