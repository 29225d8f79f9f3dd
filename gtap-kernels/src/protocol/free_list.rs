//! A lock-free stack of free blocks.
//!
//! The head holds the top block's address in its low half and a count of changes in its high half,
//! so a pop that read a stale `next` fails its compare-and-swap. A free block's first word holds the
//! next one's address.

use crate::sys::{Atomic, Memory};

#[inline(always)]
fn changed(head: u64, top: u32) -> u64 {
    (head & !u64::from(u32::MAX)).wrapping_add(1 << 32) | u64::from(top)
}

/// A stack, all of whose blocks stay in the memory for the whole run, whoever owns them.
#[derive(Clone, Copy)]
pub struct FreeList<M> {
    memory: M,
    head: u32,
}

impl<M: Memory> FreeList<M> {
    /// # Safety
    /// The two words at `head`, which is even, start as zero, and are used only as this list.
    #[inline(always)]
    pub unsafe fn new(memory: M, head: u32) -> Self {
        Self { memory, head }
    }

    #[inline(always)]
    fn head(self) -> impl Atomic<u64> {
        // SAFETY: `new` was given an aligned pair of words that only this list uses.
        unsafe { self.memory.atomic64(self.head) }
    }

    /// Whether it had a block just now. It is only a hint, so relaxed.
    #[inline(always)]
    pub fn is_stocked(self) -> bool {
        self.head().load() as u32 != 0
    }

    /// Pushes `block`, and says whether the list was empty; `None` if another thread changes the list first.
    ///
    /// # Safety
    /// The caller owns the block, and gives it up if this succeeds.
    #[inline(always)]
    pub unsafe fn try_push(self, block: u32) -> Option<bool> {
        let head = self.head().load();
        // SAFETY: the block is the caller's. A stale pop may be reading its first word, atomically.
        unsafe { self.memory.atomic(block) }.store(head as u32);
        // Release: the link, and the last owner's use of the block, come before the next owner's.
        self.memory.fence();
        (self.head().compare_swap(head, changed(head, block)) == head).then_some(head as u32 == 0)
    }

    /// Empties the list, and gives its top block, or zero. Acquire: as in [`pop`](Self::pop).
    #[inline(always)]
    pub fn take_all(self) -> u32 {
        while self.is_stocked() {
            let head = self.head().load_acquire();
            if self.head().compare_swap(head, changed(head, 0)) == head {
                return head as u32;
            }
        }
        0
    }

    /// Pops a block from the first list that `next_list` names and that still has one, and says whether it
    /// was that list's last.
    ///
    /// An acquire empties a multiprocessor's L1 cache, so `next_list` names only lists that it has just
    /// seen [stocked](Self::is_stocked).
    #[inline(always)]
    pub fn pop(mut next_list: impl FnMut() -> Option<Self>) -> Option<(u32, bool)> {
        loop {
            let list = next_list()?;
            // Acquire: pairs with the fence in `try_push`. Later changes to the head are all
            // read-modify-writes, so they carry that release forward.
            let head = list.head().load_acquire();
            let top = head as u32;
            if top != 0 {
                // SAFETY: the block was pushed, so it is in the memory. If another thread has taken it
                // meanwhile, the swap fails and what was read is dropped.
                let next = unsafe { list.memory.atomic(top) }.load();
                if list.head().compare_swap(head, changed(head, next)) == head {
                    return Some((top, next == 0));
                }
            }
        }
    }
}
