//! The walks of two examples as tasks: one for each node, which waits for a `Group` of its children.

use dualtree::{Counts, Pair, Traversal};
use gtap_kernels::{Group, Shared, program, task};
use nqueens::Board;

/// The ways to complete `board`.
#[task]
pub async fn queens(board: Board) -> u64 {
    if board.is_full() {
        return 1;
    }
    let mut children = Group::new();
    for next in board.placements() {
        children.spawn(queens(next));
    }
    children.taskwait().await.sum()
}

/// Lists the pairs that `pair` comes down to.
#[task]
pub async fn pairs(pair: Pair, traversal: Shared<'_, Traversal<'_>>) -> Counts {
    let mut children = Group::new();
    // This block keeps the borrowed `counts` out of the future.
    {
        let mut counts = Counts::default();
        let (targets, sources) = traversal.get().visit(pair, &mut counts);
        let (a, b, width) = (targets.start, sources.start, sources.len() as u32);
        for index in 0..targets.len() as u32 * width {
            children.spawn(pairs((a + index / width, b + index % width), traversal));
        }
        if counts != Counts::default() {
            return counts;
        }
    }
    children.taskwait().await.fold(Counts::default(), |sum, counts| sum + counts)
}

program!(
    /// N-Queens with no cutoff.
    pub BENCH_QUEENS: queens
);
program!(
    /// The dual tree traversal.
    pub BENCH_PAIRS: pairs
);
