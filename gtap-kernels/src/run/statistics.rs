//! A worker's share of the run's statistics.

use super::Context;
use crate::abi::{Report, word_of, worker};
use crate::sys::{self, Atomic, Mask, Numbers};

#[derive(Clone, Copy)]
pub enum Count {
    Started,
    Resumed,
    Batches,
    Steals,
    Overflows,
}

/// The counts that every batch adds to. They stay in registers until the next slow path.
#[derive(Default)]
pub struct Tally {
    pub started: u32,
    pub resumed: u32,
    pub batches: u32,
}

/// The counts, of 64 bits each, in the worker's memory. Only lane 0 writes them, so it reads them with no barrier.
#[derive(Clone, Copy)]
pub struct Statistics(Numbers<{ 2 * (Count::Overflows as u32 + 1) }>);

impl Statistics {
    #[inline(always)]
    pub fn of(context: Context) -> Self {
        Self(context.words().part(worker::STATISTICS))
    }

    #[inline(always)]
    pub fn get(self, count: Count) -> u64 {
        self.0.get64(2 * count as u32)
    }

    #[inline(always)]
    pub fn add(self, count: Count, amount: u32) {
        sys::first(1, |_| self.0.set64(2 * count as u32, self.get(count) + u64::from(amount)));
    }

    #[inline(always)]
    pub fn add_tally(self, tally: &Tally) {
        self.add(Count::Started, tally.started);
        self.add(Count::Resumed, tally.resumed);
        self.add(Count::Batches, tally.batches);
    }

    /// Shows the host the number of tasks, from lane 0. Relaxed: it guards no data.
    #[inline(always)]
    pub fn show_progress(self, context: Context) {
        context.tasks_for_host().store(self.get(Count::Started));
    }

    /// Adds the counts to the run's report. Relaxed: the host reads them after the kernel.
    ///
    /// All workers do this at once, to one cache line. So the `living` lanes share the fields, which makes one access.
    #[inline(always)]
    pub fn report(self, context: Context, living: Mask, arena_granules: u32, cached_granules: u32) {
        const FIELDS: u32 = Count::Overflows as u32 + 3;
        const {
            let first = word_of!(Report, tasks);
            assert!(word_of!(Report, segments) == first + 2 * Count::Resumed as u32);
            assert!(word_of!(Report, batches) == first + 2 * Count::Batches as u32);
            assert!(word_of!(Report, steals) == first + 2 * Count::Steals as u32);
            assert!(word_of!(Report, overflows) == first + 2 * Count::Overflows as u32);
            assert!(word_of!(Report, arenas_used) == first + 2 * (FIELDS - 2));
        }
        sys::among(living, |lane| {
            let mut field = lane.rank(living);
            while field < FIELDS {
                sys::rolled();
                // The report has the counts in their order, but for segments in place of resumes.
                let (at, own) =
                    (word_of!(Report, tasks) + 2 * field, self.0.get64(2 * field.min(Count::Overflows as u32)));
                let (at, count) = match FIELDS - field {
                    1 => (word_of!(Report, free_granules), cached_granules.into()),
                    2 => (at, arena_granules.into()),
                    _ => (at, own + if field == Count::Resumed as u32 { self.get(Count::Started) } else { 0 }),
                };
                if count > 0 {
                    context.control64(at).add(count);
                }
                field += living.count_ones();
            }
        });
    }
}
