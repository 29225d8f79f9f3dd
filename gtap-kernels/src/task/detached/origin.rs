//! Where a detached child finds the [trail](crate::abi::span) that leads to it, having no parent's frame to look in.

use super::{ARGUMENTS, Detached, DetachedTask, SIZE};
use crate::abi::span::TURN;
use crate::pool::{self, Class};
use crate::run::{Context, setting};
use crate::sys::{self, Address, Global, Lane, Number, Numbers};

/// The size of the block of a child with `words` of arguments, after which comes its trail.
#[inline(always)]
fn class_of(words: u32) -> Class {
    Class::holding((ARGUMENTS + words + setting!(span.legs)).into())
}

/// A detached child's block, which in a run that measures its span lasts until the child has read its trail.
#[derive(Clone, Copy)]
pub struct Origin(pub u32);

impl Origin {
    #[inline(always)]
    pub fn of(task: DetachedTask) -> Self {
        Self(task.arguments - ARGUMENTS)
    }

    /// # Safety
    /// The block is this lane's.
    #[inline(always)]
    pub unsafe fn trail(self, context: Context) -> Global {
        context.pool().at(self.0 + ARGUMENTS + Detached(context).fields(self.0).get(SIZE))
    }

    /// # Safety
    /// The block is this lane's, has left its chain, and is not read again.
    #[inline(never)]
    pub unsafe fn free(self, context: Context) {
        // SAFETY: `Origins::allocate` made it with this class.
        unsafe { pool::free(context, self.0, class_of(Detached(context).fields(self.0).get(SIZE))) };
    }
}

/// For each lane, a list of the children that its segment has detached, and that have no trail yet. The first word
/// of each one's trail links the list. Between batches all are empty.
#[derive(Clone, Copy)]
pub struct Origins {
    context: Context,
    words: Numbers<{ TURN + 1 }>,
}

impl Origins {
    /// # Safety
    /// The run measures its span.
    #[inline(always)]
    pub unsafe fn of(context: Context) -> Self {
        // SAFETY: such a run's workers have the area, which starts with these words.
        Self { context, words: unsafe { Numbers::new(context.local().at(setting!(span.area))) } }
    }

    /// It comes before all else.
    #[inline(always)]
    pub fn clear(self) {
        sys::spread(TURN + 1, |word| self.words.set(word, 0));
    }

    /// Says whose segment is about to run, where lanes take turns.
    #[inline(always)]
    pub fn begin_turn(self, lane: Lane) {
        self.words.set(TURN, lane.index());
    }

    /// A block for a child with `words` of arguments, on the list of the caller's lane. A block's threads share lane 0's.
    ///
    /// # Safety
    /// The run measures its span.
    #[inline(never)]
    pub(super) unsafe fn allocate(context: Context, words: u32) -> u32 {
        // SAFETY: the run measures its span.
        let (lists, block) = (unsafe { Self::of(context) }.words, pool::allocate(context, class_of(words)));
        let mut own = lists.get(TURN);
        if sys::LANES_IN_STEP && setting!(block_threads) == 0 {
            sys::each(|lane| own = lane.index());
        }
        // SAFETY: the block is new, and has room for a trail after the arguments.
        unsafe { Number::new(context.pool().at(block + ARGUMENTS + words)) }.set(lists.at(own).swap(block));
        block
    }

    /// Empties the list of a lane whose segment has ended, and has `fill` write each child's trail.
    #[inline(always)]
    pub fn drain(self, lane: u32, mut fill: impl FnMut(Global)) {
        let mut block = self.words.get(lane);
        while block != 0 {
            sys::rolled();
            // SAFETY: the children of a list are still in this worker's chains, and `allocate` wrote each one's link.
            let trail = unsafe {
                let trail = Origin(block).trail(self.context);
                block = Number::new(trail).get();
                trail
            };
            self.words.set(lane, block);
            fill(trail);
        }
    }
}
