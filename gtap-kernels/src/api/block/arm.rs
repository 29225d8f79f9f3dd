//! Telling apart the ways by which the threads of a block or a warp came to one barrier.
//!
//! A barrier is known by its place in the source, and one inside a plain function has the same place
//! for every caller. So `#[task]` marks each branch and loop of a task that hands its `Block` or `Warp` on.

use crate::task::block::Area;

/// Lives while a thread is in the branch or loop body that has the mark `MARK`.
///
/// A thread's marks are combined by exclusive or. A task that waits inside an arm leaves its mark on
/// one worker and takes it off another, but does so on all threads alike, and only differences count.
pub struct Arm<const MARK: u32, const IS_WARP: bool>(());

impl<const MARK: u32, const IS_WARP: bool> Arm<MARK, IS_WARP> {
    /// # Safety
    /// It is made and dropped by a thread of a warp task if `IS_WARP`, and else of a block task.
    #[inline(always)]
    pub unsafe fn enter() -> Self {
        // SAFETY: such a task's worker has an area.
        unsafe { Area::current(IS_WARP) }.toggle_mark(MARK);
        Self(())
    }
}

impl<const MARK: u32, const IS_WARP: bool> Drop for Arm<MARK, IS_WARP> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: it is dropped by the same kind of task that made it.
        unsafe { Area::current(IS_WARP) }.toggle_mark(MARK);
    }
}
