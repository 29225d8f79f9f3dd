//! GTaP's figures. Nothing here is measured by this program.

pub const ORIGINS: &str = "\"GTaP published\" is the best figure in GTaP's repository, on a GH200. \"GTaP measured\" \
    is its June 2026 runtime on an H100 with its own launch settings, its pragmas lowered to plain CUDA and built by nvcc.";

pub const GTAP_MEMORY: &str = "GTaP's published default is 5 GiB, and it took 6 to 47 GB as tuned for these workloads";

/// A workload's milliseconds in GTaP, published and measured.
pub fn of(workload: &str) -> (&'static str, &'static str) {
    match workload {
        "fib-40" => ("57.1", "120.9"),
        "fib-30" => ("0.90", "1.16"),
        "fib-20" => ("0.27", "0.21"),
        "fib-2-to-host" => ("0.081 (events)", ""),
        "fib-40-cutoff-14-queues-3" => ("3.32", "3.38"),
        "nqueens-16" => ("99.9", "124.4; 18.9 with an iterative leaf"),
        "cilksort-1e8" | "cilksort-1e8-plain" => ("81.1", "90.7"),
        "cilksort-1e7" | "cilksort-1e7-plain" => ("10.2", "9.7"),
        "tree-20-thread" => ("4.74", "4.96"),
        "tree-20-block" => ("18.9", "16.0"),
        "dualtree-1e7-theta-0.3" | "dualtree-1e7-theta-0.3-group" => ("26.7", ""),
        "dualtree-1e7-theta-0.5" => ("7.51", ""),
        _ => ("", ""),
    }
}

pub struct ProfilingCost {
    pub workload: &'static str,
    pub gtap_measured: &'static str,
}

pub const PROFILING_COSTS: [ProfilingCost; 4] = [
    ProfilingCost { workload: "fib-40", gtap_measured: "" },
    ProfilingCost { workload: "fib-30", gtap_measured: "7%" },
    ProfilingCost { workload: "nqueens-16", gtap_measured: "" },
    ProfilingCost { workload: "nqueens-16-walk", gtap_measured: "" },
];
