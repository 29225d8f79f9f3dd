//! Runs the tree from the command line.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Mode, Options, Result, Runner, check_all, json};
use gtap_runtime::Config;
use tree::{THREADS, TREE, TREE_BY_BLOCKS, Tree, host, visit, visit_by_blocks};

/// Visits a full binary tree whose nodes gather from memory and do arithmetic.
#[derive(Parser)]
struct Arguments {
    /// The depth of the leaves; the root's is 0
    #[arg(value_parser = value_parser!(u32).range(..=30))]
    depth: u32,
    /// What runs a task
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// Skips the sequential run, which takes minutes from a depth of about 25
    #[arg(long)]
    no_check: bool,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { depth, mode, no_check, options }: Arguments) -> Result<()> {
    let mut runner = match mode {
        Mode::Thread => Runner::new(TREE, Config::default(), &options)?,
        Mode::Block => Runner::new(TREE_BY_BLOCKS, Config::default().block_size(THREADS), &options)?,
    };
    let numbers = host::input();
    let (input, mut out) = (runner.upload(&numbers)?, runner.zeroed(host::nodes(depth))?);
    let tree = runner.share(Tree { input: input.view(), out: out.cells() })?;
    runner.measure(|runtime| match mode {
        Mode::Thread => runtime.run(visit(0, tree.shared())),
        Mode::Block => runtime.run(visit_by_blocks(0, tree.shared())),
    })?;
    drop(tree);
    let out = out.to_vec()?;
    if !no_check {
        check_all(&out, &host::reference(depth, &numbers))?;
    }
    runner.report(json!({ "checksum": host::checksum(&out) }))
}
