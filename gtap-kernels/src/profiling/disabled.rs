//! The recorder's methods, doing nothing.

use core::mem::MaybeUninit;

use crate::port::State;
use crate::scheduler::Batch;
use crate::scheduler::ledger::Ledger;
use crate::sys::{Mask, PerLane};

pub const JOURNAL_WORDS: u32 = 0;

#[derive(Clone, Copy)]
pub struct Recorder;
pub struct Timing;

impl Timing {
    #[inline(always)]
    pub fn ticks(&self) -> u32 {
        crate::sys::ticks()
    }
}

impl Recorder {
    #[inline(always)]
    pub fn new() -> Self {
        Self
    }
    #[inline(always)]
    pub fn start(&mut self, _: Ledger) {}
    #[inline(always)]
    pub fn begin_batch() -> u64 {
        0
    }
    #[inline(always)]
    pub fn end_batch(_began_ns: u64, _: Batch) -> Timing {
        Timing
    }
    #[inline(always)]
    pub fn is_plain(&self, _: &Timing) -> bool {
        true
    }
    #[inline(always)]
    pub fn examine(&self, _: &mut Timing, _: Batch, _: &PerLane<MaybeUninit<State>>, _: Ledger) {}
    #[inline(always)]
    pub fn record(&mut self, _: Timing, _: Batch) {}
    #[inline(always)]
    pub fn note_created(&mut self, _: u32) {}
    #[inline(always)]
    pub fn note_live(&mut self, _: impl FnOnce() -> u32) {}
    #[inline(always)]
    pub fn note_stolen(&mut self) {}
    #[inline(always)]
    pub fn begin_idle(&mut self, _: Ledger) {}
    #[inline(always)]
    pub fn end_idle(&mut self, _: Ledger, _attempts: u32) {}
    #[inline(always)]
    pub fn can_wait(&self, _: Ledger) -> bool {
        true
    }
    #[inline(always)]
    pub fn look(&mut self, _: Ledger) {}
    #[inline(always)]
    pub fn finish(&mut self, _living: Mask, _: Ledger) {}
}
