//! Runs the integration from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Options, Result, Runner, check, check_all, ensure};
use gtap_kernels::Lasting;
use gtap_runtime::Config;
use integrate::{INTEGRATE, Interval, host, integrate, mesh, tabulate};

/// Integrates a function with eight sharp peaks from 0 to 1, by the adaptive Simpson method.
#[derive(Parser)]
struct Arguments {
    /// The error to aim for
    #[arg(long, default_value = "1e-11")]
    tolerance: f64,
    /// Gives a list instead: the integral up to each of N evenly spaced points
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    table: Option<u32>,
    /// Gives a list instead: the points at which an interval is halved
    #[arg(long, conflicts_with = "table")]
    mesh: bool,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { tolerance, table, mesh, options }: Arguments) -> Result<()> {
    ensure!(tolerance > 0.0 && tolerance.is_finite(), "--tolerance cannot be {tolerance}: give a number above zero");
    let mut runner = Runner::new(INTEGRATE, Config::default(), &options)?;
    match table {
        Some(count) => report_table(&mut runner, count as usize, tolerance),
        None if mesh => report_mesh(&mut runner, tolerance),
        None => report_area(&mut runner, tolerance),
    }
}

fn report_area(runner: &mut Runner, tolerance: f64) -> Result<()> {
    let area = runner.measure(|runtime| runtime.run(integrate(Interval::whole(), tolerance)))?;
    check(area, host::area(Interval::whole(), tolerance))?;
    runner.report(area)
}

fn report_table(runner: &mut Runner, count: usize, tolerance: f64) -> Result<()> {
    let mut table = runner.zeroed(count)?;
    runner.measure(|runtime| runtime.run(tabulate(table.view_mut(), tolerance)))?;
    let table = table.to_vec()?;
    check_all(&table, &host::table(count, tolerance))?;
    runner.report(table)
}

fn report_mesh(runner: &mut Runner, tolerance: f64) -> Result<()> {
    let expected = host::cuts(Interval::whole(), tolerance);
    let mut cuts = runner.append_buffer(expected.len())?;
    runner.measure(|runtime| {
        cuts.clear()?;
        runtime.run(mesh(Interval::whole(), tolerance, Lasting::new(cuts.append())))
    })?;
    let mut cuts = cuts.to_vec()?;
    cuts.sort_by(f64::total_cmp);
    check_all(&cuts, &expected)?;
    runner.report(cuts)
}
