//! The lengths of a program's stacks, or of its ready lists.

use core::marker::PhantomData;

use crate::sys::{self, Address, Local, Number, PerLane, Subset, invariant};
use crate::task::Tasks;
use crate::tuning::{LISTS_IN_REGISTERS, LISTS_TRIED_IN_TURN};

/// A few lengths stay in registers, and are saved to their words around the slow path. Many stay in their words.
pub(super) struct Lengths<P> {
    few: [u32; LISTS_IN_REGISTERS],
    words: Local,
    program: PhantomData<P>,
}

impl<P: Tasks> Lengths<P> {
    const FEW: bool = P::SHAPE.lists as usize <= LISTS_IN_REGISTERS;

    /// # Safety
    /// `words` has a word for each list, which started as zero and which nothing else uses.
    #[inline(always)]
    pub unsafe fn new(words: Local) -> Self {
        Self { few: [0; LISTS_IN_REGISTERS], words, program: PhantomData }
    }

    /// # Safety
    /// The program has that list.
    #[inline(always)]
    unsafe fn word(&self, list: u32) -> Number {
        // SAFETY: `new` was given a word for each list.
        unsafe { Number::new(self.words.at(list)) }
    }

    /// One length, for a `list` that the compiler knows: only constant indices keep an array in registers.
    #[inline(always)]
    pub fn of(&self, list: u32) -> u32 {
        assert!(list < P::SHAPE.lists);
        // SAFETY: the list was checked just now.
        if Self::FEW { self.few[list as usize] } else { unsafe { self.word(list) }.get() }
    }

    #[inline(always)]
    pub fn total(&self) -> u32 {
        let mut total = 0;
        for list in 0..P::SHAPE.lists {
            total += self.of(list);
        }
        total
    }

    /// # Safety
    /// The program has that list.
    #[gtap_macros::inlined]
    pub unsafe fn get(&self, list: u32) -> u32 {
        invariant!(list < P::SHAPE.lists, "the program has no list {list}");
        if !Self::FEW {
            // SAFETY: the list exists, so it has a word.
            return unsafe { self.word(list) }.get();
        }
        let mut found = self.few[0];
        for other in 0..P::SHAPE.lists {
            found = if other == list { self.few[other as usize] } else { found };
        }
        found
    }

    /// # Safety
    /// The program has that list.
    #[gtap_macros::inlined]
    pub unsafe fn set(&mut self, list: u32, len: u32) {
        if Self::FEW {
            for other in 0..P::SHAPE.lists {
                let slot = &mut self.few[other as usize];
                *slot = if other == list || P::SHAPE.lists == 1 { len } else { *slot };
            }
        } else {
            sys::sync();
            // SAFETY: the list exists, so it has a word.
            sys::first(1, |_| unsafe { self.word(list) }.set(len));
            sys::sync();
        }
    }

    /// Calls `f` with each length that is kept in a register, and its word.
    #[inline(always)]
    pub fn registers(&mut self, mut f: impl FnMut(&mut u32, Number)) {
        for list in 0..if Self::FEW { P::SHAPE.lists } else { 0 } {
            // SAFETY: the loop covers only the program's lists.
            let word = unsafe { self.word(list) };
            f(&mut self.few[list as usize], word);
        }
    }
}

/// A list that the compiler knows to be 0 when there is only one.
#[inline(always)]
pub(super) fn known<P: Tasks>(list: u32) -> u32 {
    if P::SHAPE.lists == 1 { 0 } else { list }
}

/// Calls `f` with each list that `lanes` name, and perhaps others of the program's, and the lanes that name it.
#[gtap_macros::inlined]
pub(super) fn by_list<P: Tasks>(mut lanes: Subset, lists: &PerLane<u32>, mut f: impl FnMut(u32, Subset)) {
    if P::SHAPE.lists == 1 {
        return f(0, lanes);
    }
    if P::SHAPE.lists <= LISTS_TRIED_IN_TURN {
        return (0..P::SHAPE.lists).for_each(|list| f(list, lanes.filter(|lane| lists[lane] == list)));
    }
    while let mask @ 1.. = lanes.mask() {
        let list = lists.on(mask.trailing_zeros());
        let same = lanes.filter(|lane| lists[lane] == list);
        f(list, same);
        lanes = lanes.without(same);
    }
}
