//! Breadth-first search and PageRank, each inside one launch.

use anyhow::ensure;
use bfs::BFS;
use bfs::host::Searcher;
use example_common::check_all;
use example_graph::Graph;
use gtap_benches::tuned::pagerank::{BENCH_PAGERANK, host as tuned};
use pagerank::PAGERANK;
use pagerank::host::{Ranker, agree};

use crate::baselines::flat;
use crate::bench::{Bench, Input, Rig, input};
use crate::timing::launches;

/// The hub of an R-MAT graph, and a corner of a grid.
pub const SOURCE: u32 = 0;

/// A graph, and the sequential answer for each of its vertices.
pub struct Solved<T> {
    pub graph: Graph,
    pub expected: Vec<T>,
}

fn solved<T: 'static>(source: &'static str, solve: fn(&Graph) -> Vec<T>) -> Input<Solved<T>> {
    input(move || {
        let graph = Graph::load(source).expect("the suite names graphs that can be generated");
        Solved { expected: solve(&graph), graph }
    })
}

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let [skewed, grid, web] = rig.size(["rmat:22", "grid:2048", "rmat:20"], ["rmat:8", "grid:12", "rmat:6"]);
    [search(rig, skewed), search(rig, grid)].into_iter().flatten().chain(rank(rig, web)).collect()
}

fn search(rig: &Rig, source: &'static str) -> [Bench; 2] {
    let name = format!("bfs-{}", source.replace(':', "-"));
    let data = solved(source, |graph| bfs::host::sequential(graph, SOURCE));
    let own = data.clone();
    let ours = Bench::gtap(&name, (BFS, rig.settings.config()), move |runtime| {
        let mut searcher = Searcher::new(runtime, &own.graph)?;
        let measured = launches(runtime, |runtime| Ok(searcher.run(runtime, SOURCE).map(drop)?))?;
        check_all(&searcher.depths()?, &own.expected).map(|()| measured)
    });
    [ours, flat::bfs(&name, data.clone())].map(|bench| bench.needs(&data))
}

fn rank(rig: &Rig, source: &'static str) -> [Bench; 3] {
    let name = format!("pagerank-{}", source.replace(':', "-"));
    let data = solved(source, |graph| pagerank::host::sequential(graph).0);
    let own = data.clone();
    let tuned = Bench::gtap(&name, (BENCH_PAGERANK, rig.settings.apply(tuned::config())), move |runtime| {
        let mut ranker = tuned::Ranker::new(runtime, &own.graph)?;
        let measured = launches(runtime, |runtime| Ok(ranker.run(runtime).map(drop)?))?;
        check_ranks(&ranker.ranks()?, &own.expected).map(|()| measured)
    });
    let own = data.clone();
    let plain = Bench::gtap(&format!("{name}-plain"), (PAGERANK, rig.settings.config()), move |runtime| {
        let mut ranker = Ranker::new(runtime, &own.graph)?;
        let measured = launches(runtime, |runtime| Ok(ranker.run(runtime).map(drop)?))?;
        check_ranks(&ranker.ranks()?, &own.expected).map(|()| measured)
    });
    [tuned, plain, flat::pagerank(&name, data.clone())].map(|bench| bench.needs(&data))
}

pub fn check_ranks(ranks: &[f64], expected: &[f64]) -> anyhow::Result<()> {
    ensure!(agree(ranks, expected), "wrong answer: the ranks differ from the sequential ones");
    Ok(())
}
