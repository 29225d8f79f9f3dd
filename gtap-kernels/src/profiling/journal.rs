//! The part of a worker's recorder that batches do not touch, kept in its private memory.

use super::buckets::Buckets;
use crate::abi::profile::Sizes;
use crate::abi::{header, worker};
use crate::context::setting;
use crate::port::Value;
use crate::scheduler::ledger::Ledger;
use crate::sys::{self, Global, Local};
use crate::task::words_of;

#[derive(Clone, Copy)]
pub struct Journal {
    pub start_ns: u64,
    /// False until the delay has passed.
    pub recording: bool,
    /// Polls of the exchange.
    pub attempts: u64,
    pub created: u64,
    pub buckets: Buckets,
}

impl Journal {
    pub const WORDS: u32 = words_of::<Self>();

    #[inline(always)]
    pub fn new(start_ns: u64) -> Self {
        Self { start_ns, recording: false, attempts: 0, created: 0, buckets: Buckets::default() }
    }

    #[inline(always)]
    pub fn read(ledger: Ledger) -> Self {
        let mut words = Value::EMPTY;
        words.load(ledger.journal(), Self::WORDS);
        // SAFETY: a worker writes its journal before anything reads it, and it is `Copy`.
        unsafe { words.take() }
    }

    #[inline(always)]
    pub fn write(self, ledger: Ledger) {
        let mut words = Value::EMPTY;
        words.put(self);
        sys::sync();
        sys::first(1, |_| words.store(ledger.journal(), Self::WORDS));
        sys::sync();
    }

    /// Lane 0's time since the worker's start.
    #[inline(always)]
    pub fn elapsed_ns(&self) -> u64 {
        sys::leader64(sys::now_ns) - self.start_ns
    }
}

/// The program's task functions.
#[inline(always)]
pub fn tasks() -> u32 {
    Local::origin().at(header::TASKS).get()
}

#[inline(always)]
pub fn sizes() -> Sizes {
    Sizes { intervals: setting!(profile_sizes.intervals).get(), ranges: setting!(profile_sizes.ranges).get() }
}

/// The recording of the worker whose private memory is `local`.
#[inline(always)]
pub fn area(local: Local) -> Global {
    let words = u64::from(sizes().words(tasks()));
    Global::new(setting!(profile).get64() + 4 * words * u64::from(local.at(worker::NUMBER).get()), words)
}
