//! A run of children that share a parent, held as one entry until a worker starts them.

use crate::sys::Local;

/// Where the children of a [`Range`] find their arguments and leave their results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The block holds one set of arguments, then a result for each child. A child gets the
    /// arguments with its own number in their first word.
    Loop,
    /// The block holds an entry for each child: its path, then arguments that its result replaces.
    Group,
    /// The block holds two words for each child: the address of its entry in a group, and its size.
    Table,
}

/// A [`Source`] and its measurements, packed in a word.
#[derive(Clone, Copy)]
pub struct Form(pub u32);

impl Form {
    /// `stride` is the words from one child's result to the next; `path` counts only for a loop.
    #[inline(always)]
    pub fn new(source: Source, path: u32, argument_words: u32, stride: u32) -> Self {
        Self((source as u32) << 24 | path << 16 | argument_words << 8 | stride)
    }

    #[inline(always)]
    pub fn is(self, source: Source) -> bool {
        self.0 >> 24 == source as u32
    }

    #[inline(always)]
    pub fn path(self) -> u32 {
        self.0 >> 16 & 0xff
    }

    #[inline(always)]
    pub fn argument_words(self) -> u32 {
        self.0 >> 8 & 0xff
    }

    #[inline(always)]
    pub fn stride(self) -> u32 {
        self.0 & 0xff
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
        let word = |index| entry.at(index).get();
        Self { parent: word(0), next: word(Self::NEXT), end: word(Self::END), block: word(3), form: Form(word(4)) }
    }

    #[inline(always)]
    pub fn len_at(entry: Local) -> u32 {
        entry.at(Self::END).get() - entry.at(Self::NEXT).get()
    }
}
