//! Runs the integration from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::Parser;
use example_common::{Options, Result, Runner, check, ensure};
use gtap_runtime::Config;
use integrate::{INTEGRATE, Interval, integrate, reference};

/// Integrates a function with eight sharp peaks from 0 to 1, by the adaptive Simpson method.
#[derive(Parser)]
struct Arguments {
    /// The error to aim for
    #[arg(long, default_value = "1e-11")]
    tolerance: f64,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { tolerance, options }: Arguments) -> Result<()> {
    ensure!(tolerance > 0.0 && tolerance.is_finite(), "--tolerance cannot be {tolerance}: give a number above zero");
    let mut runner = Runner::new(INTEGRATE, Config::default(), &options)?;
    let area = runner.measure(|runtime| runtime.run(integrate(Interval::whole(), tolerance)))?;
    check(area, reference(Interval::whole(), tolerance))?;
    runner.report(area)
}
