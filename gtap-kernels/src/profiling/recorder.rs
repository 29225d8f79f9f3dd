//! Records a worker's batches, in the layout of [`abi::profile`](crate::abi::profile).
//!
//! Lanes may read the clock at different moments, so only lane 0's readings are stored, and no
//! branch around a warp operation depends on a reading that was not broadcast.

use core::mem::MaybeUninit;

use super::buckets::Buckets;
use crate::abi::profile::{Header, Interval, IntervalFields, Sizes, Totals};
use crate::abi::{Settings, word_of, worker};
use crate::context::setting;
use crate::port::State;
use crate::scheduler::Batch;
use crate::scheduler::ledger::{Count, Ledger};
use crate::sys::{self, Atomics, Global, LANES, Mask, PerLane};

/// A batch shorter than this many ticks is taken to have kept all its lanes busy: summing their
/// clocks would cost more than it could reveal.
const WORTH_SUMMING: u32 = 2_000;
const WHOLE_LANE: u32 = 1024;

/// How long one lane has waited for the others in a segment.
///
/// A warp's lanes rejoin after a loop or a branch, so a clock read afterwards is the same on all.
/// `#[task]` therefore stamps the clock inside the loops and branches of a task's own body.
#[derive(Default)]
pub struct LaneClock {
    stamped: u32,
    waited: u32,
    /// Whether the lane has done nothing since its stamp.
    parked: bool,
}

impl LaneClock {
    #[inline(always)]
    pub fn stamp(&mut self) {
        if sys::LANES_IN_STEP {
            (self.stamped, self.parked) = (sys::ticks(), true);
        }
    }

    #[inline(always)]
    pub fn rejoin(&mut self) {
        if sys::LANES_IN_STEP {
            (self.waited, self.parked) = (self.waited_until(sys::ticks()), false);
        }
    }

    #[inline(always)]
    fn waited_until(&self, now: u32) -> u32 {
        self.waited.wrapping_add(if self.parked { now.wrapping_sub(self.stamped) } else { 0 })
    }
}

/// The start of a batch.
pub struct Began {
    ns: u64,
    ticks: u32,
}

#[derive(Clone, Copy)]
pub struct Recorder {
    area: Global,
    intervals_at: u32,
    capacity: u32,
    start_ns: u64,
    /// False until the delay has passed.
    recording: bool,
    intervals: u64,
    stolen: bool,
    attempts: u64,
    created: u64,
    peak_live: u32,
    buckets: Buckets,
}

/// The recording of worker number `worker`.
#[inline(always)]
pub fn area_of(profile: u64, sizes: Sizes, tasks: u32, worker: u32) -> Global {
    let words = u64::from(sizes.words(tasks));
    Global::new(profile + 4 * words * u64::from(worker), words)
}

impl Recorder {
    #[inline(always)]
    pub fn new(settings: &Settings, worker: u32, tasks: u32) -> Self {
        let area = area_of(settings.profile, settings.profile_sizes, tasks, worker);
        Self {
            area,
            intervals_at: Sizes::intervals_at(tasks),
            capacity: settings.profile_sizes.intervals,
            start_ns: 0,
            recording: false,
            intervals: 0,
            stolen: false,
            attempts: 0,
            created: 0,
            peak_live: 0,
            buckets: Buckets::default(),
        }
    }

    #[inline(always)]
    pub fn start(&mut self, settings: &Settings) {
        sys::spread(self.intervals_at / 4, |index| self.area.record(4 * index, [0, 0]));
        sys::sync();
        (self.start_ns, self.recording) = (sys::leader64(sys::now_ns), settings.profile_delay_ns == 0);
        sys::first(1, |_| {
            self.area.record(word_of!(Header, start_ns), [self.start_ns; 2]);
            self.area.set(word_of!(Header, processor), sys::processor());
            self.area.set(word_of!(Header, bucket_shift), super::buckets::FIRST_SHIFT);
        });
    }

    #[inline(always)]
    pub fn begin_batch(&mut self) -> Began {
        Began { ns: sys::now_ns(), ticks: if sys::LANES_IN_STEP { sys::ticks() } else { 0 } }
    }

