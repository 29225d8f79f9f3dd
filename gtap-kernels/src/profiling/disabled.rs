//! The recorder's methods, doing nothing.

use core::mem::MaybeUninit;

use crate::abi::Settings;
use crate::port::State;
use crate::scheduler::Batch;
use crate::scheduler::ledger::Ledger;
use crate::sys::{Mask, PerLane};

#[derive(Clone, Copy)]
pub struct Recorder;
pub struct Began;

impl Recorder {
    #[inline(always)]
    pub fn new(_: &Settings, _worker: u32, _tasks: u32) -> Self {
        Self
    }
    #[inline(always)]
    pub fn start(&mut self, _: &Settings) {}
    #[inline(always)]
    pub fn begin_batch(&mut self) -> Began {
        Began
    }
    #[inline(always)]
    pub fn end_batch(&mut self, _: Began, _: Batch, _function: u32, _: &PerLane<MaybeUninit<State>>) {}
    #[inline(always)]
    pub fn note_created(&mut self, _: u32) {}
    #[inline(always)]
    pub fn note_live(&mut self, _: impl FnOnce() -> u32) {}
    #[inline(always)]
    pub fn note_stolen(&mut self) {}
    #[inline(always)]
    pub fn begin_idle(&mut self) {}
    #[inline(always)]
    pub fn end_idle(&mut self, _attempts: u32) {}
    #[inline(always)]
    pub fn look(&mut self, _: Ledger) {}
    #[inline(always)]
    pub fn finish(&mut self, _living: Mask, _: Ledger) {}

    #[inline(always)]
    pub fn can_wait(&self) -> bool {
        true
    }
}
