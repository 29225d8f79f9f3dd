//! How a task awaits a step, and how its helper finds the step again.
//!
//! A step that needs rounds moves to a block of the pool, so the task's future keeps only that block's address.

use core::marker::PhantomData;
use core::mem::ManuallyDrop;

use super::array::Spare;
use super::captures::Proof;
use super::{Algorithm, Next, Par};
use crate::abi::GRANULE_BYTES;
use crate::pool::Owned;
use crate::run;
use crate::sys::Address;
use crate::task::sealed::Sealed;
use crate::task::{Form, Function, Helper, Pace, Port, Tasks, ThreadMode, Tile, Wait, path_of};

/// A step's block. It starts as that of a loop does.
#[repr(C)]
struct Stored<A> {
    input: Tile,
    /// The block of its [`Spare`] memory, packed; or zero.
    spare: u32,
    algorithm: A,
}

#[inline(always)]
fn stored<A>(block: u32) -> *mut Stored<A> {
    const { assert!(align_of::<A>() as u64 <= GRANULE_BYTES, "a closure may be aligned to at most 64 bytes") };
    run::pool().at(block).pointer().cast()
}

/// Stands for the algorithm of one of a function's steps, whose type the compiler learns where it is awaited.
pub struct Site<A>(PhantomData<fn() -> A>);

impl<A> Site<A> {
    /// A site whose type is still to be learnt.
    pub const NEW: Self = Self(PhantomData);
}

impl<A: Algorithm> Site<A> {
    /// Does the step if it is short, and else stores it as step `number` of the function.
    ///
    /// # Safety
    /// The function's helper runs the tiles of that number through a site of this type.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn start<C, P: Proof<C>>(Par(algorithm, _): Par<A, C>, _: P, number: u32) -> (Self, Started<A>) {
        const {
            assert!(
                P::HOLDS,
                "`#[task]` cannot see all that a closure of this `par_` step uses: write the closure in place, and name its variables outside any macro"
            )
        };
        if algorithm.is_short() {
            return (Self::NEW, Started::Done(algorithm.on_lane()));
        }
        let block = Owned::new(size_of::<Stored<A>>().div_ceil(4) as u64);
        let spare = match algorithm.spare_bytes() {
            0 => 0,
            bytes => Owned::new(bytes.div_ceil(4)).into_word(),
        };
        let input = Tile { number: 0, step: number, block: block.at() };
        // SAFETY: the block is new, and is large enough and aligned.
        unsafe { stored(block.at()).write(Stored { input, spare, algorithm }) };
        (Self::NEW, Started::Running(Running(block, PhantomData)))
    }

    /// # Safety
    /// The whole warp calls it, as the helper that was given `tile`, which is of a step of this type.
    #[inline(always)]
    pub unsafe fn help<P: Tasks, T: Function>(self, port: Port<P, T>, tile: Tile) {
        const { assert!(T::STAGES || !A::STAGES, "await this `par_` step by its own name") };
        // SAFETY: the awaiting task keeps the block, and does not write it during a round. The copy is only lent.
        let step = ManuallyDrop::new(unsafe { stored::<A>(tile.block).read() });
        // SAFETY: the scheduler gives each tile of the round to one helper.
        if unsafe { step.algorithm.run(tile.number, Spare::of(step.spare)) }.is_err() {
            port.state().pace = Pace::CutShort;
        }
    }
}

/// What starting a step gives.
pub enum Started<A: Algorithm> {
    /// It was short.
    Done(A::Output),
    /// It needs rounds.
    Running(Running<A>),
}

/// A stored step. It keeps the step's borrows alive.
pub struct Running<A>(Owned, PhantomData<fn() -> A>);

impl<A: Algorithm> Running<A> {
    /// # Safety
    /// The last round that it gave has been awaited, and it has not said that it is done.
    #[inline(always)]
    pub unsafe fn next(&mut self) -> Next<Round, A::Output> {
        // SAFETY: `start` filled the block, and no helper is running. The spare memory is freed only once.
        unsafe {
            let Stored { spare, algorithm, .. } = &mut *stored::<A>(self.0.at());
            match algorithm.next(Spare::of(*spare)) {
                Next::Round(tiles) => Next::Round(Round { block: self.0.at(), tiles }),
                Next::Done(output) => {
                    drop(Owned::from_word(*spare));
                    Next::Done(output)
                }
            }
        }
    }
}

/// The wait for a round's tiles.
pub struct Round {
    block: u32,
    tiles: u32,
}

impl Sealed for Round {}

// SAFETY: the children have no results.
unsafe impl Wait for Round {
    type Output = ();
    type Mode = ThreadMode;
    type Landing = ();
    const WIDTH: u32 = 0;

    #[inline(always)]
    unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, _: *mut ()) {
        // SAFETY: the block starts with the input of `T`'s helper, and the task keeps it across the wait.
        unsafe { port.range(self.tiles, self.block, Form::of_loop(path_of::<P, Helper<T>>(0))) }
    }

    #[inline(always)]
    unsafe fn collect<T: Function>(_: *mut ()) {}
}
