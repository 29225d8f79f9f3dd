//! The search inside one task.

use core::hint::select_unpredictable;

use crate::Board;

/// Bits that hold a column's number.
const COLUMN_BITS: u32 = 5;
const FIRST_COLUMN: u32 = 1 << 31;
/// The most rows that [`backtrack`] can fill: their columns fit in 64 bits, and a diagonal that leaves
/// one edge of the largest board does not rotate as far as the other.
const MOST_ROWS: u32 = 12;

/// The ways to complete `board`.
#[inline(always)]
pub fn serial(board: Board) -> u64 {
    match board.columns.count_zeros() {
        0 => 1,
        1..=MOST_ROWS => backtrack(board).into(),
        _ => recurse(board),
    }
}

#[inline(never)]
fn recurse(board: Board) -> u64 {
    board.placements().map(serial).sum()
}

/// A depth-first search as one loop, so that lanes at different depths stay in step.
///
/// Each turn tries one square, and then takes one queen back if its row has no more. There is no stack
/// in memory: no diagonal is shifted out of its word, so a move can be undone from its column alone.
#[inline(always)]
fn backtrack(mut board: Board) -> u32 {
    board.rising &= (1 << Board::MOST) - 1;
    // The columns of the queens placed here, the last one lowest, under a bit that marks the end.
    let mut placed = 1_u64;
    let (mut untried, mut count) = (board.safe(), 0);
    while placed != 0 {
        let queen = untried & untried.wrapping_neg();
        let next = Board {
            columns: board.columns + queen,
            rising: (board.rising + queen) << 1,
            falling: (board.falling + queen).rotate_right(1),
        };
        count += u32::from(next.is_full());
        // An `if` here would compile to an inner loop, in which lanes wait for each other.
        let deeper = (queen != 0) & (next.safe() != 0);
        placed = select_unpredictable(deeper, placed << COLUMN_BITS | u64::from(queen.leading_zeros()), placed);
        untried = select_unpredictable(deeper, next.safe(), untried - queen);
        board.columns = select_unpredictable(deeper, next.columns, board.columns);
        board.rising = select_unpredictable(deeper, next.rising, board.rising);
        board.falling = select_unpredictable(deeper, next.falling, board.falling);
        if untried == 0 {
            let queen = FIRST_COLUMN >> (placed % (1 << COLUMN_BITS));
            placed >>= COLUMN_BITS;
            board.columns = board.columns.wrapping_sub(queen);
            board.rising = (board.rising >> 1).wrapping_sub(queen);
            board.falling = board.falling.rotate_left(1).wrapping_sub(queen);
            untried = board.safe() & (queen << 1).wrapping_neg();
        }
    }
    count
}
