//! The free lists, which all workers share.

use super::class::{Chain, Class};
use crate::abi::control;
use crate::abi::pool::{CELLS, COUNT_WORDS, cells_of};
use crate::protocol::free_list::FreeList;
use crate::run::Context;
use crate::sys::{self, Address, Atomic, Global, Local, Memory};
use crate::tuning::{FEW_STOCKED, FREE_LIST_TRIES, FREE_LISTS_AT_ONCE, LISTS_A_CELL, SMALL_CLASSES};

/// The free lists of one class that exists. A small class has many, and a count of those that are stocked.
#[derive(Clone, Copy)]
pub(super) struct Lists {
    pub context: Context,
    pub class: Class,
}

impl Lists {
    #[inline(always)]
    pub fn len(self) -> u32 {
        if self.class.is_small() { cells_of(self.class.0).1 * LISTS_A_CELL } else { 1 }
    }

    /// The address of the head of list `number`, modulo their number.
    #[inline(always)]
    fn head(self, number: u32) -> u32 {
        let index = match self.class.0.checked_sub(SMALL_CLASSES) {
            None => cells_of(self.class.0).0 * LISTS_A_CELL + (number & (self.len() - 1)),
            Some(large) => CELLS * LISTS_A_CELL + large,
        };
        control::FREE_LISTS + COUNT_WORDS + 2 * index
    }

    #[inline(always)]
    fn list(self, number: u32) -> FreeList<Global> {
        // SAFETY: the control words have a pair for each list of each class that exists.
        unsafe { FreeList::new(self.context.pool(), self.head(number)) }
    }

    /// A small class's count of its lists that are not empty. It is only a hint, so relaxed.
    #[inline(always)]
    fn stocked(self) -> Option<impl Atomic<u32>> {
        let at = control::FREE_LISTS + self.class.0 * control::LINE;
        // SAFETY: the control words have a line for each small class's count.
        self.class.is_small().then(|| unsafe { self.context.pool().atomic(at) })
    }

    /// A list's number at random, so that lanes rarely meet, and none fills while others stay empty.
    #[inline(always)]
    fn any(self) -> u32 {
        let thread = self.context.worker() << 10 | sys::block::thread();
        let mixed = thread.wrapping_mul(0x9e37_79b9).wrapping_add(sys::ticks().wrapping_mul(0x85eb_ca6b));
        (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 16
    }

    #[inline(always)]
    pub fn push(self, chain: Chain) {
        Local::fence();
        chain.seal(self.context.pool());
        // Whoever loses a race for one list tries another: retrying the same one does not scale.
        loop {
            // SAFETY: whoever holds a chain owns its blocks, and this is the chain's last use.
            if let Some(was_empty) = unsafe { self.list(self.any()).try_push(chain.first()) } {
                if let Some(count) = self.stocked().filter(|_| was_empty) {
                    count.add(1);
                }
                return;
            }
        }
    }

    /// The chain on top of the first list that `next_list` names and that still has one.
    #[inline(always)]
    pub fn pop(self, next_list: impl FnMut() -> Option<FreeList<Global>>) -> Option<Chain> {
        let (block, was_last) = FreeList::pop(next_list)?;
        if let Some(count) = self.stocked().filter(|_| was_last) {
            count.add(u32::MAX);
        }
        // SAFETY: the pop gave this lane the block, which `push` sealed.
        Some(unsafe { Chain::new(block) }.reopen(self.context.pool()))
    }

    #[inline(always)]
    fn if_stocked(self, number: u32) -> Option<FreeList<Global>> {
        Some(self.list(number)).filter(|list| list.is_stocked())
    }

    /// A list that was not empty just now, unless few are. It reads the heads of several together.
    ///
    /// A fixed number of tries would let memory grow with the number of requests, since some always miss.
    #[inline(always)]
    pub fn find_stocked(self) -> Option<FreeList<Global>> {
        const AT_ONCE: u32 = FREE_LISTS_AT_ONCE;
        let Some(count) = self.stocked() else { return self.if_stocked(0) };
        for _ in 0..FREE_LIST_TRIES {
            sys::rolled();
            let number = self.any();
            let (pool, head) = (self.context.pool(), self.head(number & !(AT_ONCE - 1)));
            // SAFETY: a small class's lists are a multiple of `AT_ONCE`, so the whole group is its own.
            let list = |from: Global, head| unsafe { FreeList::new(from, head) };
            let all_stocked = count.load() as i32;
            let stocked = (0..AT_ONCE)
                .fold(0u32, |stocked, index| stocked | u32::from(list(pool.at(head), 2 * index).is_stocked()) << index);
            if stocked != 0 {
                // Always taking the first would keep that one nearly empty, and fought over.
                let skipped = number % AT_ONCE;
                let ahead = ((stocked << AT_ONCE | stocked) >> skipped).trailing_zeros();
                return Some(list(pool, head + 2 * ((skipped + ahead) % AT_ONCE)));
            }
            if all_stocked < (self.len() / FEW_STOCKED) as i32 {
                break;
            }
        }
        None
    }

    /// A chain from any list at all that has one.
    #[inline(always)]
    pub fn search(self) -> Option<Chain> {
        let first = self.any();
        let mut numbers = first..first + self.len();
        self.pop(|| {
            let is_worth_it = |_: &u32| {
                sys::rolled();
                self.stocked().is_none_or(|count| count.load() as i32 > 0)
            };
            numbers.by_ref().take_while(is_worth_it).find_map(|number| self.if_stocked(number))
        })
    }

    /// Empties list `number`, and calls `f` with each of its chains.
    #[inline(always)]
    pub fn drain(self, number: u32, mut f: impl FnMut(Chain)) {
        let (pool, mut block) = (self.context.pool(), self.list(number).take_all());
        if let Some(count) = self.stocked().filter(|_| block != 0) {
            count.add(u32::MAX);
        }
        while block != 0 {
            sys::rolled();
            // SAFETY: this lane now owns the list's blocks, each of which `push` sealed and linked to the next.
            let (chain, next) = unsafe { (Chain::new(block).reopen(pool), pool.atomic(block).load()) };
            f(chain);
            block = next;
        }
    }
}
