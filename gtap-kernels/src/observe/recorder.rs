//! Records a worker's batches.
//!
//! Lanes may read the clock at different moments, so only lane 0's readings are stored, and no
//! branch around a warp operation depends on a reading that was not broadcast.

use super::recording::{Recording, sizes};
use super::summary::{self, Summary};
use crate::abi::profile::{Header, Interval, IntervalFields, Totals, WHOLE_LANE};
use crate::abi::span::STEP_SHIFT;
use crate::abi::{LANES, word_of, worker};
use crate::run::{Context, Count, Statistics, setting64};
use crate::sys::{self, Address, Global, Lane, Mask, Numbers, PerLane, Subset};
use crate::task::{Batch, State};
use crate::tuning::{MOST_TICKS_IN_2_NS, STARVED_LANES, WORTH_SUMMING_NS};

/// The time that one batch took.
#[derive(Clone, Copy)]
pub struct Timing {
    began_ns: u64,
    duration_ns: u64,
    lane_share: u32,
}

/// The steps of a trail's clock between two readings. Those of successive segments add up with no rounding.
#[inline(always)]
pub fn steps_between(from_ns: u64, to_ns: u64) -> u32 {
    u32::try_from((to_ns >> STEP_SHIFT) - (from_ns >> STEP_SHIFT)).unwrap_or(u32::MAX)
}

impl Timing {
    #[inline(always)]
    fn end_ns(&self) -> u32 {
        (self.began_ns + self.duration_ns) as u32
    }

    /// The steps for which a lane of the batch worked, where all ran at once.
    #[inline(always)]
    pub fn own_steps(&self, state: &State) -> u32 {
        let end_ns = self.began_ns + self.duration_ns;
        steps_between(self.began_ns, end_ns).saturating_sub(state.lane_clock.waited_until(end_ns as u32) >> STEP_SHIFT)
    }
}

/// The start of a piece of a walk, its steps, and those in which each lane visited a node. Only their ratio is used.
pub struct WalkTiming {
    began_ns: u64,
    steps: u64,
    visits: PerLane<u64>,
    /// The steps after which the piece had too few entries for its lanes.
    starved: u64,
    /// If it [times its steps](times_steps): the start of this one, and each lane's time in those in which it had a
    /// node.
    step_began_ns: u64,
    busy_ns: PerLane<u64>,
}

/// Whether a walk's work leaves out the time between its steps, at the cost of two readings of the clock in each.
#[inline(always)]
fn times_steps() -> bool {
    sys::LANES_IN_STEP && sys::measures_span()
}

impl WalkTiming {
    #[inline(always)]
    pub fn begin_step(&mut self) {
        if times_steps() {
            self.step_began_ns = sys::now_ns();
        }
    }

    #[inline(always)]
    pub fn note_visit(&mut self, lane: Lane) {
        self.visits[lane] += 1;
    }

    /// Those lanes visited a node. A step with none, such as a piece's first, takes no time and is not counted.
    #[inline(always)]
    pub fn note_step(&mut self, lanes: Subset) {
        self.steps += u64::from(lanes.mask() != 0);
        if times_steps() {
            let step_ns = sys::now_ns() - self.step_began_ns;
            lanes.each(|lane| self.busy_ns[lane] += step_ns);
        }
    }

    /// Those lanes found no entry after the last step.
    #[inline(always)]
    pub fn note_idle(&mut self, lanes: Mask) {
        self.starved += u64::from(lanes.count_ones() >= STARVED_LANES);
    }

    /// The time that the piece would have taken on any number of lanes, at least, in steps of a trail's clock.
    ///
    /// In a starved step every entry goes on, the deepest too. Where lanes take turns, that costs one visit.
    #[inline(always)]
    pub fn serial_steps(&self) -> u32 {
        let all = sys::uniform(steps_between(self.began_ns, sys::now_ns()));
        let turns = if sys::LANES_IN_STEP { self.steps } else { self.visits.merged(|a, b| a + b) };
        all.min((all as f32 * self.starved.max(1) as f32 / turns as f32) as u32)
    }
}

