//! Counts a graph's cliques from the command line.

#![forbid(unsafe_code)]

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use example_common::{Options, Result, Runner, check};
use example_graph::Graph;
use gtap_runtime::Config;
use kclique::KCLIQUE;
use kclique::host::{Counter, sequential, sequential_any};

/// Counts the sets of K vertices that are all joined. Directions and loops are ignored.
#[derive(Parser)]
#[command(after_long_help = example_graph::FORMATS)]
struct Arguments {
    /// A Matrix Market, METIS or DIMACS file, an edge list, rmat:SCALE or grid:SIDE
    file: PathBuf,
    /// The vertices in a clique
    #[arg(short, value_parser = value_parser!(u32).range(1..))]
    k: u32,
    /// Says only whether there is such a set, and stops at the first
    #[arg(long)]
    any: bool,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { file, k, any, options }: Arguments) -> Result<()> {
    let graph = Graph::load(file)?.undirected_without_loops();
    let mut runner = Runner::new(KCLIQUE, Config::default(), &options)?;
    let counter = Counter::new(&runner, &graph)?;
    if any {
        let found = runner.measure(|runtime| counter.any(runtime, k))?;
        check(found, sequential_any(&graph, k))?;
        return runner.report(found);
    }
    let count = runner.measure(|runtime| counter.run(runtime, k))?;
    check(count, sequential(&graph, k))?;
    runner.report(count)
}
