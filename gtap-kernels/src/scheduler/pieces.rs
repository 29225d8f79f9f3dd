//! Cutting a range among many workers at once: the draw protocol of `docs/protocols.md`.
//!
//! The giver describes the cut in one block of the pool, and gives its address to every taker. So a
//! loop reaches the whole grid in one step.

use super::ledger::Count;
use super::{Ended, Worker};
use crate::pool::{self, Class};
use crate::program::Tasks;
use crate::range::Range;
use crate::sys::{self, Atomics, Global};

/// Set in the address of a cut, to tell it from a packet's.
pub const CUT: u32 = 1;

/// The words of a cut: the pieces not yet drawn, its [`Sizes`], then the range.
const LEFT: u32 = 0;
const SHORT: u32 = 1;
const LONGER: u32 = 2;
const RANGE: u32 = 3;
const CLASS: Class = Class::holding((RANGE + Range::WORDS) as u64);

/// Each piece has `short` children, and the first `longer` pieces have a batch more.
#[derive(Clone, Copy)]
struct Sizes {
    short: u32,
    longer: u32,
}

/// The number of a piece that nobody else gets. The worker that draws 1 owns the cut's block.
///
/// Release: this worker's reads of the cut come before the draw. Acquire: every draw is a
/// read-modify-write, so the last one carries all the releases to the worker that frees the block.
#[inline(always)]
pub fn draw(memory: impl Atomics, left: u32) -> u32 {
    sys::sync();
    sys::leader(|| memory.add_ordered(left, u32::MAX))
}

impl<P: Tasks> Worker<P> {
    #[inline(always)]
    fn piece(range: Range, sizes: Sizes, number: u32) -> Range {
        let start = |number: u32| range.next + number * sizes.short + number.min(sizes.longer) * Self::BATCH;
        Range { next: start(number), end: range.end.min(start(number + 1)), ..range }
    }

    /// The batches in the oldest range.
    #[inline(always)]
    pub(super) fn oldest_batches(&self) -> u32 {
        Range::len_at(self.tier.range(0)).div_ceil(Self::BATCH)
    }

    /// A block for a cut, as takers will find it in the exchange.
    #[inline(always)]
    pub(super) fn new_cut(&self) -> Result<u32, Ended> {
        match sys::leader(|| pool::try_allocate(self.context, CLASS)) {
            0 => Err(Ended),
            block => Ok(block | CUT),
        }
    }

    /// Cuts the oldest range, whose parent is public, into piece 0 for this worker and one for each taker.
    #[inline(always)]
    pub(super) fn describe_cut(&self, cut: u32, takers: u32) {
        let (range, batches) = (Range::read(self.tier.range(0)), self.oldest_batches());
        let sizes = Sizes { short: batches / (takers + 1) * Self::BATCH, longer: batches % (takers + 1) };
        let cut = self.context.pool.at(cut - CUT);
        sys::sync();
        sys::first(1, |_| {
            cut.set(LEFT, takers);
            cut.set(SHORT, sizes.short);
            cut.set(LONGER, sizes.longer);
            (RANGE..).zip(range.words()).for_each(|(word, value)| cut.set(word, value));
            self.tier.range(0).at(Range::END).set(Self::piece(range, sizes, 0).end);
        });
    }

    /// Pushes one piece of a cut.
    #[inline(always)]
    pub(super) fn take_piece(&mut self, cut: u32) {
        let words: Global = self.context.pool.at(cut - CUT);
        let range = Range::from_words(|word| words.get(RANGE + word));
        let sizes = Sizes { short: words.get(SHORT), longer: words.get(LONGER) };
        let number = draw(words, LEFT);
        self.ledger().add(Count::Steals, 1);
        self.recorder.note_stolen();
        sys::first(1, |_| {
            Self::piece(range, sizes, number).write(self.tier.range(self.tier.ranges));
            if number == 1 {
                pool::free(self.context, cut - CUT, CLASS);
            }
        });
        self.tier.ranges += 1;
        sys::sync();
    }
}