/// What every batch changes, and so stays in registers. The rest is in the [`Summary`].
///
/// The recording has `room` for intervals from `next` on.
pub struct Recorder {
    next: Global,
    /// None until the delay has passed.
    room: u32,
    stolen: bool,
    /// Lane 0's time in batches since the buckets were last filled in.
    executed_ns: u64,
    /// The tasks created since the summary last counted them.
    created: u32,
    peak_live: u32,
    /// No check can be due for `quiet_ns` after this reading of the clock.
    quiet_from_ns: u32,
    quiet_ns: u32,
}

#[inline(always)]
fn saved(context: Context) -> Numbers<{ worker::SUMMARY - worker::RECORDER }> {
    context.words().part(worker::RECORDER)
}

/// The intervals that have been stored, if there is `room` for more.
#[inline(always)]
fn stored(context: Context, room: u32) -> u32 {
    if summary::is_recording(context) { sizes().intervals - room } else { 0 }
}

/// The sum of the batch's lanes' own running times, in [`WHOLE_LANE`]ths of its duration.
#[inline(always)]
fn lane_share<'a>(timing: &Timing, batch: Batch, state: impl Fn(Lane) -> &'a State) -> u32 {
    let mut shares = PerLane::new(|_| 0);
    sys::first(batch.count, |lane| {
        let waited = state(lane).lane_clock.waited_until(timing.end_ns());
        let waited = (waited as f32 / timing.duration_ns as f32 * WHOLE_LANE as f32) as u32;
        shares[lane] = WHOLE_LANE - waited.min(WHOLE_LANE);
    });
    sys::running_sum(&shares).on(LANES - 1)
}

impl Recorder {
    #[inline(always)]
    pub fn start(context: Context) -> Self {
        let recording = Recording::of(context);
        recording.clear();
        let summary = Summary::new(sys::leader64(sys::now_ns));
        sys::first(1, |_| {
            recording.set_pair(word_of!(Header, start_ns), [summary.start_ns; 2]);
            recording.header().set(word_of!(Header, processor), sys::processor());
            recording.header().set(word_of!(Header, bucket_shift), super::buckets::FIRST_SHIFT);
        });
        summary.write(context);
        // With no delay, the first batch need not take the long way through `examine`.
        let room = if setting64!(profile_delay_ns) == 0 { summary::start_recording(context) } else { 0 };
        Self {
            next: recording.intervals(),
            room,
            stolen: false,
            executed_ns: 0,
            created: 0,
            peak_live: 0,
            quiet_from_ns: 0,
            quiet_ns: 0,
        }
    }

    /// Writes out its registers, from one lane.
    #[inline(always)]
    pub fn save(&self, context: Context) {
        let words = saved(context);
        words.set(0, self.room);
        words.set(1, self.stolen.into());
        words.set64(2, self.executed_ns);
        words.set(4, self.created);
        words.set(5, self.peak_live);
    }

    /// The recorder that was last saved.
    #[inline(always)]
    pub fn restore(context: Context) -> Self {
        let words = saved(context);
        let (room, stolen, executed_ns) = (words.get(0), words.get(1) != 0, words.get64(2));
        let next = Recording::of(context).intervals().at(4 * stored(context, room));
        Self {
            next,
            room,
            stolen,
            executed_ns,
            created: words.get(4),
            peak_live: words.get(5),
            quiet_from_ns: 0,
            quiet_ns: 0,
        }
    }

    #[inline(always)]
    pub fn begin_batch() -> u64 {
        sys::now_ns()
    }

    #[inline(always)]
    pub fn end_batch(began_ns: u64, batch: Batch) -> Timing {
        Timing { began_ns, duration_ns: sys::now_ns() - began_ns, lane_share: batch.count * WHOLE_LANE }
    }

