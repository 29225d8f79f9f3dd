//! Names for amounts of work, in which the policy tells the other parts what to do.

use super::sharing::MAX_PATHS;

/// Up to [`Shape::batch`](crate::abi::Shape) segments on one path: all starts, or all resumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    pub path: u32,
    pub resume: bool,
    pub count: u32,
}

/// The policy's choice of a batch: the newest entry of a list, and others on its path, up to `count` in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub list: u32,
    pub resume: bool,
    pub count: u32,
}

/// One of a worker's stacks: the unstarted tasks of a list, or the ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack(pub u32);

impl Stack {
    pub const RANGES: Self = Self(MAX_PATHS as u32);
}

/// The oldest entries of a stack: `packets` lots of `each`, at most 32 in all. With several packets,
/// `each` is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Portion {
    pub stack: Stack,
    pub each: u32,
    pub packets: u32,
}

impl Portion {
    #[inline(always)]
    pub fn one(stack: Stack, each: u32) -> Self {
        Self { stack, each, packets: 1 }
    }

    #[inline(always)]
    pub fn entries(self) -> u32 {
        self.each * self.packets
    }
}
