//! Runs the Fibonacci tasks from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Mode, Options, Result, Runner, check, ensure};
use fib::{FIB, FIB_BY_BLOCKS, FIB_WITH_CUTOFF, fib, fib_by_blocks, fib_with_cutoff};
use gtap_runtime::Config;

/// Computes a Fibonacci number with two children and a wait for every call.
#[derive(Parser)]
struct Arguments {
    /// Which number; 93 is the last that fits in 64 bits
    #[arg(value_parser = value_parser!(u8).range(..=93))]
    n: u8,
    /// Calls under C recurse inside one task
    #[arg(long, value_name = "C", default_value_t = 0)]
    cutoff: u8,
    /// Queues that keep serial tasks apart from spawning ones, up to 3
    #[arg(long, value_name = "Q", default_value_t = 1, value_parser = value_parser!(u8).range(1..=3))]
    queues: u8,
    /// What runs a task
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { n, cutoff, queues, mode, options }: Arguments) -> Result<()> {
    ensure!(mode == Mode::Thread || queues == 1, "only thread mode has queues: drop --queues or --mode block");
    let plain = cutoff == 0 && queues == 1;
    let program = match mode {
        Mode::Thread if plain => FIB,
        Mode::Thread => FIB_WITH_CUTOFF,
        Mode::Block => FIB_BY_BLOCKS,
    };
    let mut runner = Runner::new(program, Config::default(), &options)?;
    let answer = runner.measure(|runtime| match mode {
        Mode::Thread if plain => runtime.run(fib(n.into())),
        Mode::Thread => runtime.run(fib_with_cutoff(n, cutoff, queues)),
        Mode::Block => runtime.run(fib_by_blocks(n.into(), cutoff.into())),
    })?;
    check(answer, fib::reference(n.into()))?;
    runner.report(answer)
}
