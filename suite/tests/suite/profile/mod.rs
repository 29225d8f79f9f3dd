//! What a profile records, and what the same calls do without the recorder.

#[cfg(not(feature = "profiling"))]
mod disabled;
#[cfg(feature = "profiling")]
mod recorded;
