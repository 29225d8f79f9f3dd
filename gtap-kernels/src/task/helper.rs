//! The task function that runs the tiles of another one's `par_` steps.
//!
//! A step's closures have types that only the awaiting function's body can name. So a helper starts that body afresh,
//! with a mark in its state. `#[task]` has the body look for the mark first of all, and run the tile in place of the
//! user's code. The mark is a constant once the poll is inlined, so each kind of start keeps only its own half.

use core::future::Future;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::function::{Function, ThreadMode, Waits};
use super::program::Tasks;
use super::state::State;
use crate::run::Ended;

/// The input of a helper, as the start of its step's block holds it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tile {
    /// Which of the tiles it is. The scheduler fills it in.
    pub number: u32,
    /// Which of the function's steps it belongs to.
    pub step: u32,
    pub block: u32,
}

/// The helper of `T`. `program!` lists it after `T`.
pub struct Helper<T>(PhantomData<fn() -> T>);

// SAFETY: it never starts as a future, and its input is laid out as a loop's is.
unsafe impl<T: Function> Function for Helper<T> {
    type Output = ();
    type Mode = ThreadMode;
    type Name = Helper<T::Name>;
    type Listed<Rest> = (Self, Rest);
    type Input = Tile;
    const PATH: &'static str = T::PATH;
    const UNLISTED: &'static str = T::UNLISTED;
    const QUEUES: u32 = 1;
    const WAITS: Waits = Waits::NONE;
    const LOOPED: bool = true;
    const BY_WARP: bool = true;
    const HELPS: bool = true;
    const STAGES: bool = T::STAGES;
    const FANS_OUT: bool = false;

    #[inline(always)]
    unsafe fn help<P: Tasks>(tile: Tile) -> Result<(), Ended> {
        let (mut state, mut future) = (MaybeUninit::uninit(), MaybeUninit::new(T::start::<P>()));
        // SAFETY: the future is new, stays where it is, and belongs to a function that has a helper.
        unsafe { State::reset(&mut state, false).help(tile, future.as_mut_ptr()) }
    }

    fn start<P: Tasks>() -> impl Future<Output = ()> + Send {
        core::future::pending()
    }
}
