//! Runs the merge sort from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Options, Result, Runner, check_all, json};
use example_keys::{MOST_KEYS, generate, reference};
use gtap_runtime::Config;
use mergesort::{MERGESORT, sort};

/// Sorts random keys, with the step `par_sort`.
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
    let mut runner = Runner::new(MERGESORT, Config::default(), &options)?;
    let input = generate(n as usize);
    let mut keys = runner.zeroed(input.len())?;
    runner.measure(|runtime| {
        keys.copy_from(&input)?;
        runtime.run(sort(keys.view_mut()))
    })?;
    check_all(&keys.to_vec()?, &reference(input))?;
    runner.report(json!({ "sorted": true }))
}
