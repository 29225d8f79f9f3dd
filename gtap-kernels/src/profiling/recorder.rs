//! Records a worker's batches, in the layout of [`abi::profile`](crate::abi::profile).
//!
//! Lanes may read the clock at different moments, so only lane 0's readings are stored, and no
//! branch around a warp operation depends on a reading that was not broadcast.

use core::mem::MaybeUninit;

use super::journal::{self, Journal};
use crate::abi::profile::{Header, Interval, IntervalFields, Sizes, Totals, WHOLE_LANE};
use crate::abi::{word_of, worker};
use crate::context::setting;
use crate::port::State;
use crate::scheduler::Batch;
use crate::scheduler::ledger::{Count, Ledger};
use crate::sys::{self, Atomics, Global, Mask, PerLane};

/// A batch shorter than this is taken to have kept all its lanes busy: summing their clocks would cost
/// more than it could reveal.
const WORTH_SUMMING_NS: u64 = 1_000;

/// The time that one batch took.
pub struct Timing {
    began_ns: u64,
    duration_ns: u64,
    lane_share: u32,
}

impl Timing {
    /// The scheduler's clock at the batch's end.
    #[inline(always)]
    pub fn ticks(&self) -> u32 {
        sys::ticks_at(self.began_ns + self.duration_ns)
    }
}

/// What every batch changes, and so stays in registers. The rest is in the [`Journal`].
#[derive(Clone, Copy)]
pub struct Recorder {
    next: Global,
    /// The intervals that still fit: none until the delay has passed.
    room: u32,
    stolen: bool,
    /// Lane 0's time in batches since the buckets were last filled in.
    executed_ns: u64,
    /// The tasks created since the journal last counted them.
    created: u32,
    peak_live: u32,
}

impl Recorder {
    /// A recorder that has not started.
    #[inline(always)]
    pub fn new() -> Self {
        Self { next: Global::new(0, 0), room: 0, stolen: false, executed_ns: 0, created: 0, peak_live: 0 }
    }

    #[inline(always)]
    pub fn start(&mut self, ledger: Ledger) {
        let (area, intervals_at) = (journal::area(ledger.0), Sizes::intervals_at(journal::tasks()));
        sys::spread(intervals_at / 4, |index| area.record(4 * index, [0, 0]));
        sys::sync();
        let journal = Journal::new(sys::leader64(sys::now_ns));
        sys::first(1, |_| {
            area.record(word_of!(Header, start_ns), [journal.start_ns; 2]);
            area.set(word_of!(Header, processor), sys::processor());
            area.set(word_of!(Header, bucket_shift), super::buckets::FIRST_SHIFT);
        });
        journal.write(ledger);
        self.next = area.at(intervals_at);
        self.update(ledger, 0, |_, _| ());
    }

    #[inline(always)]
    pub fn begin_batch() -> u64 {
        sys::now_ns()
    }

    #[inline(always)]
    pub fn end_batch(began_ns: u64, batch: Batch) -> Timing {
        Timing { began_ns, duration_ns: sys::now_ns() - began_ns, lane_share: batch.count * WHOLE_LANE }
    }

    /// Whether this lane has no need of [`examine`](Self::examine).
    #[inline(always)]
    pub fn is_plain(&self, timing: &Timing) -> bool {
        (self.room > 0) & (!sys::LANES_IN_STEP | (timing.duration_ns < WORTH_SUMMING_NS))
    }

    /// Sums the lanes' clocks of a long batch, and adds one that does not fit to its function's totals.
    #[inline(always)]
    pub fn examine(&self, timing: &mut Timing, batch: Batch, states: &PerLane<MaybeUninit<State>>, ledger: Ledger) {
        let Timing { began_ns, duration_ns, .. } = *timing;
        if sys::LANES_IN_STEP && sys::ballot(|_| duration_ns >= WORTH_SUMMING_NS) != 0 {
            timing.lane_share = super::lanes::share(batch.count, states, began_ns + duration_ns, duration_ns);
        }
        sys::first((self.room == 0 && self.can_wait(ledger)).into(), |_| {
            let function = ledger.0.at(worker::TASK).get();
            let totals = journal::area(ledger.0).at(Sizes::TOTALS + function * (size_of::<Totals>() as u32 / 4));
            totals.add64(word_of!(Totals, ns), duration_ns);
            totals.add64(word_of!(Totals, batches), 1);
            totals.add64(word_of!(Totals, tasks), batch.count.into());
            totals.add64(word_of!(Totals, lane_ns), duration_ns * u64::from(timing.lane_share) / u64::from(WHOLE_LANE));
        });
    }

