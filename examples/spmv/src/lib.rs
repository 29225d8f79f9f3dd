//! A sparse matrix times a vector, in both modes.
//!
//! Rows are halved by their nonzeros, not their number, so a few dense rows unbalance nothing.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
pub mod host;

use core::ops::Range;

use gtap_kernels::{Block, Cells, Data, Shared, View, ViewMut, join, program, task};

/// The most work that a lane does in one task. A row and a nonzero each count as one.
const LANE_WORK: usize = 64;
/// The most work that a block does in one task, unless it is one row.
const BLOCK_WORK: usize = 2048;
/// The bytes of scratch that a block needs.
pub const BLOCK_SCRATCH: usize = BLOCK_WORK * size_of::<f64>();

/// A matrix in compressed sparse rows, and the vector that it multiplies.
#[derive(Clone, Copy, Data)]
pub struct Product<'a> {
    /// Row `r`'s nonzeros are those from `offsets[r]` up to `offsets[r + 1]`.
    pub offsets: View<'a, u32>,
    /// Each nonzero's column.
    pub columns: View<'a, u32>,
    /// Each nonzero's value.
    pub values: View<'a, f64>,
    /// The vector.
    pub x: View<'a, f64>,
}

/// Fills `y` with the product's rows from `first` on.
#[task]
pub async fn spmv(product: Shared<'_, Product<'_>>, first: usize, mut y: ViewMut<'_, f64>) {
    let rows = first..first + y.len();
    if product.get().work(rows.clone()) <= LANE_WORK {
        let product = product.get();
        y.iter_mut().zip(rows).for_each(|(y, row)| *y = product.sum(product.nonzeros(row..row + 1)));
    } else if y.len() == 1 {
        y[0] = long_sum(product, product.get().nonzeros(rows)).await;
    } else {
        let middle = product.get().middle(rows);
        let (low, high) = y.split_at(middle - first);
        join(spmv(product, first, low), spmv(product, middle, high)).await;
    }
}

/// Sums part of a row by halving it.
#[task]
async fn long_sum(product: Shared<'_, Product<'_>>, nonzeros: Range<usize>) -> f64 {
    if nonzeros.len() <= LANE_WORK {
        return product.get().sum(nonzeros);
    }
    let middle = nonzeros.start.midpoint(nonzeros.end);
    let (a, b) = join(long_sum(product, nonzeros.start..middle), long_sum(product, middle..nonzeros.end)).await;
    a + b
}

/// As [`spmv`], with a whole block for each task.
#[task(block)]
pub async fn spmv_by_blocks(block: Block, product: Shared<'_, Product<'_>>, first: usize, y: Cells<'_, f64>) {
    let rows = first..first + y.len();
    if product.get().work(rows.clone()) <= BLOCK_WORK {
        product.get().short_rows(block, rows, y);
    } else if y.len() == 1 {
        let own = product.get().sum(block.share(product.get().nonzeros(rows)));
        let sum = block.reduce(own, |a, b| a + b);
        if block.thread() == 0 {
            y.set(0, sum);
        }
    } else {
        let middle = product.get().middle(rows);
        let (low, high) = y.split_at(middle - first);
        join(spmv_by_blocks(product, first, low), spmv_by_blocks(product, middle, high)).await;
    }
}

impl Product<'_> {
    fn nonzeros(self, rows: Range<usize>) -> Range<usize> {
        self.offsets[rows.start] as usize..self.offsets[rows.end] as usize
    }

    fn work(self, rows: Range<usize>) -> usize {
        rows.len() + self.nonzeros(rows).len()
    }

    /// The row at which two or more `rows` split into halves of about equal work, neither empty.
    #[inline(always)]
    fn middle(self, rows: Range<usize>) -> usize {
        let half = self.work(rows.clone()) / 2;
        let (mut low, mut high) = (rows.start + 1, rows.end - 1);
        while low < high {
            let row = low.midpoint(high);
            if self.work(rows.start..row) < half { low = row + 1 } else { high = row }
        }
        low
    }

    fn term(self, nonzero: usize) -> f64 {
        self.values[nonzero] * self.x[self.columns[nonzero] as usize]
    }

    #[inline(always)]
    fn sum(self, nonzeros: impl Iterator<Item = usize>) -> f64 {
        nonzeros.fold(0.0, |sum, nonzero| sum + self.term(nonzero))
    }

    /// The threads share the nonzeros to multiply, and then the rows to sum.
    #[inline(always)]
    fn short_rows(self, block: Block, rows: Range<usize>, y: Cells<'_, f64>) {
        let (terms, all) = (block.scratch::<f64>(), self.nonzeros(rows.clone()));
        block.share(all.clone()).for_each(|nonzero| terms.set(nonzero - all.start, self.term(nonzero)));
        block.barrier();
        for row in block.share(rows.clone()) {
            let sum = self.nonzeros(row..row + 1).fold(0.0, |sum, nonzero| sum + terms.get(nonzero - all.start));
            y.set(row - rows.start, sum);
        }
    }
}

program!(
    /// The product in thread mode.
    pub SPMV: spmv, long_sum
);
program!(
    /// The product in block mode. It needs [`BLOCK_SCRATCH`].
    pub SPMV_BY_BLOCKS: spmv_by_blocks
);
