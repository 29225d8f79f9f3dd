//! The recorder. Without the `profiling` feature, a stand-in with the same methods compiles to nothing.

#[cfg(feature = "profiling")]
mod buckets;
#[cfg(not(feature = "profiling"))]
mod disabled;
mod named;
#[cfg(feature = "profiling")]
mod recorder;

#[cfg(not(feature = "profiling"))]
pub use disabled::Recorder;
pub use named::{ProfileRange, profile_range};
#[cfg(feature = "profiling")]
pub use recorder::{LaneClock, Recorder};
