//! Three of the examples again, tuned for speed at the cost of plainness.

#![forbid(unsafe_code)]

pub mod cilksort;
pub mod keys;
pub mod mergesort;
pub mod pagerank;
