//! The workspace's own commands. `cargo xtask help` lists them.

mod beside;
mod bundle;
mod cargo;
mod demo;
mod gpu;
mod install;
mod libtest;
mod lint;
mod mpi;
mod newest;
mod outside;
mod process;
mod ptx;
mod releases;
mod steps;
mod test;
mod tools;
mod tutorial;
mod viewers;
mod wheel;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use steps::Selection;
use workspace::Workspace;

const FETCHING: &str = "\
Whatever is missing of rust-src, ptxas, nvdisasm and a libcuda to link against
is fetched into .tools/, with micromamba, mamba or conda; rustup can add rust-src.
The step `newest` fetches conda-forge's newest Rust in the same way.";

/// The workspace's own commands
#[derive(Parser)]
#[command(bin_name = "cargo xtask", after_help = FETCHING, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Profile Fibonacci on the GPU, or else the CPU, and plot its timeline
    Demo,
    /// Run every test that this machine can, or only some steps
    #[command(mut_args = steps::choice_of(test::STEPS))]
    Test(Selection),
    /// Check formatting, and run clippy, ruff and mypy
    #[command(mut_args = steps::choice_of(lint::STEPS))]
    Lint(Selection),
    /// Put stripped binaries and a run script in bundle/, for a GPU node
    #[command(after_help = "GTAP_GENERATED_SEEDS chooses its random programs (default 0..160).")]
    Bundle(bundle::Options),
    /// Print what `--features cuda` needs: eval "$(cargo xtask env)"
    Env,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Some(Command::Demo) => demo::run(&Workspace::load()?),
        Some(Command::Test(selection)) => steps::run(test::STEPS, &selection, test::BESIDE),
        Some(Command::Lint(selection)) => steps::run(lint::STEPS, &selection, &[]),
        Some(Command::Bundle(options)) => bundle::run(&options),
        Some(Command::Env) => tools::print_exports(),
        None => Ok(Arguments::command().print_help()?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(line: &str) -> Option<String> {
        Arguments::try_parse_from(line.split(' ')).err().map(|error| error.to_string())
    }

    #[test]
    fn each_command_takes_its_own_steps_and_names_them_for_a_mistyped_one() {
        assert_eq!(refusal("xtask test host --require ptx gpu --require=driver"), None);
        assert_eq!(refusal("xtask lint format --require features"), None);
        for (line, choice) in [("xtask test --require gpus", "viewers"), ("xtask lint gpus", "format")] {
            let error = refusal(line).unwrap();
            assert!(error.contains("'gpus'") && error.contains(choice), "{error}");
        }
    }
}
