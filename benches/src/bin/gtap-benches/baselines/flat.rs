//! The rows of the kernels that use no scheduler. Only a build with `cuda` can launch them.

#![cfg_attr(not(feature = "cuda"), expect(unused_variables))]

use nqueens::Board;

use super::{FLAT, STEPPED};
use crate::bench::{Bench, Input};
use crate::workloads::graphs::Solved;
use crate::workloads::kd_trees::Built;

/// A row that calls a method of [`Gpu`](super::gpu::Gpu).
macro_rules! row {
    ($workload:expr, $system:expr, $($call:tt)*) => {{
        #[cfg(feature = "cuda")]
        return super::gpu::row($workload, $system, move |gpu| gpu.$($call)*);
        #[cfg(not(feature = "cuda"))]
        Bench::baseline($workload, $system, |_| Err(super::NO_GPU.into()))
    }};
}

/// The serial searches below `rows`, from a list of boards that the host makes beforehand.
pub fn queens(workload: &str, board: Board, rows: u32, expected: u64) -> Bench {
    row!(workload, FLAT, queens(&super::cpu::boards_after(board, rows), expected))
}

pub fn hashes(workload: &str, count: u32) -> Bench {
    row!(workload, FLAT, hashes(count))
}

pub fn nearest(workload: &str, tree: Input<Built>) -> Bench {
    row!(workload, FLAT, nearest(&tree))
}

pub fn bfs(workload: &str, data: Input<Solved<u32>>) -> Bench {
    row!(workload, STEPPED, bfs(&data))
}

pub fn pagerank(workload: &str, data: Input<Solved<f64>>) -> Bench {
    row!(workload, STEPPED, pagerank(&data))
}
