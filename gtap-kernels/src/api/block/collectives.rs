//! The methods that a `Block` and a `Warp` share.

use core::panic::Location;

use bytemuck::Pod;

use super::{Block, BlockScratch, Warp};
use crate::abi::block_area::CELL_WORDS;
use crate::task::block::{Area, Site};
use crate::task::{BlockMode, ThreadMode};
use crate::tuning::COLLECTIVE_FAN_IN as FAN_IN;

macro_rules! collectives {
    ($handle:ident, $mode:ty, $no_such_thread:literal) => {
        impl $handle {
            #[inline(always)]
            fn area(self) -> Area<$mode> {
                // SAFETY: only a task of its kind gets this handle, which is not `Data`, and so cannot pass to another
                // task.
                unsafe { Area::current() }
            }

            /// This thread's number, from 0.
            #[inline(always)]
            pub fn thread(self) -> usize {
                self.area().thread() as usize
            }

            /// The number of threads: 32 in a warp, and in a block the runtime's `block_size`, a multiple of 32.
            #[inline(always)]
            pub fn size(self) -> usize {
                self.area().threads() as usize
            }

            /// This thread's share of `range`: every [`size`](Self::size)th number, from its own.
            #[inline(always)]
            pub fn share(self, range: core::ops::Range<usize>) -> impl Iterator<Item = usize> + Clone {
                let (mut next, step) = (range.start.saturating_add(self.thread()), self.size());
                core::iter::from_fn(move || {
                    let index = next;
                    next = next.saturating_add(step);
                    (index < range.end).then_some(index)
                })
            }

            /// Waits for all threads. What any wrote before it, all can read after it.
            #[inline(always)]
            #[track_caller]
            pub fn barrier(self) {
                self.area().agree(Site::Barrier(Location::caller()));
            }

            /// The shared scratch, as many `T` as fit: in a warp's 4 KiB, or in the runtime's `block_scratch` bytes for
            /// a block.
            ///
            /// It holds whatever the last segment on this worker left in it, and is not kept across a wait.
            #[inline(always)]
            pub fn scratch<T: Pod>(self) -> BlockScratch<T> {
                let (start, words) = self.area().scratch();
                // SAFETY: the layout aligns the scratch, and only `BlockScratch`es touch it.
                unsafe { BlockScratch::new(start, 4 * words) }
            }

            /// One cell for each thread, holding its `value`. Every collective starts and ends with a barrier.
            #[inline(always)]
            #[track_caller]
            fn gather<T: Pod>(self, value: T) -> BlockScratch<T> {
                const {
                    assert!(
                        size_of::<T>() <= 4 * CELL_WORDS as usize,
                        "a collective takes values of at most 16 bytes: use the scratch"
                    )
                };
                // SAFETY: the layout has an aligned cell for each thread, which only collectives touch.
                let cells = unsafe { BlockScratch::new(self.area().cells(), 4 * CELL_WORDS * self.area().threads()) };
                cells.set(self.thread(), value);
                self.barrier();
                cells
            }

            /// Reads one cell on every thread, and frees the cells for the next collective.
            #[inline(always)]
            #[track_caller]
            fn conclude<T: Pod>(self, cells: BlockScratch<T>, thread: usize) -> T {
                let value = cells.get(thread);
                self.barrier();
                value
            }

            /// Gives every thread the `value` of thread number `thread`.
            ///
            /// # Panics
            /// If there is no such thread.
            #[inline(always)]
            #[track_caller]
            pub fn broadcast<T: Pod>(self, value: T, thread: usize) -> T {
                assert!(thread < self.size(), $no_such_thread);
                self.conclude(self.gather(value), thread)
            }

            /// Combines all threads' values, in thread order, and gives every thread the result.
            ///
            /// The grouping depends only on the number of threads. Values take at most 16 bytes.
            #[inline(always)]
            #[track_caller]
            pub fn reduce<T: Pod>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
                let (cells, thread, size) = (self.gather(value), self.thread(), self.size());
                let mut step = 1;
                while step < size {
                    let first = thread * step * FAN_IN;
                    if first < size {
                        let others = later_parts(first, step, size);
                        cells
                            .set(first, others.fold(cells.get(first), |total, other| combine(total, cells.get(other))));
                    }
                    self.barrier();
                    step *= FAN_IN;
                }
                self.conclude(cells, 0)
            }

            /// Whether `condition` holds on any thread. Every thread gets the same answer.
            #[inline(always)]
            #[track_caller]
            pub fn any(self, condition: bool) -> bool {
                self.reduce(u32::from(condition), |a, b| a | b) != 0
            }

            /// Gives each thread the combined values of the threads before it, and the total.
            ///
            /// Thread 0 gets `identity`. Values take at most 16 bytes.
            #[inline(always)]
            #[track_caller]
            pub fn scan<T: Pod>(self, value: T, identity: T, combine: impl Fn(T, T) -> T) -> (T, T) {
                let (cells, thread, size) = (self.gather(value), self.thread(), self.size());
                // At each step the first cell of a group gets the group's total, and the cell of each of
                // its later parts gets the total of the parts before that one.
                let mut step = 1;
                while step < size {
                    let first = thread * step * FAN_IN;
                    if first < size {
                        let total = later_parts(first, step, size).fold(cells.get(first), |total, part| {
                            let own = cells.get(part);
                            cells.set(part, total);
                            combine(total, own)
                        });
                        cells.set(first, total);
                    }
                    self.barrier();
                    step *= FAN_IN;
                }
                let mut before = None;
                while step > 1 {
                    step /= FAN_IN;
                    let part = thread & !(step - 1);
                    if part & (step * FAN_IN - 1) != 0 {
                        before = Some(before.map_or(cells.get(part), |before| combine(before, cells.get(part))));
                    }
                }
                (before.unwrap_or(identity), self.conclude(cells, 0))
            }
        }
    };
}

collectives!(Block, BlockMode, "the block has no such thread");
collectives!(Warp, ThreadMode, "the warp has no such thread");

/// The cells, `step` apart, that one thread combines with the cell `first`.
#[inline(always)]
fn later_parts(first: usize, step: usize, size: usize) -> impl Iterator<Item = usize> {
    (1..FAN_IN).map(move |index| first + index * step).filter(move |&part| part < size)
}
