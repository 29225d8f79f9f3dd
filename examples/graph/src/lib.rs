//! Graph input for the examples.
//!
//! ```
//! let graph = example_graph::Graph::load("grid:3")?;
//! assert_eq!(graph.vertices(), 9);
//! assert_eq!(graph.neighbours(4), [1, 3, 5, 7]);
//! # Ok::<(), example_graph::Error>(())
//! ```
//!
//! | Input | Graph |
//! | --- | --- |
//! | A Matrix Market file | Coordinate form; real, integer or pattern; general, symmetric or skew-symmetric. Entry (i, j) is an edge from vertex i − 1 to j − 1. A rectangular matrix is padded to a square |
//! | An edge list | A directed edge a line, `from to [weight]`, with vertices numbered from 0. A header may name the columns, in any order |
//! | `rmat:SCALE` | 2^SCALE vertices and 16 directed edges each, drawn with Graph500's probabilities from a fixed seed. Vertices are not shuffled, so 0 is the hub |
//! | `grid:SIDE` | SIDE × SIDE vertices, with an edge to each of up to four neighbours |
//!
//! An edge with no weight weighs 1, and repeated edges become one with the sum of their weights.
//! Files are UTF-8, or UTF-16 with a byte-order mark. Fields are separated by white space, commas,
//! semicolons or bars, and `#` or `%` starts a comment.

#![forbid(unsafe_code)]

mod edge_list;
mod error;
mod generate;
mod graph;
mod matrix_market;
mod number;
mod text;

use std::fs;
use std::path::Path;

pub use error::Error;
use error::Problem;
pub use graph::Graph;

/// Keeps one mistyped number from claiming all memory.
const MAX_VERTICES: u32 = 1 << 28;

impl Graph {
    /// Reads the file at `source`, or generates `rmat:SCALE` or `grid:SIDE`.
    pub fn load(source: impl AsRef<Path>) -> Result<Self, Error> {
        let source = source.as_ref();
        let graph = match source.to_str().and_then(|text| text.split_once(':')) {
            Some(("rmat", scale)) => generate::rmat(scale),
            Some(("grid", side)) => generate::grid(side),
            _ => read(source),
        };
        graph.map_err(|problem| Error::new(source, problem))
    }
}

fn read(path: &Path) -> Result<Graph, Problem> {
    let bytes = fs::read(path)
        .map_err(|error| format!("{error}; give a Matrix Market file, an edge list, rmat:SCALE or grid:SIDE"))?;
    let text = text::decode(bytes)?;
    // Without its banner, a matrix would pass for an edge list and its size line for an edge.
    let named_matrix = path.extension().is_some_and(|ext| ext.eq_ignore_ascii_case("mtx"));
    if named_matrix || matrix_market::banner(&text).is_some() {
        matrix_market::parse(&text)
    } else {
        edge_list::parse(&text)
    }
}
