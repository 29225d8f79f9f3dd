//! rayon and chili, on all cores.

use std::hint::black_box;

use example_common::check;
use nqueens::Board;
use rayon::prelude::*;

use super::RAYON;
use crate::bench::Bench;
use crate::timing::on_the_host;

/// Rows of N-Queens that rayon shares out: thousands of boards for 16 queens.
const PARALLEL_ROWS: u32 = 4;

pub fn rayon_fib(workload: &str, n: u32) -> Bench {
    fn fib(n: u32) -> u64 {
        if n < 2 {
            return n.into();
        }
        let (a, b) = rayon::join(|| fib(n - 1), || fib(n - 2));
        a + b
    }
    Bench::baseline(workload, RAYON, move |_| on_the_host(|| check(fib(black_box(n)), fib::reference(n))))
}

pub fn chili_fib(workload: &str, n: u32) -> Bench {
    fn fib(scope: &mut chili::Scope<'_>, n: u32) -> u64 {
        if n < 2 {
            return n.into();
        }
        let (a, b) = scope.join(|scope| fib(scope, n - 1), |scope| fib(scope, n - 2));
        a + b
    }
    Bench::baseline(workload, "chili", move |_| {
        let pool = chili::ThreadPool::new();
        on_the_host(|| check(fib(&mut pool.scope(), black_box(n)), fib::reference(n)))
    })
}

pub fn rayon_queens(workload: &str, board: Board, expected: u64) -> Bench {
    Bench::baseline(workload, RAYON, move |_| {
        let count = || boards_after(board, PARALLEL_ROWS).into_par_iter().map(nqueens::reference).sum();
        on_the_host(|| check(count(), expected))
    })
}

/// Every way to fill `rows` more rows of `board`, which has that many left.
pub fn boards_after(board: Board, rows: u32) -> Vec<Board> {
    (0..rows).fold(vec![board], |boards, _| boards.into_par_iter().flat_map_iter(Board::placements).collect())
}
