//! Where a task function's future lives.

use core::alloc::Layout;

use super::function::{Function, is_joint};
use super::program::Tasks;
use crate::abi::{GRANULE_WORDS, mailbox};
use crate::pool::Class;
use crate::sys;
use crate::tuning::{FUTURE_WORDS_IN_FRAME, SPARE_PINNED_WORDS};

#[derive(Clone, Copy)]
pub enum Storage {
    /// The function never waits, so its future never outlives a segment.
    Stack,
    /// The future's `words` are copied to its frame at a wait, and back to resume.
    Frame { words: u32 },
    /// The future stays pinned in a block of the pool, `stride` words for each thread that runs it.
    Pool { stride: u32, frame_words: u32 },
}

/// The size and alignment of the future of `T`, as compiled for `P`.
pub const fn future_layout<P: Tasks, T: Function>() -> Layout {
    const fn of_result<F>(_: &impl FnOnce() -> F) -> Layout {
        Layout::new::<F>()
    }
    of_result(&T::start::<P>)
}

impl Storage {
    pub const fn of<P: Tasks, T: Function>() -> Self {
        let layout = future_layout::<P, T>();
        let (words, align) = (layout.size().div_ceil(4), layout.align());
        if !T::WAITS.any {
            Self::Stack
        } else if sys::FUTURES_MOVE && !is_joint::<T>() && words <= FUTURE_WORDS_IN_FRAME {
            Self::Frame { words: words as u32 }
        } else {
            assert!(
                align <= 4 * GRANULE_WORDS as usize,
                "a value that lives across a wait may be aligned to at most 64 bytes"
            );
            assert!(words < 1 << 16, "a task may keep at most 256 KiB across a wait: put the rest in a `Scratch`");
            let frame_words = if is_joint::<T>() { mailbox::KEPT_WORDS } else { 1 };
            Self::Pool { stride: words as u32, frame_words }
        }
    }

    /// The words of a frame that the future takes.
    pub const fn frame_words(self) -> u32 {
        match self {
            Self::Stack => 0,
            Self::Frame { words } => words,
            Self::Pool { frame_words, .. } => frame_words,
        }
    }
}

/// The pinned blocks that a worker keeps for its next tasks, if the largest future in one has `words`.
///
/// A batch of them will do, except where even the smallest futures need one.
pub const fn spare_blocks(batch: u32, words: u32) -> u32 {
    let many = SPARE_PINNED_WORDS / Class::holding(words as u64).words();
    match words {
        0 => 0,
        _ if sys::FUTURES_MOVE || batch == 1 || many < batch => batch,
        _ => many,
    }
}
