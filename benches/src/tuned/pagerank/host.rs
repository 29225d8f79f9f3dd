//! The host's side of the tuned PageRank: the graph's layout, and its buffers.

use std::cmp::Reverse;
use std::vec;
use std::vec::Vec;

use example_graph::Graph;
use gtap_runtime::{Buffer, Config, Result, Runtime};

use super::{Round, Totals, Web, pagerank};

/// Every iteration wakes and joins all workers, so they are few and large.
const THREADS: usize = 1024;
/// The most edges that a thread pulls along, unless its vertex has the whole block already.
const EDGES_A_THREAD: usize = 64;

/// The block size and the scratch that the tasks need.
pub fn config() -> Config {
    Config::default().block_size(THREADS as u32).block_scratch(THREADS * size_of::<f64>())
}

/// A graph laid out for blocks of one size.
///
/// The vertices are numbered anew by their edges in, hubs first. Neighbouring threads then have about
/// as much to do, and the hubs' shares, which tend to be the most read, fill few cache lines.
#[derive(Debug)]
pub struct Layout {
    /// Each vertex's new number.
    pub numbers: Vec<u32>,
    /// As [`Web::rounds`].
    pub rounds: Vec<Round>,
    /// As [`Web::sources`].
    pub sources: Vec<u32>,
    /// As [`Web::degrees`].
    pub degrees: Vec<u32>,
}

impl Layout {
    /// Lays out `graph` for blocks of `block_size` threads.
    pub fn new(graph: &Graph, block_size: u32) -> Self {
        let reversed = graph.transposed();
        let mut order = Vec::from_iter(0..graph.vertices());
        order.sort_by_key(|&vertex| Reverse(reversed.neighbours(vertex).len()));
        let mut numbers = vec![0; order.len()];
        (0..).zip(&order).for_each(|(number, &vertex)| numbers[vertex as usize] = number);
        let lists = Vec::from_iter(order.iter().map(|&vertex| {
            let mut list = Vec::from_iter(reversed.neighbours(vertex).iter().map(|&source| numbers[source as usize]));
            list.sort_unstable();
            list
        }));
        let (rounds, sources) = write_rows(&lists, block_size as usize);
        let degrees = order.iter().map(|&vertex| graph.neighbours(vertex).len() as u32).collect();
        Self { numbers, rounds, sources, degrees }
    }
}

/// Puts `ranks` back in the order of the graph's own numbers, given each vertex's new one.
pub fn in_graph_order(ranks: &[f64], numbers: &[u32]) -> Vec<f64> {
    numbers.iter().map(|&number| ranks[number as usize]).collect()
}

/// A graph on the device, with room to rank it.
#[derive(Debug)]
pub struct Ranker {
    numbers: Vec<u32>,
    rounds: Buffer<Round>,
    sources: Buffer<u32>,
    degrees: Buffer<u32>,
    totals: Buffer<Totals>,
    ranks: Buffer<f64>,
    shares: Buffer<f64>,
}

impl Ranker {
    /// Uploads `graph`, laid out for this runtime's blocks, with a task for each worker.
    pub fn new(runtime: &Runtime, graph: &Graph) -> Result<Self> {
        let geometry = runtime.geometry();
        let Layout { numbers, mut rounds, sources, degrees } = Layout::new(graph, geometry.block_size);
        let tasks = rounds.len().min(geometry.workers as usize);
        // The tasks get about as many edges each if the rounds are dealt by size, to and fro.
        rounds.sort_by_key(|round| Reverse(round.edges[1] - round.edges[0]));
        rounds.chunks_mut(tasks.max(1)).skip(1).step_by(2).for_each(<[_]>::reverse);
        Ok(Self {
            rounds: runtime.upload(&rounds)?,
            sources: runtime.upload(&sources)?,
            degrees: runtime.upload(&degrees)?,
            totals: runtime.zeroed(tasks)?,
            ranks: runtime.zeroed(numbers.len())?,
            shares: runtime.zeroed(2 * (numbers.len() + 1))?,
            numbers,
        })
    }

    /// Ranks the vertices in one run, and gives the number of iterations.
    pub fn run(&mut self, runtime: &mut Runtime) -> Result<u32> {
        let web = runtime.share(Web {
            rounds: self.rounds.view(),
            sources: self.sources.view(),
            degrees: self.degrees.view(),
            totals: self.totals.cells(),
            ranks: self.ranks.cells(),
            shares: self.shares.cells(),
        })?;
        runtime.run(pagerank(web.shared()))
    }

    /// Each vertex's rank in the last run.
    pub fn ranks(&self) -> Result<Vec<f64>> {
        Ok(in_graph_order(&self.ranks.to_vec()?, &self.numbers))
    }
}

/// Cuts the vertices into rounds, and writes their `lists` of sources, which are longest first, in rows.
fn write_rows(lists: &[Vec<u32>], block_size: usize) -> (Vec<Round>, Vec<u32>) {
    let (mut rounds, mut sources, mut first, gap) = (Vec::new(), Vec::new(), 0, lists.len() as u32);
    while let Some(longest) = lists.get(first).map(Vec::len) {
        let log_threads = longest.div_ceil(EDGES_A_THREAD).next_power_of_two().min(block_size).ilog2();
        let (threads, start) = (1 << log_threads, sources.len());
        let end = lists.len().min(first + block_size / threads);
        for row in 0..longest.div_ceil(threads) {
            let source = |thread: usize| lists[first..end].get(thread / threads)?.get(row * threads + thread % threads);
            sources.extend((0..block_size).map(|thread| source(thread).copied().unwrap_or(gap)));
        }
        let [vertices, edges] = [[first, end], [start, sources.len()]].map(|ends| ends.map(|end| end as u32));
        rounds.push(Round { vertices, edges, log_threads });
        first = end;
    }
    (rounds, sources)
}
