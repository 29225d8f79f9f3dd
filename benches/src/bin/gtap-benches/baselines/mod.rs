//! What gtap is compared with. Each function gives a row, which is skipped where it cannot run.

pub mod cpu;
pub mod flat;
#[cfg(feature = "cuda")]
mod gpu;
pub mod nvcc;

pub const RAYON: &str = "rayon";
pub const FLAT: &str = "flat kernel";
pub const STEPPED: &str = "a kernel a step";

const NO_GPU: crate::bench::Skip = crate::bench::Skip("it needs a GPU");
