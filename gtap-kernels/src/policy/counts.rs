//! All that the policy knows of a worker.

use crate::abi::{Capacity, Shape};

/// A worker's counts. They are methods so that each is read only where a decision needs it.
///
/// The policy asks for a list only in loops that the compiler unrolls.
pub trait Counts {
    const SHAPE: Shape;

    fn capacity(&self) -> Capacity;
    /// The unstarted tasks on a list, and its frames that are ready to resume.
    fn unstarted(&self, list: u32) -> u32;
    fn ready(&self, list: u32) -> u32;
    /// Whether the last batch of starts on a list had children. Any list may be asked for.
    fn spawns(&self, list: u32) -> bool;
    /// Whether a list is a walk's, of which a batch runs only the newest task.
    fn is_walk(&self, list: u32) -> bool;
    /// Whether its tasks each take a whole warp, so that one is a batch.
    fn is_by_warp(&self, list: u32) -> bool;
    fn free_frames(&self) -> u32;
    fn ranges(&self) -> u32;
    fn oldest_range_batches(&self) -> u32;
    /// Of the oldest 32 ranges: the lanes that their children need, counting at most a batch of each; and how many of
    /// the oldest have no more than a batch between them.
    fn survey_ranges(&self) -> (u32, u32);
    /// Finished children of public frames that have not been counted off.
    fn completions(&self) -> u32;
    /// Packets in the backlog.
    fn packets(&self) -> u32;
    fn detached(&self) -> u32;

    fn workers(&self) -> u32;
    fn is_check_due(&self) -> bool;
    fn batches_are_long(&self) -> bool;
    /// The packets that other workers could use.
    fn wanted(&self) -> u32;
    /// The number of unstarted tasks from which some should be given; `u32::MAX` if none are wanted.
    fn give_at(&self) -> u32;
}

/// The number and length of the longest of the lists that `len` measures.
#[inline(always)]
pub(super) fn longest<C: Counts>(len: impl Fn(u32) -> u32) -> (u32, u32) {
    let mut best = (0, 0);
    for list in 0..C::SHAPE.lists {
        let len = len(list);
        best = if list == 0 || len > best.1 { (list, len) } else { best };
    }
    best
}

#[inline(always)]
pub(super) fn total<C: Counts>(len: impl Fn(u32) -> u32) -> u32 {
    let mut total = 0;
    for list in 0..C::SHAPE.lists {
        total += len(list);
    }
    total
}
