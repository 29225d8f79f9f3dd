//! GTaP's figures and our targets. Nothing here is measured by this program.

use crate::baselines::{FLAT, RAYON, STEPPED};

pub const ORIGINS: &str = "\"GTaP published\" is the best figure in GTaP's repository, on a GH200. \"GTaP measured\" \
    is its June 2026 runtime on an H100 with its own launch settings, its pragmas lowered to plain CUDA and built by nvcc.";

pub const MEMORY_TARGET: u64 = 256 << 20;
pub const GTAP_MEMORY: &str = "GTaP's published default is 5 GiB, and it took 6 to 47 GB as tuned for these workloads";
/// How far the time a task may move from the first of these workloads to the second.
pub const STEADY_SIZES: ([&str; 2], f64) = (["size-fib-40", "size-fib-45"], 10.0);

#[derive(Clone, Copy)]
pub enum Target {
    None,
    Milliseconds(f64),
    /// A multiple of a baseline's time.
    Times(f64, &'static str),
}

/// A workload's milliseconds in GTaP, published and measured, and our target.
pub fn of(workload: &str) -> (&'static str, &'static str, Target) {
    use Target::{Milliseconds, Times};
    match workload {
        "fib-40" => ("57.1", "120.9", Milliseconds(5.7)),
        "fib-30" => ("0.90", "1.16", Milliseconds(0.25)),
        "fib-20" => ("0.27", "0.21", Milliseconds(0.10)),
        "fib-2-to-host" => ("0.081 (events)", "", Milliseconds(0.035)),
        "fib-40-cutoff-14-queues-3" => ("3.32", "3.38", Milliseconds(2.5)),
        "nqueens-16" => ("99.9", "124.4; 18.9 with an iterative leaf", Milliseconds(12.0)),
        "cilksort-1e8" => ("81.1", "90.7", Milliseconds(40.0)),
        "cilksort-1e7" => ("10.2", "9.7", Milliseconds(5.0)),
        "mergesort-1e8" => ("", "", Milliseconds(12.0)),
        "tree-20-thread" => ("4.74", "4.96", Milliseconds(4.7)),
        "tree-20-block" => ("18.9", "16.0", Milliseconds(8.0)),
        "uts-T1XL" => ("", "", Times(1.5, FLAT)),
        "uts-T3L" => ("", "", Milliseconds(100.0)),
        "spin-32768-leaves-1ms" => ("", "", Milliseconds(1.5)),
        "loop-1048576-items" => ("", "", Milliseconds(0.02)),
        "bfs-rmat-22" | "bfs-grid-2048" | "pagerank-rmat-20" => ("", "", Times(1.0, STEPPED)),
        "cpu-fib-35" => ("", "", Times(3.0, RAYON)),
        _ => ("", "", Target::None),
    }
}

pub struct ProfilingCost {
    pub workload: &'static str,
    pub gtap_measured: &'static str,
    pub target_percent: Option<f64>,
}

pub const PROFILING_COSTS: [ProfilingCost; 3] = [
    ProfilingCost { workload: "fib-40", gtap_measured: "", target_percent: Some(15.0) },
    ProfilingCost { workload: "fib-30", gtap_measured: "7%", target_percent: None },
    ProfilingCost { workload: "nqueens-16", gtap_measured: "", target_percent: Some(2.0) },
];
