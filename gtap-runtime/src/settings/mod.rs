//! What the user asked for, and the sizes that follow from it.

mod config;
pub mod plan;

#[cfg(feature = "gpu")]
pub use config::Budget;
pub use config::{Backend, Config};
