//! A task's way back to its parent.

use crate::abi::{GRANULE_WORDS, Shape};
use crate::sys::Local;

/// A frame, private or public, and a word of it: `public << 31 | frame << 5 | word`.
///
/// A private frame is a slot of the worker that holds the link; a public one is a granule of the
/// pool. Whatever is public has a public parent, so a private link never leaves its worker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parent(pub u32);

impl Parent {
    const PUBLIC: u32 = 1 << 31;
    /// The parent of a detached task. No block is at granule 0, so these two are free to use.
    pub const NOBODY: Self = Self(Self::PUBLIC);
    /// The parent of the root.
    pub const HOST: Self = Self(Self::PUBLIC | 1);

    #[inline(always)]
    pub fn private(slot: u32, word: u32) -> Self {
        Self((slot << 5) + word)
    }

    /// The same word of the frame, now that it has moved to `granule`. Bits past 26 are ignored.
    #[inline(always)]
    pub fn moved_to(self, granule: u32) -> Self {
        Self(Self::PUBLIC | granule << 5 | self.word())
    }

    #[inline(always)]
    pub fn is_private(self) -> bool {
        self.0 & Self::PUBLIC == 0
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 >> 5
    }

    /// The address of a public frame; zero for [`Self::NOBODY`] and [`Self::HOST`].
    #[inline(always)]
    pub fn record(self) -> u32 {
        ((self.0 & !Self::PUBLIC) >> 5) * GRANULE_WORDS
    }

    #[inline(always)]
    pub fn word(self) -> u32 {
        self.0 & 31
    }
}

/// Who waits for a task, and where its result goes.
#[derive(Clone, Copy)]
pub struct Link {
    pub parent: Parent,
    /// The result's address in the pool, or zero if it goes to the parent's word.
    pub cell: u32,
}

impl Link {
    #[inline(always)]
    pub fn to(parent: Parent) -> Self {
        Self { parent, cell: 0 }
    }

    #[inline(always)]
    pub fn read(shape: &Shape, at: Local) -> Self {
        Self { parent: Parent(at.get()), cell: if shape.link_words > 1 { at.at(1).get() } else { 0 } }
    }

    #[inline(always)]
    pub fn write(self, shape: &Shape, at: Local) {
        at.set(self.parent.0);
        if shape.link_words > 1 {
            at.at(1).set(self.cell);
        }
    }
}