    /// Stores the batch's interval, if it fits.
    #[inline(always)]
    pub fn record(&mut self, Timing { began_ns, duration_ns, lane_share }: Timing, batch: Batch) {
        let (Batch { path, resume: resumed, count: tasks }, stolen) = (batch, core::mem::take(&mut self.stolen));
        let fields = IntervalFields { start_ns: began_ns, duration_ns, lane_share, tasks, path, resumed, stolen };
        let fits = self.room.min(1);
        sys::first(fits, |_| self.next.record(0, Interval::pack(fields).0));
        (self.next, self.room) = (self.next.at(4 * fits), self.room - fits);
        self.executed_ns += duration_ns;
    }

    #[inline(always)]
    pub fn note_created(&mut self, tasks: u32) {
        self.created += tasks;
    }

    #[inline(always)]
    pub fn note_live(&mut self, live: impl FnOnce() -> u32) {
        self.peak_live = self.peak_live.max(live());
    }

    /// The next batch is of work that another worker published.
    #[inline(always)]
    pub fn note_stolen(&mut self) {
        self.stolen = true;
    }

    /// Has `change` work on the journal at `elapsed_ns` after the worker's start, and starts recording if that is due.
    #[inline(always)]
    fn update(&mut self, ledger: Ledger, elapsed_ns: u64, change: impl FnOnce(&mut Journal, &mut Self)) {
        let mut journal = Journal::read(ledger);
        if !journal.recording && elapsed_ns >= setting!(profile_delay_ns).get64() {
            (journal.recording, self.room) = (true, setting!(profile_sizes.intervals).get());
        }
        journal.created += u64::from(core::mem::take(&mut self.created));
        change(&mut journal, self);
        journal.write(ledger);
    }

    /// Fills in the buckets up to now: as idle after that many `attempts`, or else as busy.
    #[inline(always)]
    fn close_buckets(&mut self, ledger: Ledger, elapsed_ns: u64, attempts: Option<u32>) {
        self.update(ledger, elapsed_ns, |journal, recorder| {
            let executed_ns = attempts.is_none().then(|| sys::leader64(|| recorder.executed_ns));
            journal.buckets.close(journal::area(ledger.0), elapsed_ns, executed_ns);
            (recorder.executed_ns, journal.attempts) = (0, journal.attempts + u64::from(attempts.unwrap_or(0)));
        });
    }

    #[inline(always)]
    pub fn begin_idle(&mut self, ledger: Ledger) {
        self.close_buckets(ledger, Journal::read(ledger).elapsed_ns(), None);
    }

    #[inline(always)]
    pub fn end_idle(&mut self, ledger: Ledger, attempts: u32) {
        self.close_buckets(ledger, Journal::read(ledger).elapsed_ns(), Some(sys::leader(|| attempts)));
    }

    /// False while a [`look`](Self::look) may have to start the recording.
    #[inline(always)]
    pub fn can_wait(&self, ledger: Ledger) -> bool {
        Journal::read(ledger).recording
    }

    /// Brings the recording up to date, in case a fault leaves no lane to finish it.
    #[inline(always)]
    pub fn look(&mut self, ledger: Ledger) {
        let journal = Journal::read(ledger);
        let elapsed_ns = journal.elapsed_ns();
        if !journal.recording || journal.buckets.is_past_edge(elapsed_ns) {
            self.close_buckets(ledger, elapsed_ns, None);
        }
        sys::first(1, |_| self.write_header(ledger));
    }

    #[inline(always)]
    pub fn finish(&mut self, living: Mask, ledger: Ledger) {
        if living == Mask::MAX {
            self.begin_idle(ledger);
        }
        sys::among(living & living.wrapping_neg(), |_| self.write_header(ledger));
    }

    #[inline(always)]
    fn write_header(&self, ledger: Ledger) {
        let (journal, area) = (Journal::read(ledger), journal::area(ledger.0));
        let intervals = if journal.recording { setting!(profile_sizes.intervals).get() - self.room } else { 0 };
        area.record(word_of!(Header, start_ns), [journal.start_ns, sys::now_ns()]);
        area.record(word_of!(Header, intervals), [intervals.into(), ledger.count(Count::Batches)]);
        area.record(word_of!(Header, steal_attempts), [journal.attempts, ledger.count(Count::Steals)]);
        area.set64(word_of!(Header, created), journal.created + u64::from(self.created));
        area.set(word_of!(Header, ranges), ledger.0.at(worker::RANGES).get());
        area.set(word_of!(Header, peak_live), self.peak_live);
    }
}
