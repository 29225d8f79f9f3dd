//! How a group or a loop lays out its children in its block of the pool.

use super::function::Function;
use super::value::words_of;

/// Where the children of a range find their arguments and leave their results, packed in a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form(pub u32);

impl Form {
    const LOOP: u32 = 1 << 31;
    /// The block holds two words for each child: the address of its entry in some thread's group, and its arguments'
    /// size.
    pub const TABLE: Self = Self(0);

    /// The range's block is a [`LoopBlock`], and its children all take `path`.
    #[inline(always)]
    pub fn of_loop(path: u32) -> Self {
        Self(Self::LOOP | path)
    }

    /// The block holds `stride` words for each child: its path, then arguments that its result replaces.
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