    #[inline(always)]
    pub fn end_batch(&mut self, began: Began, batch: Batch, function: u32, states: &PerLane<MaybeUninit<State>>) {
        let lane_share = lane_share(began.ticks, batch.count, states);
        let duration_ns = sys::now_ns() - began.ns;
        self.buckets.executed += duration_ns;
        let stolen = core::mem::take(&mut self.stolen);
        if !self.recording {
            return;
        }
        if self.intervals < self.capacity.into() {
            let start_ns = began.ns - self.start_ns;
            let fields = IntervalFields {
                start_ns,
                duration_ns,
                lane_share,
                tasks: batch.count,
                path: batch.path,
                resumed: batch.resume,
                stolen,
            };
            sys::first(1, |_| {
                self.area.record(self.intervals_at + 4 * self.intervals as u32, Interval::pack(fields).0)
            });
        } else {
            let totals = Sizes::TOTALS + function * (size_of::<Totals>() as u32 / 4);
            sys::first(1, |_| {
                self.area.add64(totals + word_of!(Totals, ns), duration_ns);
                self.area.add64(totals + word_of!(Totals, batches), 1);
                self.area.add64(totals + word_of!(Totals, tasks), batch.count.into());
                self.area.add64(
                    totals + word_of!(Totals, lane_ns),
                    duration_ns * u64::from(lane_share) / u64::from(WHOLE_LANE),
                );
            });
        }
        self.intervals += 1;
    }

    #[inline(always)]
    pub fn note_created(&mut self, tasks: u32) {
        self.created += u64::from(tasks);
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

    #[inline(always)]
    fn elapsed(&mut self) -> u64 {
        let elapsed = sys::leader64(sys::now_ns) - self.start_ns;
        self.recording |= elapsed >= setting!(profile_delay_ns).get64();
        elapsed
    }

    #[inline(always)]
    pub fn begin_idle(&mut self) {
        let elapsed = self.elapsed();
        self.buckets.close(self.area, elapsed, false);
    }

    #[inline(always)]
    pub fn end_idle(&mut self, attempts: u32) {
        self.attempts += u64::from(sys::leader(|| attempts));
        let elapsed = self.elapsed();
        self.buckets.close(self.area, elapsed, true);
    }

    /// False while a [`look`](Self::look) may have to start the recording.
    #[inline(always)]
    pub fn can_wait(&self) -> bool {
        self.recording
    }

    /// Brings the recording up to date, in case a fault leaves no lane to finish it.
    #[inline(always)]
    pub fn look(&mut self, ledger: Ledger) {
        let elapsed = self.elapsed();
        if self.buckets.is_past_edge(elapsed) {
            self.buckets.close(self.area, elapsed, false);
        }
        sys::first(1, |_| self.write_header(ledger));
    }

    #[inline(always)]
    pub fn finish(&mut self, living: Mask, ledger: Ledger) {
        if living == Mask::MAX {
            self.begin_idle();
        }
        sys::among(living & living.wrapping_neg(), |_| {
            self.write_header(ledger);
            self.area.set(word_of!(Header, ranges), ledger.0.at(worker::RANGES).get());
        });
    }

    #[inline(always)]
    fn write_header(&self, ledger: Ledger) {
        self.area.record(word_of!(Header, start_ns), [self.start_ns, sys::now_ns()]);
        self.area.record(word_of!(Header, intervals), [self.intervals, ledger.count(Count::Batches)]);
        self.area.record(word_of!(Header, steal_attempts), [self.attempts, ledger.count(Count::Steals)]);
        self.area.set64(word_of!(Header, created), self.created);
        self.area.set(word_of!(Header, peak_live), self.peak_live);
    }
}

/// The sum of the lanes' own running times, in 1,024ths of the batch's.
#[inline(always)]
fn lane_share(began: u32, count: u32, states: &PerLane<MaybeUninit<State>>) -> u32 {
    let now = if sys::LANES_IN_STEP { sys::ticks() } else { began };
    let ticks = now.wrapping_sub(began);
    if sys::ballot(|_| ticks >= WORTH_SUMMING) == 0 {
        return count * WHOLE_LANE;
    }
    let mut shares = PerLane::new(|_| 0);
    sys::first(count, |lane| {
        // SAFETY: the lane has run a segment, which starts by resetting its state.
        let waited = unsafe { states[lane].assume_init_ref() }.lane_clock.waited_until(now);
        shares[lane] = (ticks.saturating_sub(waited) as f32 / ticks as f32 * WHOLE_LANE as f32) as u32;
    });
    sys::running_sum(&shares).on(LANES - 1)
}
