//! Runs Cilksort from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use cilksort::{CILKSORT, sort};
use clap::{Parser, value_parser};
use example_common::{Options, Result, Runner, check_all, json};
use example_keys::{MOST_KEYS, generate, reference};
use gtap_runtime::Config;

/// Sorts random keys, with a task on each lane.
#[derive(Parser)]
struct Arguments {
    /// How many keys
    #[arg(value_parser = value_parser!(u64).range(..=MOST_KEYS))]
    n: u64,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { n, options }: Arguments) -> Result<()> {
    let mut runner = Runner::new(CILKSORT, Config::default(), &options)?;
    let input = generate(n as usize);
    let (mut keys, mut spare) = (runner.zeroed(input.len())?, runner.zeroed(input.len())?);
    runner.measure(|runtime| {
        keys.copy_from(&input)?;
        runtime.run(sort(keys.view_mut(), spare.view_mut()))
    })?;
    check_all(&keys.to_vec()?, &reference(input))?;
    runner.report(json!({ "sorted": true }))
}
