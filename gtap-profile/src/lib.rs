//! The profile of a gtap run: its data model and files, and the analyses and pictures of the
//! `gtap-profile` command. Nothing here needs a GPU.
//!
//! A [`Profile`] is a list of [`Run`]s, a run a list of [`Worker`]s, and a worker's time a list of
//! [`Interval`]s. The runtime fills one in and calls [`Profile::export`]; `Profile::read` brings it
//! back, and an `Analysis` says where a run's time went.
//!
//! ```
//! # #[cfg(feature = "analysis")] {
//! use gtap_profile::{Analysis, Cause, Interval, Mode, Profile, Run, Worker};
//!
//! // Four blocks work for 1 ms, and then one goes on alone.
//! let mut run = Run::new(Mode::Block, 4, 128);
//! run.workers = vec![Worker::default(); 4];
//! for worker in &mut run.workers {
//!     worker.intervals.push(Interval::new(0, 1_000_000, 1));
//! }
//! run.workers[0].intervals.push(Interval::new(1_001_000, 5_000_000, 1));
//!
//! let profile = Profile::new(vec![run]);
//! let report = Analysis::new(&profile).unwrap().report();
//! assert_eq!(report.causes().next().unwrap().0, Cause::Tail);
//! # }
//! ```
//!
//! # Features
//!
//! All are on by default. With none, the crate is the data model and the exporter.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `analysis` | `Profile::read`, `Analysis` and `Comparison` |
//! | `plot` | `Analysis::plot` |
//! | `perfetto` | `Profile::write_perfetto` |
//! | `cli` | The command |
//! | `mcp` | The command's `mcp` server |

#![forbid(unsafe_code)]

#[cfg(feature = "analysis")]
mod analysis;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod export;
mod format;
#[cfg(feature = "analysis")]
mod html;
mod model;
#[cfg(feature = "perfetto")]
mod perfetto;
#[cfg(feature = "plot")]
mod plot;
#[cfg(feature = "analysis")]
mod read;
mod stats;

#[cfg(feature = "analysis")]
pub use analysis::{Analysis, Cause, Comparison, Quality, Report, Summary, Timeline, View};
pub use export::{ExportError, ExportOptions, Exported};
pub use model::{
    Backend, Bucket, ClockOffset, Device, FunctionTotals, HostPhase, Inconsistency, Interval, IntervalIter, Intervals,
    Mode, Outcome, Profile, RangeSpan, Run, Worker,
};
#[cfg(feature = "plot")]
pub use plot::{ColorBy, ImageFormat, PlotOptions};
#[cfg(feature = "analysis")]
pub use read::ReadError;
