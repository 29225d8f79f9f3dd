//! One worker's part of the profile buffer, in the layout of [`abi::profile`](crate::abi::profile).

use core::marker::PhantomData;

use crate::abi::profile::{BUCKETS, Header, NamedRange, Sizes, Totals};
use crate::abi::{header, word_of, worker};
use crate::run::{self, Context, setting, setting64};
use crate::sys::{self, Address, Global, Number, Numbers};
use crate::task::{Function, List, Place, Survey, Tasks, future_layout};

/// Only this worker's threads touch it during a run.
#[derive(Clone, Copy)]
pub struct Recording(Global);

#[inline(always)]
pub fn sizes() -> Sizes {
    Sizes { intervals: setting!(profile_sizes.intervals), ranges: setting!(profile_sizes.ranges) }
}

/// The program's task functions.
#[inline(always)]
fn tasks() -> u32 {
    sys::header().get(header::TASKS)
}

impl Recording {
    #[inline(always)]
    pub fn of(context: Context) -> Self {
        let words = u64::from(sizes().words(tasks()));
        Self(Global::new(setting64!(profile) + 4 * words * u64::from(context.worker()), words))
    }

    /// Zeroes all before the intervals. It comes before all else.
    #[inline(always)]
    pub fn clear(self) {
        // SAFETY: they are the recording's first words, a whole number of fours.
        sys::spread(Sizes::intervals_at(tasks()) / 4, |index| unsafe { self.0.at(4 * index).record([0, 0]) });
        sys::sync();
    }

    #[inline(always)]
    pub fn header(self) -> Numbers<{ Sizes::TOTALS }, Global> {
        // SAFETY: a recording starts with its header, which holds only numbers.
        unsafe { Numbers::new(self.0) }
    }

    /// Writes two neighbouring fields of the header with one store.
    #[inline(always)]
    pub fn set_pair(self, at: u32, pair: [u64; 2]) {
        assert!(at < Sizes::TOTALS && at.is_multiple_of(4));
        // SAFETY: they are aligned and in the header, as checked just now.
        unsafe { self.0.at(at).record(pair) };
    }

    /// Where the first interval goes.
    #[inline(always)]
    pub fn intervals(self) -> Global {
        self.0.at(Sizes::intervals_at(tasks()))
    }

    /// Adds to the totals of the function that is running.
    #[inline(always)]
    pub fn add_totals(self, context: Context, totals: Totals) {
        let function = context.words().get(worker::TASK);
        let row = self.0.at(Sizes::TOTALS + function * (size_of::<Totals>() as u32 / 4));
        // SAFETY: each of the program's functions has a row, and these are its fields.
        unsafe {
            row.at(word_of!(Totals, ns)).accumulate(totals.ns);
            row.at(word_of!(Totals, batches)).accumulate(totals.batches);
            row.at(word_of!(Totals, tasks)).accumulate(totals.tasks);
            row.at(word_of!(Totals, lane_ns)).accumulate(totals.lane_ns);
        }
    }

    /// Writes named range number `index`, and says whether it fitted.
    #[inline(always)]
    pub fn set_range(self, index: u32, range: NamedRange) -> bool {
        let fits = index < sizes().ranges;
        if fits {
            let entry = self.0.at(sizes().ranges_at(tasks()) + index * (size_of::<NamedRange>() as u32 / 4));
            // SAFETY: the entry is one of the recording's, and is eight aligned words.
            unsafe {
                entry.record([range.start_ns, range.end_ns]);
                entry.at(4).record([range.name, u64::from(range.lanes) << 32 | u64::from(range.name_len)]);
            }
        }
        fits
    }

    /// A bucket's time executing, and then its time idle. The index is taken modulo their number.
    #[inline(always)]
    fn bucket(self, index: u32) -> Global {
        self.0.at(word_of!(Header, buckets) + 4 * (index % BUCKETS))
    }

    #[inline(always)]
    pub fn add_to_bucket(self, index: u32, idle: bool, ns: u64) {
        // SAFETY: it is one of the two fields of a bucket of the header.
        unsafe { self.bucket(index).at(2 * u32::from(idle)).accumulate(ns) };
    }

    #[inline(always)]
    pub fn get_bucket(self, index: u32) -> [u64; 2] {
        // SAFETY: they are the two fields of a bucket of the header.
        [0, 2].map(|field| unsafe { self.bucket(index).at(field).accumulated() })
    }

    #[inline(always)]
    pub fn set_bucket(self, index: u32, times: [u64; 2]) {
        // SAFETY: a bucket is four aligned words of the header.
        unsafe { self.bucket(index).record(times) };
    }
}

/// Where this worker leaves the longest trail that ended on it, if the run measures its span.
#[inline(always)]
pub fn last_trail(context: Context) -> Global {
    let settings = run::settings();
    Global::new(settings.profile + 4 * settings.last_trail_at(tasks(), context.worker()), settings.span.legs.into())
}

/// Records the size of each future that outlives a segment, which only this target's compiler knows.
#[inline(always)]
pub fn record_futures<P: Tasks>(context: Context) {
    struct Futures<P>(Global, PhantomData<P>);
    impl<P: Tasks> Survey for Futures<P> {
        #[inline(always)]
        fn see<T: Function<Output: 'static>>(&mut self, place: Place) {
            let bytes = const { if T::WAITS.any { future_layout::<P, T>().size() as u32 } else { 0 } };
            // SAFETY: the recording has a word for each of the program's functions there, and one lane writes them.
            unsafe { Number::new(self.0.at(place.index)) }.set(bytes);
        }
    }
    let sizes = Recording::of(context).0.at(Sizes::futures_at(tasks()));
    sys::first(1, |_| P::List::survey(Place::FIRST, &mut Futures::<P>(sizes, PhantomData)));
}
