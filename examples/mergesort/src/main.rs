//! Runs the merge sort from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Options, Result, Runner, check_all, json};
use example_keys::host::{MOST_KEYS, generate, reference};
use mergesort::{MERGESORT, config, sort};

/// Sorts random keys, with a task on each block.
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
    let mut runner = Runner::new(MERGESORT, config(), &options)?;
    let input = generate(n as usize);
    let (mut keys, mut spare) = (runner.zeroed(input.len())?, runner.zeroed(input.len())?);
    runner.measure(|runtime| {
        keys.copy_from(&input)?;
        runtime.run(sort(keys.cells(), spare.cells()))
    })?;
    check_all(&keys.to_vec()?, &reference(input))?;
    runner.report(json!({ "sorted": true }))
}
