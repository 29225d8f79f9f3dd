//! Runs Unbalanced Tree Search from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::Parser;
use example_common::{Options, Result, Runner, check, json};
use gtap_runtime::Config;
use uts::{Tree, UTS, reference, search};

/// Counts the nodes of an unbalanced tree that grows from SHA-1 hashes.
#[derive(Parser)]
struct Arguments {
    /// Which tree
    #[arg(value_enum, ignore_case = true)]
    name: Tree,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { name: tree, options }: Arguments) -> Result<()> {
    let mut runner = Runner::new(UTS, Config::default(), &options)?;
    let counts = runner.measure(|runtime| runtime.run(search(tree)))?;
    match tree.published() {
        Some(published) => check([counts.nodes, counts.leaves, counts.depth], published)?,
        None => check(counts, reference(tree))?,
    }
    runner.report(json!({ "nodes": counts.nodes, "leaves": counts.leaves, "depth": counts.depth }))
}
