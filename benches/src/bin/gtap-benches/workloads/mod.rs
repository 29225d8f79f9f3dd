//! Every row of the suite. A workload's name holds its size, so a quick run is never set beside GTaP's figures.

mod bounded;
mod dual_trees;
mod fibonacci;
pub mod graphs;
pub mod kd_trees;
mod long_runs;
mod searches;
mod sorts;
mod steps;
mod stress;
mod trees;

use crate::bench::{Bench, Rig};

pub fn all(rig: &Rig) -> Vec<Bench> {
    let families = [
        fibonacci::rows,
        searches::queens,
        sorts::rows,
        steps::rows,
        kd_trees::rows,
        trees::rows,
        searches::unbalanced_trees,
        bounded::flow_shops,
        bounded::knapsack,
        dual_trees::rows,
        long_runs::rows,
        stress::rows,
        graphs::rows,
        fibonacci::on_the_cpu,
        fibonacci::scaling,
    ];
    families.into_iter().flat_map(|rows| rows(rig)).collect()
}
