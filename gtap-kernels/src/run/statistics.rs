//! A worker's share of the run's statistics.

use super::Context;
use crate::abi::{Report, word_of, worker};
use crate::sys::{self, Atomic, Numbers};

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

    /// Adds the counts to the run's report, from one lane. Relaxed: the host reads them after the kernel.
    #[inline(always)]
    pub fn report(self, context: Context, arena_granules: u32, cached_granules: u32) {
        let report = |at, count| _ = (count > 0).then(|| context.control64(at).add(count));
        report(word_of!(Report, tasks), self.get(Count::Started));
        report(word_of!(Report, segments), self.get(Count::Started) + self.get(Count::Resumed));
        report(word_of!(Report, batches), self.get(Count::Batches));
        report(word_of!(Report, steals), self.get(Count::Steals));
        report(word_of!(Report, overflows), self.get(Count::Overflows));
        report(word_of!(Report, arenas_used), arena_granules.into());
        report(word_of!(Report, free_granules), cached_granules.into());
    }
}
