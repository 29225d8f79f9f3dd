//! A job that one thread at a time may do, and a part of it with which those that wait may help.

use crate::sys::{Atomic, Memory};

const HELD: u32 = 1 << 31;
const OPEN: u32 = 1 << 30;

/// One word: whether somebody has the turn, whether helpers are welcome, and how many there are.
///
/// Nobody leaves the kernel while it has the turn or is helping, so every wait here ends.
#[derive(Clone, Copy)]
pub struct Turn<M> {
    memory: M,
    at: u32,
}

impl<M: Memory> Turn<M> {
    /// # Safety
    /// The word starts as zero, and is used only as this.
    #[inline(always)]
    pub unsafe fn new(memory: M, at: u32) -> Self {
        Self { memory, at }
    }

    #[inline(always)]
    fn word(self) -> impl Atomic<u32> {
        // SAFETY: `new` was given a word that only this uses.
        unsafe { self.memory.atomic(self.at) }
    }

    /// Whether the caller now has the turn. Acquire: pairs with the release in [`end`](Self::end).
    #[inline(always)]
    pub fn try_take(self) -> bool {
        self.word().load() == 0 && self.word().compare_swap(0, HELD) == 0 && self.word().load_acquire() != 0
    }

    /// Release: all that the holder did comes before the next turn.
    #[inline(always)]
    pub fn end(self) {
        self.word().add_ordered(HELD);
    }

    /// Has the holder do `work`, and those that wait meanwhile [help](Self::wait). It returns when all have.
    #[inline(always)]
    pub fn with_help(self, work: impl FnOnce()) {
        // Release: what the holder has prepared comes before any help.
        self.word().add_ordered(OPEN);
        work();
        self.word().add(OPEN.wrapping_neg());
        let mut attempts = 0;
        // Acquire: each helper has left by a release, and later changes to the word carry that forward.
        while self.word().load_acquire() != HELD {
            self.memory.relax(attempts);
            attempts += 1;
        }
    }

    /// Waits until nobody has the turn or it `is_over`, and calls `help` once if the holder asks for it.
    #[inline(always)]
    pub fn wait(self, help: impl Fn(), is_over: impl Fn() -> bool) {
        let (mut attempts, mut has_helped) = (0u32, false);
        while let word @ HELD.. = self.word().load() {
            if word & OPEN != 0 && !has_helped {
                // Acquire and release: see `with_help`. The count keeps the holder there.
                has_helped = self.word().add_ordered(1) & OPEN != 0;
                if has_helped {
                    help();
                }
                self.word().add_ordered(u32::MAX);
            } else if is_over() {
                return;
            }
            self.memory.relax(attempts);
            attempts = attempts.saturating_add(1);
        }
    }
}
