//! The recorder. Without the `profiling` feature, a stand-in with the same methods compiles to nothing.

#[cfg(feature = "profiling")]
mod buckets;
#[cfg(not(feature = "profiling"))]
mod disabled;
#[cfg(feature = "profiling")]
mod journal;
#[cfg(feature = "profiling")]
mod lanes;
mod named;
#[cfg(feature = "profiling")]
mod recorder;

#[cfg(not(feature = "profiling"))]
pub use disabled::{JOURNAL_WORDS, Recorder};
pub use named::{ProfileRange, profile_range};
#[cfg(feature = "profiling")]
pub use {lanes::LaneClock, recorder::Recorder};

#[cfg(feature = "profiling")]
pub const JOURNAL_WORDS: u32 = journal::Journal::WORDS;
