//! Sorting and merging by one thread.
//!
//! A merge takes whole chunks from its two runs, in the order of their first keys. It holds back the
//! eight greatest keys that it has seen, and writes the rest: no key still to come can be less.

use core::mem;

use super::{Chunk, Run, RunMut};

/// Sorts a few chunks, by insertion.
#[inline(always)]
pub fn sort(mut run: impl RunMut) {
    for end in 0..run.chunks() {
        let mut sinking = run.read(end).sorted();
        for index in (0..end).rev() {
            let (low, high) = run.read(index).merge(sinking);
            run.write(index + 1, high);
            sinking = low;
        }
        run.write(0, sinking);
    }
}

/// How many chunks a merge has taken from each run, at some point of its output.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// The chunks of the left run that the output so far can draw on.
    pub left: usize,
    /// Those of the right run.
    pub right: usize,
}

impl Cut {
    /// Finds the cut after `written` chunks of output, by binary search.
    #[inline(always)]
    pub fn after(written: usize, left: &impl Run, right: &impl Run) -> Self {
        let taken = (written + 1).min(left.chunks() + right.chunks());
        let (mut low, mut high) = (taken.saturating_sub(right.chunks()), taken.min(left.chunks()));
        while low < high {
            let middle = (low + high) / 2;
            if left.read(middle).head() <= right.read(taken - middle - 1).head() {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Self { left: low, right: taken - low }
    }

    /// The first chunk of each run that later output can draw on, and how many chunks of the merge from
    /// there on came before the cut.
    #[inline(always)]
    pub fn rest(self) -> (usize, usize, usize) {
        (self.left.saturating_sub(1), self.right.saturating_sub(1), usize::from(self.left > 0 && self.right > 0))
    }
}

/// Fills `out` with the merge of two sorted runs, leaving out its first `skip` chunks.
#[inline(always)]
pub fn merge<R: Run>(left: R, right: R, skip: usize, mut out: impl RunMut) {
    let read = |run: &R, index, otherwise| if index < run.chunks() { run.read(index) } else { otherwise };
    let Cut { left: mut i, right: mut j } = Cut::after(skip, &left, &right);
    let (_, mut held) =
        read(&left, i.wrapping_sub(1), Chunk::LEAST).merge(read(&right, j.wrapping_sub(1), Chunk::LEAST));
    let (mut a, mut b) = (read(&left, i, Chunk::GREATEST), read(&right, j, Chunk::GREATEST));
    for index in 0..out.chunks() {
        let next = if a.head() <= b.head() {
            i += 1;
            mem::replace(&mut a, read(&left, i, Chunk::GREATEST))
        } else {
            j += 1;
            mem::replace(&mut b, read(&right, j, Chunk::GREATEST))
        };
        let (low, high) = held.merge(next);
        out.write(index, low);
        held = high;
    }
}
