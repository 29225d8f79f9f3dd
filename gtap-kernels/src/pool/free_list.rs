//! A lock-free stack of free blocks.
//!
//! The head holds the top block's address in its low half and a count of changes in its high half,
//! so a pop that read a stale `next` fails its compare-and-swap. A free block's first word holds the
//! next one's address.

use crate::sys::Atomics;

#[inline(always)]
fn changed(head: u64, top: u32) -> u64 {
    (head & !u64::from(u32::MAX)).wrapping_add(1 << 32) | u64::from(top)
}

/// What came of trying to pop.
#[derive(Debug, PartialEq, Eq)]
pub enum Pop {
    /// The block, and whether it was the last.
    Block(u32, bool),
    Empty,
    /// Another thread changed the list first.
    Lost,
}

/// Pushes `block`, and says whether the list was empty; `None` if another thread changes the list first.
#[inline(always)]
pub fn try_push(memory: impl Atomics, list: u32, block: u32) -> Option<bool> {
    let head = memory.load64(list);
    memory.store(block, head as u32);
    // Release: the link, and the last owner's use of the block, come before the next owner's.
    memory.fence();
    (memory.compare_swap64(list, head, changed(head, block)) == head).then_some(head as u32 == 0)
}

#[inline(always)]
pub fn try_pop(memory: impl Atomics, list: u32) -> Pop {
    // Acquire: pairs with the fence in `try_push`. Later changes to the head are all
    // read-modify-writes, so they carry that release forward.
    let head = memory.load_acquire64(list);
    let top = head as u32;
    if top == 0 {
        return Pop::Empty;
    }
    let next = memory.load(top);
    if memory.compare_swap64(list, head, changed(head, next)) == head { Pop::Block(top, next == 0) } else { Pop::Lost }
}
