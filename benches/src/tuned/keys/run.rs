//! One way to reach chunks, whether they are in a buffer or in a block's scratch.

use core::ops::Range;

use gtap_kernels::{BlockScratch, Cells, View, ViewMut};

use super::Chunk;

/// Consecutive chunks.
pub trait Run: Sized {
    /// The number of chunks.
    fn chunks(&self) -> usize;
    /// Reads a chunk.
    fn read(&self, index: usize) -> Chunk;
    /// The run of the chunks in `range`.
    fn part(self, range: Range<usize>) -> Self;
}

/// A [`Run`] that can be written.
pub trait RunMut: Run {
    /// Writes a chunk.
    fn write(&mut self, index: usize, chunk: Chunk);
}

macro_rules! runs {
    ($($type:ty: |$run:ident, $index:ident, $range:ident| $read:expr, $part:expr;)*) => {$(
        impl Run for $type {
            #[inline(always)]
            fn chunks(&self) -> usize {
                self.len()
            }

            #[inline(always)]
            fn read(&self, $index: usize) -> Chunk {
                let $run = self;
                $read
            }

            #[inline(always)]
            fn part(self, $range: Range<usize>) -> Self {
                let $run = self;
                $part
            }
        }
    )*};
}

runs! {
    View<'_, Chunk>: |run, index, range| run[index], run.slice(range);
    ViewMut<'_, Chunk>: |run, index, range| run[index], run.slice(range);
    Cells<'_, Chunk>: |run, index, range| run.get(index), run.slice(range);
    BlockScratch<Chunk>: |run, index, range| run.get(index), run.split_off::<Chunk>(range.end).0.split_off(range.start).1;
}

impl RunMut for ViewMut<'_, Chunk> {
    #[inline(always)]
    fn write(&mut self, index: usize, chunk: Chunk) {
        self[index] = chunk;
    }
}

impl RunMut for Cells<'_, Chunk> {
    #[inline(always)]
    fn write(&mut self, index: usize, chunk: Chunk) {
        self.set(index, chunk);
    }
}

impl RunMut for BlockScratch<Chunk> {
    #[inline(always)]
    fn write(&mut self, index: usize, chunk: Chunk) {
        self.set(index, chunk);
    }
}
