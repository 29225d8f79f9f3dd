//! The recorder's methods, doing nothing.

use crate::run::Context;
use crate::sys::{Lane, Mask, Subset};
use crate::task::{Batch, State};

pub struct Recorder;
#[derive(Clone, Copy)]
pub struct Timing;
pub struct WalkTiming;

impl WalkTiming {
    #[inline(always)]
    pub fn begin_step(&mut self) {}
    #[inline(always)]
    pub fn note_visit(&mut self, _: Lane) {}
    #[inline(always)]
    pub fn note_step(&mut self, _: Subset) {}
    #[inline(always)]
    pub fn note_idle(&mut self, _: Mask) {}
}

impl Recorder {
    #[inline(always)]
    pub fn start(_: Context) -> Self {
        Self
    }
    #[inline(always)]
    pub fn save(&self, _: Context) {}
    #[inline(always)]
    pub fn restore(_: Context) -> Self {
        Self
    }
    #[inline(always)]
    pub fn begin_batch() -> u64 {
        0
    }
    #[inline(always)]
    pub fn end_batch(_began_ns: u64, _: Batch) -> Timing {
        Timing
    }
    #[inline(always)]
    pub fn is_surely_early(&self, _: &Timing) -> Option<bool> {
        None
    }
    #[inline(always)]
    pub fn expect_check_in(&mut self, _: &Timing, _ticks: u32) {}
    #[inline(always)]
    pub fn is_plain(&self, _: &Timing) -> bool {
        true
    }
    #[inline(always)]
    pub fn examine<'a>(&mut self, _: Context, _: &mut Timing, _: Batch, _: impl Fn(Lane) -> &'a State) {}
    #[inline(always)]
    pub fn record(&mut self, _: Timing, _: Batch) {}
    #[inline(always)]
    pub fn begin_walk() -> WalkTiming {
        WalkTiming
    }
    #[inline(always)]
    pub fn record_walk(&mut self, _: Context, _: &WalkTiming, _path: u32) {}
    #[inline(always)]
    pub fn record_warp(&mut self, _: Context, _began_ns: u64, _path: u32) -> Timing {
        Timing
    }
    #[inline(always)]
    pub fn note_created(&mut self, _: u32) {}
    #[inline(always)]
    pub fn note_live(&mut self, _: impl FnOnce() -> u32) {}
    #[inline(always)]
    pub fn note_stolen(&mut self) {}
    #[inline(always)]
    pub fn begin_idle(&mut self, _: Context) {}
    #[inline(always)]
    pub fn end_idle(&mut self, _: Context, _attempts: u32) {}
    #[inline(always)]
    pub fn catch_up(&mut self, _: Context) {}
    #[inline(always)]
    pub fn finish(&mut self, _: Context, _living: Mask) {}
}
