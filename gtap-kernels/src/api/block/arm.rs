//! Telling apart the ways by which the threads of a block or a warp came to one barrier.
//!
//! A barrier is known by its place in the source, and one inside a plain function has the same place
//! for every caller. So `#[task]` marks each branch and loop of a task that hands its `Block` or `Warp` on.

use crate::task::Mode;
use crate::task::block::Area;

/// Lives while a thread is in the branch or loop body that has the mark `MARK`.
///
/// A thread's marks are combined by exclusive or. A task that waits inside an arm leaves its mark on
/// one worker and takes it off another, but does so on all threads alike, and only differences count.
pub struct Arm<const MARK: u32, M: Mode>(Area<M>);

impl<const MARK: u32, M: Mode> Arm<MARK, M> {
    /// # Safety
    /// It is made and dropped by a thread of a block task or a warp task, in mode `M`.
    #[inline(always)]
    pub unsafe fn enter() -> Self {
        // SAFETY: such a task's worker has an area.
        let area = unsafe { Area::current() };
        area.toggle_mark(MARK);
        Self(area)
    }
}

impl<const MARK: u32, M: Mode> Drop for Arm<MARK, M> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.toggle_mark(MARK);
    }
}
