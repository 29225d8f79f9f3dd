//! The part of a block-mode worker's memory that all its threads use.
//!
//! In order: two barrier sites, a word for each thread's count of barriers, a cell for each thread's
//! part in a collective, the scratch, and the scheduler's mailbox.

use crate::abi::{Shape, header};
use crate::context::setting;
use crate::sys::{self, Local};

/// Words of a thread's cell.
pub const CELL_WORDS: u32 = 4;
const TURNS: u32 = 4;

pub const fn words(shape: &Shape, threads: u32, scratch_words: u32) -> u32 {
    scratch_at(threads) + scratch_words + super::segment::mailbox_words(shape)
}

const fn scratch_at(threads: u32) -> u32 {
    TURNS + threads * (1 + CELL_WORDS)
}

/// Zeroes it, so that nothing ever reads an uninitialised word.
#[inline(always)]
pub fn clear(area: Local, shape: &Shape, threads: u32, scratch_words: u32) {
    sys::spread(words(shape, threads, scratch_words), |word| area.at(word).set(0));
}

#[inline(always)]
fn area() -> Local {
    Local::origin().at(Local::origin().at(header::COLLECTIVE).get())
}

/// Where thread 0 says which barrier it is at. Barriers use the two words in turn, so that it
/// cannot overwrite one before the slowest thread has read it.
#[inline(always)]
pub fn next_site() -> Local {
    let area = area();
    let turns = area.at(TURNS + sys::block::thread());
    let turn = turns.get();
    turns.set(turn ^ 1);
    area.at(turn)
}

#[inline(always)]
pub fn cells() -> Local {
    area().at(TURNS + sys::block::threads())
}

/// The scratch, and its length in words.
#[inline(always)]
pub fn scratch() -> (Local, u32) {
    (area().at(scratch_at(sys::block::threads())), setting!(block_scratch_words).get())
}

#[inline(always)]
pub fn mailbox() -> Local {
    let (scratch, words) = scratch();
    scratch.at(words)
}