    /// On a GPU, whether the batch ended too soon for a check to be due. That spares most batches a third reading of a
    /// clock, which costs as much as the rest of recording them.
    #[inline(always)]
    pub fn is_surely_early(&self, timing: &Timing) -> Option<bool> {
        sys::LANES_IN_STEP.then(|| timing.end_ns().wrapping_sub(self.quiet_from_ns) < self.quiet_ns)
    }

    /// Notes that no check is due for so many `ticks` after the batch.
    #[inline(always)]
    pub fn expect_check_in(&mut self, timing: &Timing, ticks: u32) {
        (self.quiet_from_ns, self.quiet_ns) = (timing.end_ns(), ticks * 2 / MOST_TICKS_IN_2_NS);
    }

    /// Whether this lane has no need of [`examine`](Self::examine).
    #[inline(always)]
    pub fn is_plain(&self, timing: &Timing) -> bool {
        (self.room > 0) & (!sys::LANES_IN_STEP | (timing.duration_ns < WORTH_SUMMING_NS))
    }

    /// Sums the lanes' clocks of a long batch, starts recording once the delay has passed, and adds a batch
    /// that does not fit to its function's totals. It asks for the `state` only of the batch's lanes.
    #[inline(always)]
    pub fn examine<'a>(
        &mut self,
        context: Context,
        timing: &mut Timing,
        batch: Batch,
        state: impl Fn(Lane) -> &'a State,
    ) {
        if sys::LANES_IN_STEP && sys::ballot(|_| timing.duration_ns >= WORTH_SUMMING_NS) != 0 {
            timing.lane_share = lane_share(timing, batch, state);
        }
        self.account(context, timing, batch);
    }

    /// If there is no room for the batch: starts recording if it is time, or else adds the batch to the totals.
    #[inline(always)]
    fn account(&mut self, context: Context, timing: &Timing, batch: Batch) {
        let Timing { began_ns, duration_ns, .. } = *timing;
        if self.room > 0 {
            return;
        }
        if !summary::is_recording(context) {
            let elapsed_ns = began_ns.saturating_sub(Summary::read(context).start_ns);
            if sys::ballot(|_| elapsed_ns >= setting64!(profile_delay_ns)) & 1 == 0 {
                return;
            }
            self.room = summary::start_recording(context);
        }
        sys::first((self.room == 0).into(), |_| {
            let lane_ns = duration_ns * u64::from(timing.lane_share) / u64::from(WHOLE_LANE);
            let totals = Totals { ns: duration_ns, batches: 1, tasks: batch.count.into(), lane_ns };
            Recording::of(context).add_totals(context, totals);
        });
    }

    /// Stores the batch's interval, if it fits.
    #[inline(always)]
    pub fn record(&mut self, Timing { began_ns, duration_ns, lane_share }: Timing, batch: Batch) {
        let (Batch { path, resume: resumed, count: tasks }, stolen) = (batch, core::mem::take(&mut self.stolen));
        let fields = IntervalFields { start_ns: began_ns, duration_ns, lane_share, tasks, path, resumed, stolen };
        let fits = self.room.min(1);
        // SAFETY: there is room, so `next` is a free interval of this worker's recording.
        sys::first(fits, |_| unsafe { self.next.record(Interval::pack(fields).0) });
        (self.next, self.room) = (self.next.at(4 * fits), self.room - fits);
        self.executed_ns += duration_ns;
    }

    #[inline(always)]
    pub fn begin_walk() -> WalkTiming {
        let (visits, busy_ns) = (PerLane::new(|_| 0), PerLane::new(|_| 0));
        WalkTiming { began_ns: sys::now_ns(), steps: 0, visits, starved: 0, step_began_ns: 0, busy_ns }
    }

    /// Records a piece of a walk as a full batch of resumes, whose lanes were busy in the steps in which they had a node.
    #[inline(always)]
    pub fn record_walk(&mut self, context: Context, walk: &WalkTiming, path: u32) {
        let batch = Batch { path, resume: true, count: LANES };
        let mut timing = Self::end_batch(walk.began_ns, batch);
        let shares = PerLane::new(|lane| {
            let (busy, all) =
                if times_steps() { (walk.busy_ns[lane], timing.duration_ns) } else { (walk.visits[lane], walk.steps) };
            (busy as f32 / all as f32 * WHOLE_LANE as f32) as u32
        });
        timing.lane_share = sys::running_sum(&shares).on(LANES - 1);
        self.account(context, &timing, batch);
        self.record(timing, batch);
    }

    /// Records a segment that had the whole warp in the same way, with all lanes busy.
    #[inline(always)]
    pub fn record_warp(&mut self, context: Context, began_ns: u64, path: u32) -> Timing {
        let batch = Batch { path, resume: true, count: LANES };
        let timing = Self::end_batch(began_ns, batch);
        self.account(context, &timing, batch);
        self.record(timing, batch);
        timing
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

    /// Fills in the buckets up to `elapsed_ns`: as idle after that many `attempts`, or else as busy.
    #[inline(always)]
    fn close_buckets(&mut self, context: Context, summary: &mut Summary, elapsed_ns: u64, attempts: Option<u32>) {
        let executed_ns = attempts.is_none().then(|| sys::leader64(|| self.executed_ns));
        summary.buckets.close(Recording::of(context), elapsed_ns, executed_ns);
        summary.attempts += u64::from(attempts.unwrap_or(0));
        summary.created += u64::from(self.created);
        (self.executed_ns, self.created) = (0, 0);
        summary.write(context);
    }

    #[inline(always)]
    fn close_buckets_now(&mut self, context: Context, attempts: Option<u32>) {
        let mut summary = Summary::read(context);
        let elapsed_ns = summary.elapsed_ns();
        self.close_buckets(context, &mut summary, elapsed_ns, attempts);
    }

    #[inline(always)]
    pub fn begin_idle(&mut self, context: Context) {
        self.close_buckets_now(context, None);
    }

    #[inline(always)]
    pub fn end_idle(&mut self, context: Context, attempts: u32) {
        self.close_buckets_now(context, Some(sys::leader(|| attempts)));
    }

    /// Brings the recording up to date, in case a fault leaves no lane to finish it.
    #[inline(always)]
    pub fn catch_up(&mut self, context: Context) {
        let mut summary = Summary::read(context);
        let elapsed_ns = summary.elapsed_ns();
        if summary.buckets.is_past_edge(elapsed_ns) {
            self.close_buckets(context, &mut summary, elapsed_ns, None);
        }
        sys::first(1, |_| self.write_header(context, &summary));
    }

    #[inline(always)]
    pub fn finish(&mut self, context: Context, living: Mask) {
        if living == Mask::MAX {
            self.begin_idle(context);
        }
        sys::among(living & living.wrapping_neg(), |_| self.write_header(context, &Summary::read(context)));
    }

    #[inline(always)]
    fn write_header(&self, context: Context, summary: &Summary) {
        let (recording, counts) = (Recording::of(context), Statistics::of(context));
        recording.set_pair(word_of!(Header, start_ns), [summary.start_ns, sys::now_ns()]);
        recording
            .set_pair(word_of!(Header, intervals), [stored(context, self.room).into(), counts.get(Count::Batches)]);
        recording.set_pair(word_of!(Header, steal_attempts), [summary.attempts, counts.get(Count::Steals)]);
        let header = recording.header();
        header.set64(word_of!(Header, created), summary.created + u64::from(self.created));
        header.set(word_of!(Header, ranges), context.words().get(worker::NAMED_RANGES));
        header.set(word_of!(Header, peak_live), self.peak_live);
    }
}
