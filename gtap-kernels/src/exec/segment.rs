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
//! On the CPU, for a block or a warp, and when it is large, a future stays pinned in a block of the pool.

use core::mem::MaybeUninit;

use super::block::Mailbox;
use crate::abi::mailbox::{KEPT_WORDS, PINNED};
use crate::run::Context;
use crate::store::Frame;
use crate::sys::{Address, Word};
use crate::task::{Function, Request, State, Storage, Tasks, is_joint};

/// A future, padded and aligned to whole words.
#[repr(C)]
pub struct FutureSlot<F>([u32; 0], F);

/// Starts a task, or resumes the one in `frame`, and says whether it finished.
///
/// # Safety
/// The task is of `T`, whose futures `start` makes, and `state` has its input if it is starting. `slot` is
/// the kernel's one slot for `T`, and `pinned` is the task's block if it needs one.
#[inline(always)]
pub unsafe fn run<P: Tasks, T: Function, F: Future>(
    context: Context,
    start: &impl Fn() -> F,
    frame: Option<Frame<P>>,
    slot: &mut MaybeUninit<FutureSlot<F>>,
    pinned: u32,
    state: &mut State,
) -> bool {
    let storage = const { Storage::of::<P, T>() };
    let future: *mut F = match storage {
        Storage::Pool { .. } => context.pool().at(pinned).pointer().cast(),
        _ => slot.as_mut_ptr().cast(),
    };
    // SAFETY: the slot or the block is large enough, aligned, and this task's alone. The future is
    // where it was at its last poll: see the module's documentation.
    unsafe {
        match (frame, storage) {
            (None, _) => future.write(start()),
            (Some(frame), Storage::Frame { words }) => {
                frame.future(words).read(|index, word| future.cast::<Word>().add(index as usize).write(word));
            }
            (Some(_), _) => {}
        }
        state.poll::<T, F>(future)
    }
}

/// Keeps a waiting task's future, or the way to it, in `frame`.
///
/// # Safety
/// `F` is the future of `T`, a function of the running program `P`.
#[inline(always)]
pub unsafe fn save<P: Tasks, T: Function, F>(
    frame: &Frame<P>,
    slot: &MaybeUninit<FutureSlot<F>>,
    pinned: u32,
    request: &Request,
) {
    match const { Storage::of::<P, T>() } {
        Storage::Frame { words } => frame.future(words).write(|index| {
            // The children of a `join` will fill its landing.
            let is_needed = !(T::WAITS.alike && request.landing.contains(&index));
            // SAFETY: the slot is that many whole words, and a word may be padding.
            is_needed.then(|| unsafe { slot.as_ptr().cast::<Word>().add(index as usize).read() })
        }),
        // SAFETY: the running program has such a function.
        _ if is_joint::<T>() => unsafe { Mailbox::<P>::current() }.kept().copy_to(frame.future(KEPT_WORDS)),
        _ => frame.future(1).write(|_| Some(Word::new(pinned))),
    }
}

/// The block in which a waiting task's future is pinned; zero if `T` needs none.
///
/// # Safety
/// [`save`] filled the frame, for `T`.
#[inline(always)]
pub unsafe fn pinned_block<P: Tasks, T: Function>(frame: &Frame<P>) -> u32 {
    const { assert!(PINNED == 0) };
    let mut block = 0;
    if let Storage::Pool { .. } = const { Storage::of::<P, T>() } {
        // SAFETY: in either mode, `save` put the block's address in the first word.
        frame.future(1).read(|_, word| block = unsafe { word.assume_init() });
    }
    block
}
