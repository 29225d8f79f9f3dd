//! Running one segment on one lane, and keeping the future between segments.
//!
//! # Moving a future
//!
//! A small future is copied to its frame after a poll, and copied back before the next, perhaps on
//! another lane of another multiprocessor. Rust forbids that, since the future may point into
//! itself. It is right on the GPU because a local variable has the same address on every thread of
//! a launch, and because each task function is polled in just one [`FutureSlot`], from just one
//! place: [`run`]. A future that does not point into itself never has its address taken, and stays
//! in registers. The suite's `own_local` test checks this on the hardware.
//!
//! On the CPU, in block mode, and when it is large, a future stays pinned in the pool.

use core::mem::{ManuallyDrop, MaybeUninit};

use super::storage::Storage;
use crate::abi::worker;
use crate::context::Context;
use crate::pool::{self, Class, Owned};
use crate::port::State;
use crate::program::Tasks;
use crate::sys::{self, Lane, Local, Word};
use crate::task::Function;

/// A future, padded and aligned to whole words.
#[repr(C)]
pub struct FutureSlot<F>([u32; 0], F);

/// The block of the pool in which a future is pinned.
#[derive(Clone, Copy)]
pub struct Home {
    pub block: u32,
}

impl Home {
    pub const NONE: Self = Self { block: 0 };

    #[inline(always)]
    fn class<P: Tasks, T: Function>(context: Context) -> Option<Class> {
        let Storage::Pool { stride, .. } = (const { Storage::of::<P, T>() }) else { return None };
        let threads = if P::SHAPE.is_block_mode() { context.block_threads() } else { 1 };
        Some(Class::holding(u64::from(stride) * u64::from(threads)))
    }

    /// Where a lane keeps the home of its last task for its next, so that leaves cost the pool nothing.
    #[inline(always)]
    fn spare(context: Context, lane: Lane) -> Local {
        context.local.at(worker::SPARE_HOMES + lane.index())
    }

    /// The home that `frame` names, or a new one for a task that is starting.
    #[inline(always)]
    pub fn prepare<P: Tasks, T: Function>(context: Context, lane: Lane, frame: Option<Local>) -> Self {
        match (Self::class::<P, T>(context), frame) {
            (None, _) => Self::NONE,
            (Some(_), Some(frame)) => Self { block: frame.get() },
            (Some(class), None) => {
                let spare = Self::spare(context, lane);
                let block = ManuallyDrop::new(Owned::from_word(spare.get()));
                if block.at == 0 || block.class.0 != class.0 {
                    return Self { block: pool::allocate(context, class) };
                }
                spare.set(0);
                sys::count_storage(1 << class.0);
                Self { block: block.at }
            }
        }
    }

    #[inline(always)]
    pub fn release<P: Tasks, T: Function>(self, context: Context, lane: Lane) {
        let Some(class) = Self::class::<P, T>(context) else { return };
        let spare = Self::spare(context, lane);
        if spare.get() == 0 {
            spare.set(Owned { at: self.block, class }.into_word());
            sys::count_storage(-(1 << class.0));
        } else {
            pool::free(context, self.block, class);
        }
    }
}

/// Starts a task, or resumes the one in `frame`, and says whether it finished.
#[inline(always)]
pub fn run<P: Tasks, T: Function, F: Future>(
    context: Context,
    start: &impl Fn() -> F,
    frame: Option<Local>,
    slot: &mut MaybeUninit<FutureSlot<F>>,
    home: Home,
    state: &mut State,
) -> bool {
    let storage = const { Storage::of::<P, T>() };
    let future: *mut F = match storage {
        Storage::Pool { .. } => context.pool.pointer(home.block).cast(),
        _ => slot.as_mut_ptr().cast(),
    };
    // SAFETY: the slot or the block is large enough, aligned, and this task's alone. The future is
    // where it was at its last poll: see the module's documentation.
    unsafe {
        match (frame, storage) {
            (None, _) => future.write(start()),
            (Some(frame), Storage::Frame { words }) => {
                (0..words).for_each(|word| future.cast::<Word>().add(word as usize).write(frame.at(word).word()));
            }
            (Some(_), _) => {}
        }
        state.poll(future) || !T::WAITS.any && crate::port::foreign_await()
    }
}

/// Keeps a waiting task's future, or the way to it, in `frame`.
#[inline(always)]
pub fn save<P: Tasks, T: Function, F>(frame: Local, slot: &MaybeUninit<FutureSlot<F>>, home: Home, state: &State) {
    match const { Storage::of::<P, T>() } {
        Storage::Frame { words } => {
            for word in 0..words {
                // The children of a `join` will fill its landing.
                if !(T::WAITS.alike && state.request().landing.contains(&word)) {
                    // SAFETY: the slot is a whole number of words, and a word may be padding.
                    frame.at(word).set_word(unsafe { slot.as_ptr().cast::<Word>().add(word as usize).read() });
                }
            }
        }
        _ if P::SHAPE.is_block_mode() => crate::block::segment::save(frame),
        _ => frame.set(home.block),
    }
}
