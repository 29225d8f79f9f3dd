//! Running one batch: starting or resuming its tasks, filing those that wait, and delivering results.
//!
//! Nothing here knows whether another worker is idle.

mod batch;
pub mod block;
mod deliver;
mod ending;
mod expand;
mod outcome;
mod segment;
mod slice;
#[cfg(feature = "profiling")]
pub mod span;
mod suspend;
mod walk;

pub use expand::{adopt_detached, expand};
pub use walk::Walker;

use crate::observe::Recorder;
use crate::policy::Timer;
use crate::run::{Context, Tally};
use crate::store::Tier;

/// The parts of a worker that a batch changes. Each step of a batch is handed only those that it needs.
pub struct Runner<P> {
    pub context: Context,
    pub tier: Tier<P>,
    pub timer: Timer,
    pub tally: Tally,
    pub recorder: Recorder,
}
