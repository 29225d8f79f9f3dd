//! What a task can await.

use super::function::{Function, Mode};
use super::port::Port;
use super::program::Tasks;
use super::sealed::Sealed;

/// What a task can `.await`: a task call, or a [`Taskwait`](crate::Taskwait).
///
/// It is not [`Future`], so nothing but the scheduler can poll one.
///
/// # Safety
/// It is sealed.
#[diagnostic::on_unimplemented(
    message = "a task cannot await `{Self}`",
    note = "await a call of a `#[task]` function, `join(..)`, `group.taskwait()`, `for_each(..)`, `map(..)` or `reduce(..)`; make an `async fn` a `#[task]`, or a plain function",
    note = "await a `par_` step in the expression that makes it, as in `keys.par_sort().await`"
)]
pub unsafe trait Wait: Sized + Sealed {
    /// What awaiting it gives.
    type Output;
    /// The mode of its children.
    type Mode: Mode;

    /// What the frame keeps while it waits: a whole number of words.
    #[doc(hidden)]
    type Landing: Send;
    /// The number of children, or zero if they are a range.
    #[doc(hidden)]
    const WIDTH: u32;
    /// Whether each thread of a block or a warp has children of its own.
    #[doc(hidden)]
    const OWN_LANDING: bool = false;

    #[doc(hidden)]
    #[inline(always)]
    fn resume_queue(&self) -> u32 {
        0
    }

    /// # Safety
    /// Only [`Port::submit`] calls it, with a `landing` that is part of the running future.
    #[doc(hidden)]
    #[track_caller]
    unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, landing: *mut Self::Landing);

    /// # Safety
    /// The children have finished, and their parent, a task of `T`, calls it once.
    #[doc(hidden)]
    unsafe fn collect<T: Function>(landing: *mut Self::Landing) -> Self::Output;
}
