//! A run of children that share a parent, held as one entry until a worker starts them.

use crate::sys::Local;
use crate::task::{Function, words_of};

/// Where the children of a [`Range`] find their arguments and leave their results, packed in a word.
#[derive(Clone, Copy)]
pub struct Form(pub u32);

impl Form {
    const LOOP: u32 = 1 << 31;

    /// The range's block is a [`LoopBlock`], and its children all take `path`.
    #[inline(always)]
    pub fn of_loop(path: u32) -> Self {
        Self(Self::LOOP | path)
    }

    /// The block holds `stride` words for each child: its path, then arguments that its result replaces.
    ///
    /// In block mode it holds two words for each: the address of such an entry, and its arguments' size.
    #[inline(always)]
    pub fn of_group(stride: u32) -> Self {
        Self(stride)
    }

    #[inline(always)]
    pub fn loop_path(self) -> Option<u32> {
        (self.0 >= Self::LOOP).then_some(self.0 & !Self::LOOP)
    }

    #[inline(always)]
    pub fn stride(self) -> u32 {
        self.0
    }
}

/// The block of a loop: the input that its tasks share, then a result for each. Both move four words at a time.
#[derive(Clone, Copy)]
pub struct LoopBlock {
    pub first_result: u32,
    pub stride: u32,
}

impl LoopBlock {
    pub const fn of<T: Function>() -> Self {
        let result = words_of::<T::Output>();
        Self {
            first_result: words_of::<T::Input>().next_multiple_of(4),
            stride: if result > 2 { result.next_multiple_of(4) } else { result },
        }
    }
}

/// Children `next..end` of the frame `parent`.
#[derive(Clone, Copy)]
pub struct Range {
    /// The first word of a link.
    pub parent: u32,
    pub next: u32,
    pub end: u32,
    pub block: u32,
    pub form: Form,
}

impl Range {
    pub const WORDS: u32 = 5;
    pub const NEXT: u32 = 1;
    pub const END: u32 = 2;

    #[inline(always)]
    pub fn words(self) -> [u32; Self::WORDS as usize] {
        [self.parent, self.next, self.end, self.block, self.form.0]
    }

    #[inline(always)]
    pub fn write(self, entry: Local) {
        (0..).zip(self.words()).for_each(|(index, word)| entry.at(index).set(word));
    }

    #[inline(always)]
    pub fn read(entry: Local) -> Self {
        Self::from_words(|index| entry.at(index).get())
    }

    #[inline(always)]
    pub fn from_words(word: impl Fn(u32) -> u32) -> Self {
        Self { parent: word(0), next: word(Self::NEXT), end: word(Self::END), block: word(3), form: Form(word(4)) }
    }

    #[inline(always)]
    pub fn len_at(entry: Local) -> u32 {
        entry.at(Self::END).get() - entry.at(Self::NEXT).get()
    }
}
