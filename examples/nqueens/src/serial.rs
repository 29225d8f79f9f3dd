//! The search inside one task.

use crate::Board;

/// Bits that hold a column's number.
const COLUMN_BITS: u32 = 5;
/// The most rows that [`backtrack`] can fill: their columns fit in 64 bits, and a diagonal that leaves
/// one edge of the largest board does not rotate as far as the other.
const MOST_ROWS: u32 = 12;

/// The ways to complete `board`.
pub fn serial(board: Board) -> u64 {
    match board.columns.count_zeros() {
        0 => 1,
        1..=MOST_ROWS => backtrack(board).into(),
        _ => board.placements().map(serial).sum(),
    }
}

/// A depth-first search as one loop, so that lanes at different depths stay in step.
///
/// It needs no stack in memory. The diagonals rotate, which loses no bit, so a move can be undone
/// from its column alone.
fn backtrack(mut board: Board) -> u32 {
    board.rising &= (1 << Board::MOST) - 1;
    // The columns of the queens placed here, the last one lowest, under a bit that marks the end.
    let mut placed = 1_u64;
    let (mut untried, mut count) = (board.safe(), 0);
    loop {
        if untried != 0 {
            let column = untried.ilog2();
            placed = placed << COLUMN_BITS | u64::from(column);
            board.columns ^= 1 << column;
            board.rising = (board.rising ^ 1 << column).rotate_left(1);
            board.falling = (board.falling ^ 1 << column).rotate_right(1);
            untried = board.safe();
            count += u32::from(board.is_full());
        }
        if untried == 0 {
            if placed == 1 {
                return count;
            }
            let queen = 1 << (placed % (1 << COLUMN_BITS));
            placed >>= COLUMN_BITS;
            board.columns ^= queen;
            board.rising = board.rising.rotate_right(1) ^ queen;
            board.falling = board.falling.rotate_left(1) ^ queen;
            untried = board.safe() & (queen - 1);
        }
    }
}
