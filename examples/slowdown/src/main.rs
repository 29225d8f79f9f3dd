//! Runs one of the slow programs from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Options, Result, Runner, check_all, json};
use gtap_runtime::Config;
use slowdown::{Flaw, SLOWDOWN, reference, stir_all};

/// Runs a program that is slow on purpose. Add --profile DIR, then run `gtap-profile report DIR`.
#[derive(Parser)]
struct Arguments {
    /// What makes it slow
    #[arg(value_enum)]
    flaw: Flaw,
    /// Puts the long items next to each other, which is the fix for `divergent`
    #[arg(long)]
    grouped: bool,
    /// The number of items
    #[arg(long, default_value_t = 4_000_000, value_parser = value_parser!(u32).range(1..=1 << 30))]
    items: u32,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { flaw, grouped, items, options }: Arguments) -> Result<()> {
    let mut runner = Runner::new(SLOWDOWN, Config::default(), &options)?;
    let mut values = runner.zeroed(items as usize)?;
    runner.measure(|runtime| runtime.run(stir_all(flaw, grouped, values.cells())))?;
    let values = values.to_vec()?;
    check_all(&values, &Vec::from_iter((0..items).map(|index| reference(flaw, index, items))))?;
    runner.report(json!({ "checksum": values.iter().fold(0, |all, value| all ^ value) }))
}
