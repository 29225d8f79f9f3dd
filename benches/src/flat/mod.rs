//! Ordinary kernels, as baselines. Each trusts its launch for the sizes of its buffers.

mod bfs;
mod kdtree;
mod limits;
mod pagerank;
mod ptx;
