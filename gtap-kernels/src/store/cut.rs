//! Cutting a range among many workers at once.
//!
//! The giver describes the cut in one block of the pool, and gives its address to every taker, each of
//! which [draws](crate::protocol::draw) a piece. So a loop reaches the whole grid in one step.

use super::ranges::{Range, Ranges};
use crate::abi::RANGE_WORDS;
use crate::pool::{self, Class};
use crate::protocol::draw::draw;
use crate::run::{Context, Ended};
use crate::sys::{self, Address, Global, Memory, Numbers};
use crate::task::Tasks;

/// Set in the address of a cut, to tell it from a packet's.
const CUT: u32 = 1;

/// The words of a cut: the pieces not yet drawn, its [`Sizes`], then the range.
const LEFT: u32 = 0;
const SHORT: u32 = 1;
const LONGER: u32 = 2;
const RANGE: u32 = 3;
const WORDS: u32 = RANGE + RANGE_WORDS;
const CLASS: Class = Class::holding(WORDS as u64);

/// Each piece has `short` children, and the first `longer` pieces have a batch more.
#[derive(Clone, Copy)]
struct Sizes {
    short: u32,
    longer: u32,
}

impl Sizes {
    #[inline(always)]
    fn piece<P: Tasks>(self, range: Range, number: u32) -> Range {
        let start = |number: u32| range.next + number * self.short + number.min(self.longer) * range.batch::<P>();
        Range { next: start(number), end: range.end.min(start(number + 1)), ..range }
    }
}

/// Whether what came from the exchange is a cut, or a packet.
#[inline(always)]
pub fn is_cut(gift: u32) -> bool {
    gift & CUT != 0
}

/// A block for a cut, as takers will find it in the exchange.
#[inline(always)]
pub fn allocate(context: Context) -> Result<u32, Ended> {
    match sys::leader(|| pool::try_allocate(context, CLASS)) {
        0 => Err(Ended),
        block => Ok(block | CUT),
    }
}

/// Cuts the oldest range into piece 0, which stays, and one for each of the `takers`.
///
/// # Safety
/// The cut is new. The range has a public parent and more batches than takers, each of which gets the cut once.
#[inline(always)]
pub unsafe fn describe<P: Tasks>(context: Context, ranges: &Ranges<P>, cut: u32, takers: u32) {
    // SAFETY: there is a range, and the cut's block is this worker's alone until it is given.
    let (range, words): (_, Numbers<WORDS, Global>) =
        unsafe { (Range::read(ranges.entry(0)), Numbers::new(context.pool().at(cut - CUT))) };
    let batches = (range.end - range.next).div_ceil(range.batch::<P>());
    let sizes = Sizes { short: batches / (takers + 1) * range.batch::<P>(), longer: batches % (takers + 1) };
    sys::sync();
    sys::first(1, |_| {
        words.set(LEFT, takers);
        words.set(SHORT, sizes.short);
        words.set(LONGER, sizes.longer);
        range.write(words.part(RANGE));
        // SAFETY: every piece has a batch, and the takers get the others.
        unsafe { ranges.end_oldest_at(sizes.piece::<P>(range, 0).end) };
    });
}

/// Pushes one piece of a cut.
///
/// # Safety
/// The exchange gave this worker the cut, and there is room for a range.
#[inline(always)]
pub unsafe fn take_piece<P: Tasks>(context: Context, ranges: &mut Ranges<P>, cut: u32) {
    let block = context.pool().at(cut - CUT);
    // SAFETY: the block lasts until this worker has drawn. Takers only read it, but for the counter, which is atomic.
    let (words, left): (Numbers<WORDS, Global>, _) = unsafe { (Numbers::new(block), block.atomic(LEFT)) };
    let (range, sizes) = (Range::read(words.part(RANGE)), Sizes { short: words.get(SHORT), longer: words.get(LONGER) });
    let (number, len) = (draw(left), ranges.len());
    sys::first(1, |_| {
        // SAFETY: there is room for the entry.
        sizes.piece::<P>(range, number).write(unsafe { ranges.entry(len) });
        if number == 1 {
            // SAFETY: every other taker has drawn, and so has finished reading.
            unsafe { pool::free(context, cut - CUT, CLASS) };
        }
    });
    // SAFETY: the new entry was written above.
    unsafe { ranges.set_len(len + 1) };
    sys::sync();
}
