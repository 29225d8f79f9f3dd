//! Parallel algorithms and loops that a task awaits: the `par_` steps.
//!
//! Each is an [`Algorithm`]. The awaiting lane does a short one by itself. A longer one is a series of rounds, and a
//! round is a range of tiles, each of which a warp runs as a [`Helper`](crate::task::Helper) task. So the scheduler
//! spreads a round over as many workers as are idle.

mod array;
mod captures;
mod histogram;
mod items;
mod loops;
mod order;
mod partition;
mod reduce;
mod scan;
mod select;
mod sort;
mod sources;
mod step;
mod tiling;

use core::marker::PhantomData;

pub use captures::{Captures, captured};
pub use items::Parallel;
pub use sources::Chunks;
pub use step::{Site, Started};

use self::array::Spare;
use crate::run::Ended;

/// A parallel step, which a thread task awaits in the expression that makes it.
///
/// `C` stands for its closures. Write them in place, or name a function: `#[task]` copies what a closure uses, which
/// must be `Copy` and [`Data`](crate::Data). A step takes up to 2³¹ − 1 items, and panics on more.
#[must_use = "the step runs only when it is awaited: add `.await`"]
pub struct Par<A, C = ()>(A, PhantomData<fn(C) -> C>);

impl<A, C> Par<A, C> {
    #[inline(always)]
    fn new(algorithm: A) -> Self {
        Self(algorithm, PhantomData)
    }
}

/// What follows a round.
pub enum Next<Round, Output> {
    /// Another.
    Round(Round),
    /// The end of the step.
    Done(Output),
}

/// The state of a step. Helpers get copies of its bytes, and never drop them.
pub trait Algorithm: Send + Sized {
    type Output;
    /// Whether its tiles use the warp's scratch.
    const STAGES: bool = true;

    /// Whether it is for [`on_lane`](Self::on_lane), and not for rounds.
    fn is_short(&self) -> bool;
    fn on_lane(self) -> Self::Output;

    /// The memory that its rounds need.
    #[inline(always)]
    fn spare_bytes(&self) -> u64 {
        0
    }

    /// Moves on to the first round or the next, and gives its tiles, of which there is at least one.
    ///
    /// # Safety
    /// Every tile of the last round has run, and the memory is this step's.
    unsafe fn next(&mut self, spare: Spare) -> Next<u32, Self::Output>;

    /// Runs a tile, unless it finds that the run is over.
    ///
    /// # Safety
    /// The whole of a helper's warp calls it, once for each tile of the round.
    unsafe fn run(&self, tile: u32, spare: Spare) -> Result<(), Ended>;
}
