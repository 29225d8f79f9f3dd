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

#[inline(always)]
pub fn push(memory: impl Atomics, list: u32, block: u32) {
    let mut head = memory.load64(list);
    loop {
        memory.store(block, head as u32);
        // Release: the link, and the last owner's use of the block, come before the next owner's.
        memory.fence();
        match memory.compare_swap64(list, head, changed(head, block)) {
            found if found == head => return,
            found => head = found,
        }
    }
}

#[inline(always)]
pub fn pop(memory: impl Atomics, list: u32) -> Option<u32> {
    let mut head = memory.load64(list);
    while head as u32 != 0 {
        // Acquire: pairs with the fence in `push`. Later changes to the head are all
        // read-modify-writes, so they carry that release forward.
        memory.fence();
        match memory.compare_swap64(list, head, changed(head, memory.load(head as u32))) {
            found if found == head => return Some(head as u32),
            found => head = found,
        }
    }
    None
}
