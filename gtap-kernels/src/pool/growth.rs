//! Asking the host for a larger pool, while the run goes on.

use crate::abi::growth::{GRANTED, WANTED};
use crate::run::{self, Context, setting64};
use crate::sys::{self, Memory};
use crate::tuning::GROWTH_PATIENCE_NS;

/// The granules of the pool that are there, up to `wanted`. One lane asks at a time.
///
/// The words are relaxed: the driver has made new memory usable on the whole device before the host tells of it.
#[inline(always)]
pub(super) fn ask_for(wanted: u32) -> u32 {
    if setting64!(growth) == 0 {
        return wanted;
    }
    // SAFETY: the settings name two words that the host keeps until the run has ended, and uses atomically.
    let read = |word| unsafe { sys::read_host_flag(setting64!(growth) + word) };
    if read(GRANTED) < wanted {
        // SAFETY: as for the reads.
        unsafe { sys::write_host_flag(setting64!(growth) + WANTED, wanted) };
        let end_ns = sys::now_ns() + GROWTH_PATIENCE_NS;
        while read(WANTED) != 0 && sys::now_ns() < end_ns && !Context::current().has_ended() {
            run::pool().relax(u32::MAX);
        }
    }
    read(GRANTED).min(wanted)
}
