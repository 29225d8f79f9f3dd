//! The profile of a gtap run: its data model and its files.

#![forbid(unsafe_code)]

mod export;
mod format;
mod model;
mod stats;

pub use export::{ExportError, ExportOptions, Exported};
pub use model::{
    Backend, Bucket, ClockOffset, Device, FunctionTotals, HostPhase, Inconsistency, Interval,
    IntervalIter, Intervals, Mode, Outcome, Profile, RangeSpan, Run, Worker,
};
