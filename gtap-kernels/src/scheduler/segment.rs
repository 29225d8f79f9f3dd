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
//! On the CPU, in block mode, and when it is large, a future stays pinned in its [home](super::homes).

use core::mem::MaybeUninit;

use super::storage::Storage;
use crate::context::Context;
use crate::port::State;
use crate::program::Tasks;
use crate::sys::{Local, Word};
use crate::task::Function;

/// A future, padded and aligned to whole words.
#[repr(C)]
pub struct FutureSlot<F>([u32; 0], F);

/// Starts a task, or resumes the one in `frame`, and says whether it finished.
#[inline(always)]
pub fn run<P: Tasks, T: Function, F: Future>(
    context: Context,
    start: &impl Fn() -> F,
    frame: Option<Local>,
    slot: &mut MaybeUninit<FutureSlot<F>>,
    home: u32,
    state: &mut State,
) -> bool {
    let storage = const { Storage::of::<P, T>() };
    let future: *mut F = match storage {
        Storage::Pool { .. } => context.pool.pointer(home).cast(),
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
        state.poll::<T, F>(future)
    }
}

/// Keeps a waiting task's future, or the way to it, in `frame`.
#[inline(always)]
pub fn save<P: Tasks, T: Function, F>(frame: Local, slot: &MaybeUninit<FutureSlot<F>>, home: u32, state: &State) {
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
        _ => frame.set(home),
    }
}
