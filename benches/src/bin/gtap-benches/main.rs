//! The benchmark suite.

mod arguments;
mod baselines;
mod bench;
mod profiled;
mod report;
mod results;
mod suite;
mod timing;
mod workloads;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::arguments::{Arguments, Command};
use crate::results::{Outcome, Results};

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { command, run }: Arguments) -> Result<()> {
    match command {
        None if let Some(name) = &run.only_load => suite::only_load(&run, name),
        None if run.list => print(&suite::list(&run)?),
        None => {
            let results = suite::run(&run)?;
            print(&report::markdown(&results))?;
            let failed = results.rows.iter().filter(|row| matches!(row.outcome, Outcome::Failed(_))).count();
            ensure!(failed == 0, "{failed} of the {} rows failed; the list above says why", results.rows.len());
            Ok(())
        }
        Some(Command::Table { results, profiled }) => {
            let mut results = Results::read(&results)?;
            if let Some(path) = profiled {
                let profiled = Results::read(&path)?;
                ensure!(profiled.profiling, "{} is not from a build with the `profiling` feature", path.display());
                results.add_profiled(profiled);
            }
            print(&report::markdown(&results))
        }
        Some(Command::Plot { results, output }) => report::plot(&Results::read(&results)?, &output),
    }
}

fn print(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).context("cannot write the report")
}
