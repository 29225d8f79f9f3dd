//! Searches a graph from the command line.

#![forbid(unsafe_code)]

use std::path::PathBuf;
use std::process::ExitCode;

use bfs::host::{Searcher, sequential};
use bfs::{BFS, Summary};
use clap::Parser;
use example_common::{Options, Result, Runner, check, check_all, ensure, json};
use example_graph::Graph;
use gtap_runtime::Config;

/// Counts the hops from one vertex to every other, along edges from row to column.
#[derive(Parser)]
struct Arguments {
    /// A Matrix Market file, an edge list, rmat:SCALE or grid:SIDE
    file: PathBuf,
    /// The vertex to start from, numbered from 0
    #[arg(long, value_name = "V", default_value_t = 0)]
    source: u32,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { file, source, options }: Arguments) -> Result<()> {
    let graph = Graph::load(file)?;
    let vertices = graph.vertices();
    ensure!(source < vertices, "there is no vertex {source}: give a --source under {vertices}, numbering from 0");
    let mut runner = Runner::new(BFS, Config::default(), &options)?;
    let mut searcher = Searcher::new(&runner, &graph)?;
    let summary = runner.measure(|runtime| searcher.run(runtime, source))?;

    let depths = sequential(&graph, source);
    check_all(&searcher.depths()?, &depths)?;
    check(summary, Summary::of(&depths))?;
    runner.report(json!({ "reached": summary.reached, "depth": summary.depth, "depth_sum": summary.depth_sum }))
}
