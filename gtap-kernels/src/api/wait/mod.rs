//! The things that a task can await, and children that nobody awaits.

mod by_warp;
mod detach;
mod group;
mod items;
mod join;
mod loops;
mod pace;
mod results;
mod root;
mod rows;

pub use by_warp::for_every_lane;
pub use detach::detach;
pub use group::Group;
pub use items::{Item, Items};
pub use join::{join, join3, join4};
pub use loops::{Body, ForEach, Looped, Reduce, Reduction, for_each, map, reduce};
pub(super) use pace::is_over;
pub use results::Results;
#[cfg(not(target_os = "cuda"))]
pub use root::LoopOf;
pub use root::{RootLoop, WholeLoop};

use crate::task::sealed::Sealed;
use crate::task::{Function, Port, Tasks, Wait};

/// Children that start when this is awaited. The task resumes when all have finished.
#[must_use = "the children start only when this is awaited: add `.await`"]
pub struct Taskwait<W> {
    children: W,
    queue: u32,
}

impl<W> Taskwait<W> {
    #[inline(always)]
    fn new(children: W) -> Self {
        Self { children, queue: 0 }
    }

    /// Resumes the waiting task from its function's queue `index`, in place of queue 0.
    #[inline(always)]
    pub fn queue(self, index: u32) -> Self {
        Self { queue: index, ..self }
    }
}

impl<W> Sealed for Taskwait<W> {}

// SAFETY: it passes everything on.
unsafe impl<W: Wait> Wait for Taskwait<W> {
    type Output = W::Output;
    type Mode = W::Mode;
    type Landing = W::Landing;
    const WIDTH: u32 = W::WIDTH;
    const OWN_LANDING: bool = W::OWN_LANDING;

    #[inline(always)]
    fn resume_queue(&self) -> u32 {
        self.queue
    }

    #[inline(always)]
    unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, landing: *mut W::Landing) {
        // SAFETY: the landing is the children's own, at the same place in the future.
        unsafe { self.children.submit(port, landing) }
    }

    #[inline(always)]
    unsafe fn collect<T: Function>(landing: *mut W::Landing) -> W::Output {
        // SAFETY: this wait's children are the inner wait's, so they have finished too.
        unsafe { W::collect::<T>(landing) }
    }
}
