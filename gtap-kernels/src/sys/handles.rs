//! Safe handles on words of either memory.
//!
//! Making one is unsafe, and its maker vouches that the words exist, that no other worker writes them
//! while it is used, and that none reads those it writes. Its methods then stay inside those words.

use super::{Local, Word, first, sync};

/// The address of a word. Arithmetic on one is safe, and only its use is not.
pub trait Address: Copy {
    fn at(self, words: u32) -> Self;
    /// # Safety
    /// The word exists, and no other worker is writing it.
    unsafe fn read(self) -> Word;
    /// # Safety
    /// The word exists, and no other worker is using it.
    unsafe fn write(self, value: Word);
}

/// A word that holds a number.
#[derive(Clone, Copy)]
pub struct Number<A = Local>(A);

impl<A: Address> Number<A> {
    /// # Safety
    /// See the module. The word is also read only after a number was written to it.
    #[inline(always)]
    pub unsafe fn new(at: A) -> Self {
        Self(at)
    }

    #[gtap_macros::inlined]
    pub fn get(self) -> u32 {
        // SAFETY: `new` was promised that the word exists, and holds a number when it is read.
        unsafe { self.0.read().assume_init() }
    }

    #[gtap_macros::inlined]
    pub fn set(self, value: u32) {
        // SAFETY: `new` was promised that the word exists, and is this worker's to write.
        unsafe { self.0.write(Word::new(value)) }
    }
}

/// Defines atomics among the block's threads, which give the old value.
macro_rules! block_atomics {
    ($($name:ident)*) => {
        impl Number {$(
            #[inline(always)]
            pub fn $name(self, value: u32) -> u32 {
                // SAFETY: `new` was promised that the word exists and holds a number.
                unsafe { self.0.$name(value) }
            }
        )*}
    };
}

block_atomics!(add swap or and min max);

/// `LEN` words that hold numbers. The check of a constant index costs nothing.
#[derive(Clone, Copy)]
pub struct Numbers<const LEN: u32, A = Local>(A);

impl<const LEN: u32, A: Address> Numbers<LEN, A> {
    /// # Safety
    /// [`Number::new`] would be right for each word that is used.
    #[inline(always)]
    pub unsafe fn new(first: A) -> Self {
        Self(first)
    }

    #[gtap_macros::inlined]
    pub fn at(self, index: u32) -> Number<A> {
        assert!(index < LEN);
        Number(self.0.at(index))
    }

    #[gtap_macros::inlined]
    pub fn get(self, index: u32) -> u32 {
        self.at(index).get()
    }

    #[gtap_macros::inlined]
    pub fn set(self, index: u32, value: u32) {
        self.at(index).set(value);
    }

    #[gtap_macros::inlined]
    pub fn get64(self, index: u32) -> u64 {
        u64::from(self.get(index + 1)) << 32 | u64::from(self.get(index))
    }

    #[inline(always)]
    pub fn set64(self, index: u32, value: u64) {
        self.set(index, value as u32);
        self.set(index + 1, (value >> 32) as u32);
    }

    /// The `PART` words from `start` on.
    #[inline(always)]
    pub fn part<const PART: u32>(self, start: u32) -> Numbers<PART, A> {
        assert!(PART <= LEN && start <= LEN - PART);
        Numbers(self.0.at(start))
    }

    /// Sets words that every lane reads. The whole warp calls it, with the same indices and values.
    #[inline(always)]
    pub fn set_together<const N: usize>(self, words: [(u32, u32); N]) {
        sync();
        first(1, |_| (0..N).for_each(|word| self.set(words[word].0, words[word].1)));
        sync();
    }
}

/// A run of words that hold a task's data, some of which may be padding. They move together.
#[derive(Clone, Copy)]
pub struct Words<A = Local> {
    first: A,
    len: u32,
}

impl<A: Address> Words<A> {
    /// # Safety
    /// See the module. What is written through it is also never read as a number, unless it is one.
    #[inline(always)]
    pub unsafe fn new(first: A, len: u32) -> Self {
        Self { first, len }
    }

    /// Calls `f` with each word's index and contents.
    #[inline(always)]
    pub fn read(self, f: impl FnMut(u32, Word)) {
        self.read_up_to(self.len, f);
    }

    /// Gives each word what `f` has for its index, if anything.
    #[gtap_macros::inlined]
    pub fn write(self, f: impl FnMut(u32) -> Option<Word>) {
        self.write_up_to(self.len, f);
    }

    /// As [`read`](Self::read), for the first `most` words at most. If the length is known only at run
    /// time, a constant `most` lets the loop unroll, and its caller's array stay in registers.
    #[gtap_macros::inlined]
    pub fn read_up_to(self, most: u32, mut f: impl FnMut(u32, Word)) {
        for index in 0..most {
            if index < self.len {
                // SAFETY: the index is below the length that `new` was promised.
                f(index, unsafe { self.first.at(index).read() });
            }
        }
    }

    /// As [`write`](Self::write), with a bound as for [`read_up_to`](Self::read_up_to).
    #[gtap_macros::inlined]
    pub fn write_up_to(self, most: u32, mut f: impl FnMut(u32) -> Option<Word>) {
        for index in 0..most {
            if index < self.len
                && let Some(word) = f(index)
            {
                // SAFETY: the index is below the length that `new` was promised.
                unsafe { self.first.at(index).write(word) }
            }
        }
    }

    /// Copies these words to `target`, as far as it reaches.
    #[inline(always)]
    pub fn copy_to<B: Address>(self, target: Words<B>) {
        self.read_up_to(self.len.min(target.len), |index, word| {
            // SAFETY: the index is below the target's length too.
            unsafe { target.first.at(index).write(word) }
        });
    }
}
