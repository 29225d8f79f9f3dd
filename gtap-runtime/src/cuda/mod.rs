//! The GPU back end.

mod api;
mod context;
mod driver;
mod frees;
mod grid;
mod kernel;
mod library;
mod mapping;
mod memory;
mod module;
mod open;
mod run;
mod stack;
mod submission;
mod symbols;

pub use memory::ordinal_of;
pub use open::open;
pub use run::raw_graph;
