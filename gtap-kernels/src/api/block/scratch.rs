//! Typed access to a block's shared memory.

use core::marker::PhantomData;
use core::ops::{Range, RangeBounds};

use bytemuck::Pod;

use crate::api::memory::{bounds, pieces};
use crate::sys::{Address, Local, Number};

/// Fast memory that the threads of a block or a warp share, from [`Block::scratch`](crate::Block::scratch) or
/// [`Warp::scratch`](crate::Warp::scratch).
///
/// Any thread may read or write any element. A read is sure to see another thread's write only
/// after a [barrier](crate::Block::barrier); without one it gets some mixture of old and new bytes.
///
/// It is not `Send`, so the compiler refuses to keep one across a wait.
#[derive(Clone, Copy)]
pub struct BlockScratch<T> {
    start: Local,
    /// The offset of the first element, in bytes, and the number of elements.
    offset: u32,
    len: u32,
    elements: PhantomData<*mut T>,
}

impl<T: Pod> BlockScratch<T> {
    const SIZE: u32 = {
        assert!(size_of::<T>() > 0, "scratch cannot hold a type of size zero");
        size_of::<T>() as u32
    };

    /// # Safety
    /// `start` is aligned to 16 bytes, and the `bytes` from there on are initialised and used only through this type.
    #[inline(always)]
    pub(super) unsafe fn new(start: Local, bytes: u32) -> Self {
        Self { start, offset: 0, len: bytes / Self::SIZE, elements: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    #[track_caller]
    fn byte_of(self, index: usize) -> u32 {
        assert!(
            index < self.len(),
            "the index is past the end of the block's scratch: check it, or raise `block_scratch`"
        );
        self.offset + index as u32 * Self::SIZE
    }

    /// Reads an element.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        // SAFETY: the element is in bounds and aligned.
        unsafe { pieces::read_local(self.start, self.byte_of(index)) }
    }

    /// Writes an element.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: the element is in bounds and aligned.
        unsafe { pieces::write_local(self.start, self.byte_of(index), value) }
    }

    /// The elements in `range`.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let Range { start, end } = bounds(range, self.len());
        assert!(
            start <= end && end <= self.len(),
            "the range is outside the block's scratch: check it, or raise `block_scratch`"
        );
        Self { offset: self.offset + start as u32 * Self::SIZE, len: (end - start) as u32, ..self }
    }

    /// The first `len` elements, and the rest as elements of any type, from the next 16-byte boundary.
    ///
    /// # Panics
    /// If there are fewer than `len`.
    #[inline(always)]
    #[track_caller]
    pub fn split_off<U: Pod>(self, len: usize) -> (Self, BlockScratch<U>) {
        assert!(len <= self.len(), "the block's scratch is too small: raise `block_scratch`");
        let end = self.offset + self.len * Self::SIZE;
        let offset = (self.offset + len as u32 * Self::SIZE).next_multiple_of(16);
        let rest = BlockScratch {
            start: self.start,
            offset,
            len: end.saturating_sub(offset) / BlockScratch::<U>::SIZE,
            elements: PhantomData,
        };
        (Self { len: len as u32, ..self }, rest)
    }
}

macro_rules! atomics {
    ($($doc:literal $name:ident = $operation:ident;)*) => {
        /// Atomics, which give the value that the element had. They are relaxed, and panic if `index` is out of bounds.
        impl BlockScratch<u32> {$(
            #[doc = $doc]
            #[inline(always)]
            #[track_caller]
            pub fn $name(self, index: usize, value: u32) -> u32 {
                // SAFETY: the element is a word of the scratch, all of which holds numbers.
                unsafe { Number::new(self.start.at(self.byte_of(index) / 4)) }.$operation(value)
            }
        )*}
    };
}

atomics! {
    "Adds `value`, wrapping." fetch_add = add;
    "Writes `value` if it is less." fetch_min = min;
    "Writes `value` if it is greater." fetch_max = max;
    "Keeps the bits that `value` has." fetch_and = and;
    "Sets the bits that `value` has." fetch_or = or;
    "Writes `value`." exchange = swap;
}
