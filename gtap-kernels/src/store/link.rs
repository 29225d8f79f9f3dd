//! A task's way back to its parent.

use core::marker::PhantomData;

use crate::abi::GRANULE_WORDS;
use crate::sys::{Address, Local, Number, invariant};
#[cfg(feature = "profiling")]
use crate::task::Origin;
use crate::task::Tasks;

/// The number of one of this worker's frames. It is always below the tier's capacity.
#[derive(Clone, Copy)]
pub struct Slot(pub(super) u32);

impl Slot {
    pub const FIRST: Self = Self(0);
}

/// A frame, private or public, and a word of it: `public << 31 | frame << 5 | word`.
///
/// A private frame is a slot of the worker that holds the link; a public one is a granule of the
/// pool. Whatever is public has a public parent, so a private link never leaves its worker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parent(pub(super) u32);

impl Parent {
    const PUBLIC: u32 = 1 << 31;
    /// The parent of a detached task. No block is at granule 0, so these two are free to use.
    pub const NOBODY: Self = Self(Self::PUBLIC);
    /// The parent of the root.
    pub const HOST: Self = Self(Self::PUBLIC | 1);

    /// A private frame, for a child whose result goes elsewhere.
    #[inline(always)]
    pub fn private(slot: Slot) -> Self {
        Self(slot.0 << 5)
    }

    /// # Safety
    /// The child's result fits in the frame's future from `word` on.
    #[inline(always)]
    pub unsafe fn with_word(self, word: u32) -> Self {
        invariant!(self.word() == 0 && word < 32, "a link cannot name word {word}");
        Self(self.0 + word)
    }

    /// The same word of the frame, now that it has moved to `granule`. Bits past 26 are ignored.
    #[inline(always)]
    pub(super) fn moved_to(self, granule: u32) -> Self {
        Self(Self::PUBLIC | granule << 5 | self.word())
    }

    #[inline(always)]
    pub fn is_private(self) -> bool {
        self.0 & Self::PUBLIC == 0
    }

    /// # Safety
    /// The frame is private.
    #[inline(always)]
    pub unsafe fn slot(self) -> Slot {
        invariant!(self.is_private(), "a public frame has no slot");
        Slot(self.0 >> 5)
    }

    /// The address of a public frame; zero for [`Self::NOBODY`] and [`Self::HOST`].
    #[inline(always)]
    pub fn address(self) -> u32 {
        ((self.0 & !Self::PUBLIC) >> 5) * GRANULE_WORDS
    }

    #[inline(always)]
    pub fn word(self) -> u32 {
        self.0 & 31
    }
}

/// In a run that measures its span, a detached task that has not started names its [`Origin`] in place of nobody.
#[cfg(feature = "profiling")]
impl Parent {
    /// No result lands at this word.
    const ORIGIN: u32 = 31;

    #[inline(always)]
    pub fn of_origin(origin: Origin) -> Self {
        const { assert!(crate::tuning::FUTURE_WORDS_IN_FRAME as u32 + 4 < Self::ORIGIN) };
        Self(Self::ORIGIN).moved_to(origin.0 / GRANULE_WORDS)
    }

    #[inline(always)]
    pub fn origin(self) -> Option<Origin> {
        (self.word() == Self::ORIGIN).then(|| Origin(self.address()))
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
}

/// Where a task or a frame of the program `P` keeps its link.
pub(super) struct LinkWords<P>(Local, PhantomData<P>);

impl<P: Tasks> LinkWords<P> {
    /// # Safety
    /// They are a link's words in this worker's tier, and are read only after they were written.
    #[inline(always)]
    pub unsafe fn new(at: Local) -> Self {
        Self(at, PhantomData)
    }

    #[inline(always)]
    pub fn parent(&self) -> Number {
        // SAFETY: every link starts with its parent.
        unsafe { Number::new(self.0) }
    }

    #[inline(always)]
    fn cell(&self) -> Option<Number> {
        // SAFETY: this program's links have a second word.
        (P::SHAPE.link_words > 1).then(|| unsafe { Number::new(self.0.at(1)) })
    }

    #[inline(always)]
    pub fn get(&self) -> Link {
        Link { parent: Parent(self.parent().get()), cell: self.cell().map_or(0, Number::get) }
    }

    #[inline(always)]
    pub fn set(&self, link: Link) {
        self.parent().set(link.parent.0);
        if let Some(cell) = self.cell() {
            cell.set(link.cell);
        }
    }
}

/// `len` entries of the tier, `stride` words apart. But for a ready list's, each starts with a [`Parent`].
#[derive(Clone, Copy)]
pub(super) struct Entries {
    oldest: Local,
    stride: u32,
    len: u32,
}

impl Entries {
    /// # Safety
    /// They are such entries, and this is not kept while their number changes.
    #[inline(always)]
    pub unsafe fn new(oldest: Local, stride: u32, len: u32) -> Self {
        Self { oldest, stride, len }
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn stride(self) -> u32 {
        self.stride
    }

    /// Where entry `index` is, or would be.
    #[inline(always)]
    pub fn address(self, index: u32) -> Local {
        self.oldest.at(index * self.stride)
    }

    /// The first `len` entries.
    ///
    /// # Safety
    /// There are that many.
    #[inline(always)]
    pub unsafe fn oldest(self, len: u32) -> Self {
        invariant!(len <= self.len, "a stack of {} has no {len} entries", self.len);
        Self { len, ..self }
    }

    /// The parent of entry `index`; nobody, past the last.
    #[inline(always)]
    pub fn parent(self, index: u32) -> Parent {
        // SAFETY: the entry exists, and starts with a parent.
        if index < self.len { Parent(unsafe { Number::new(self.address(index)) }.get()) } else { Parent::NOBODY }
    }
}
