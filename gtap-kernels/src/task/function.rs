//! The traits that `#[task]` implements, and the value that calling a task function gives.

use core::future::Future;

use super::data::Data;
use super::helper::Tile;
use super::program::Tasks;
use super::sealed::Sealed;
use super::value::words_of;
use super::walk::WalkVisitor;
use crate::run::Ended;

/// Tasks that a warp runs: up to 32 at once, each on a lane, or one on all its lanes.
#[derive(Clone, Copy, Debug)]
pub enum ThreadMode {}

/// Tasks that each run on every thread of a block.
#[derive(Clone, Copy, Debug)]
pub enum BlockMode {}

/// [`ThreadMode`] or [`BlockMode`]. It is sealed, and a later release may add modes.
pub trait Mode: Sealed + 'static {
    #[doc(hidden)]
    const IS_BLOCK: bool;
}

impl Sealed for ThreadMode {}
impl Sealed for BlockMode {}

impl Mode for ThreadMode {
    const IS_BLOCK: bool = false;
}

impl Mode for BlockMode {
    const IS_BLOCK: bool = true;
}

#[diagnostic::on_unimplemented(
    message = "a task in `{M}` cannot spawn, or share a program with, a task in `{Self}`",
    note = "give both tasks the same mode: `#[task]` or `#[task(warp)]` for thread mode, `#[task(block)]` for block mode"
)]
pub trait SameMode<M> {}
impl<M: Mode> SameMode<M> for M {}

/// How a task function waits, as far as its source shows. It sizes the scheduler's lists.
#[derive(Clone, Copy, Debug)]
pub struct Waits {
    /// Whether it waits at all.
    pub any: bool,
    /// False if the only wait is the one that a reduction adds: one task can then run several items.
    pub in_body: bool,
    /// The most children of one `join`.
    pub width: u32,
    /// Whether it may wait for a group or a loop.
    pub ranges: bool,
    /// Whether every wait is a `join` of `width` children.
    pub alike: bool,
    /// Whether anything but its waits may take long, so that lanes are worth timing.
    pub slow: bool,
    /// False only if every `.await` in it is certain to go through the port.
    pub hidden: bool,
    /// Its source file.
    pub file: &'static str,
    /// The line of each wait, in the order of their sites.
    pub lines: &'static [u32],
}

impl Waits {
    /// Those of a walk.
    pub const NONE: Self = Self {
        any: false,
        in_body: false,
        width: 0,
        ranges: false,
        alike: false,
        slow: false,
        hidden: false,
        file: "",
        lines: &[],
    };

    /// The function's legs: its return, and each wait.
    pub const fn legs(self) -> u32 {
        1 + self.lines.len() as u32
    }
}

/// A `#[task]` function, with the arguments of one call. Use it as a bound; never implement it.
///
/// # Safety
/// Only `#[task]` may implement it.
pub unsafe trait Function: Send + Sized {
    /// What the function returns.
    type Output: Data;
    /// [`ThreadMode`] or [`BlockMode`].
    type Mode: Mode;

    /// This type with its lifetimes erased, which identifies the function.
    #[doc(hidden)]
    type Name: 'static;
    /// A program's list with this function in front, and its helper if it has one.
    #[doc(hidden)]
    type Listed<Rest>;
    /// What an unstarted task holds.
    #[doc(hidden)]
    type Input;
    #[doc(hidden)]
    const PATH: &'static str;
    /// The compile error for a program that spawns this function without listing it.
    #[doc(hidden)]
    const UNLISTED: &'static str;
    #[doc(hidden)]
    const QUEUES: u32;
    #[doc(hidden)]
    const WAITS: Waits;
    /// Whether it is the body of a loop, whose input stays in the loop's block until the task starts.
    #[doc(hidden)]
    const LOOPED: bool = false;
    /// Whether its arguments are known to hold no view.
    #[doc(hidden)]
    const TAKES_PLAIN: bool = false;
    /// The words of a worker's memory that it needs if it is a walk, and else zero.
    #[doc(hidden)]
    const WALK_WORDS: u32 = 0;
    /// Whether it takes a whole warp, in thread mode.
    #[doc(hidden)]
    const BY_WARP: bool = false;
    /// Whether it is a [`Helper`](super::Helper).
    #[doc(hidden)]
    const HELPS: bool = false;
    /// Whether any of its steps works in the warp's scratch.
    #[doc(hidden)]
    const STAGES: bool = false;
    /// False if its source shows no way to have several children at once, other than tiles. It is only a hint.
    #[doc(hidden)]
    const FANS_OUT: bool = true;
    /// Whether it is a `#[walk(resumable)]`.
    #[doc(hidden)]
    const RESUMABLE: bool = false;
    /// Whether it is the library's task that awaits a loop for the host.
    #[doc(hidden)]
    const IS_ROOT_LOOP: bool = false;

    /// Calls `visitor`, if it is a walk.
    #[doc(hidden)]
    #[inline(always)]
    fn as_walk(_visitor: impl WalkVisitor) {}

    /// Runs one tile, if it is a helper.
    ///
    /// # Safety
    /// The whole warp calls it, with the same input, which is that of a task of this function.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn help<P: Tasks>(_input: Tile) -> Result<(), Ended> {
        Ok(())
    }

    /// The body. It holds nothing until its first poll, when it takes its input from the port.
    #[doc(hidden)]
    fn start<P: Tasks>() -> impl Future<Output = Self::Output> + Send;

    /// Decodes the host's arguments, if the function can be a root.
    ///
    /// # Safety
    /// As for [`Data::decode`].
    #[doc(hidden)]
    unsafe fn root_input(_words: &[u32]) -> Option<Self::Input> {
        None
    }
}

/// A [`Function`] that can be spawned: any but the body of a loop.
///
/// # Safety
/// Only `#[task]` may implement it.
#[diagnostic::on_unimplemented(
    message = "this is not a task that can be spawned",
    note = "call a `#[task]` function here; a `#[task(each)]` function goes to `for_each`, `map` or `reduce`"
)]
pub unsafe trait Task: Function<Input = Self> + Data {
    /// The types of the parameters, as nested pairs.
    #[doc(hidden)]
    type Parameters;
}

/// A call of a task function that has not run yet.
///
/// It runs when it is awaited, passed to [`join`](crate::join), [`Group::spawn`](crate::Group::spawn)
/// or [`detach`](crate::detach), or given to the runtime as the root.
#[must_use = "a task does nothing until it is awaited, joined, spawned or detached"]
pub struct Call<T> {
    pub(crate) task: T,
    pub(crate) queue: u32,
}

impl<T> Call<T> {
    /// Starts the task from queue `index` of its function, in place of queue 0.
    ///
    /// A batch holds tasks of one queue, so tasks that will take the same branch should share one.
    /// The function declares how many it has, with `#[task(queues = 3)]`; a larger index is a fault.
    #[inline(always)]
    pub fn queue(self, index: u32) -> Self {
        Self { queue: index, ..self }
    }
}

/// A call on queue 0.
#[inline(always)]
pub fn call<T>(task: T) -> Call<T> {
    Call { task, queue: 0 }
}

/// The arguments of a call.
pub fn task_of<T>(call: Call<T>) -> T {
    call.task
}

/// Whether a task of `T` has all the threads of its worker: a block's, or a warp's.
pub const fn is_joint<T: Function>() -> bool {
    T::Mode::IS_BLOCK || T::BY_WARP
}

/// Words after the link in an unstarted task: its arguments, or its number in a loop.
pub const fn entry_words<T: Function>() -> u32 {
    let input = words_of::<T::Input>();
    if T::LOOPED { 1 } else { input }
}
