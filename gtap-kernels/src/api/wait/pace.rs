//! Running the several items of one task of a loop, so that slow ones do not hold up the end of a run.
//!
//! A test between two items keeps their loads from overlapping. So a worker that has just found a
//! loop's items quick runs them all together. Any other starts with one, and doubles while they are quick.

use crate::api::stop::should_stop;
use crate::sys;
use crate::task::{Function, Pace, Port};
use crate::tuning::{ITEMS_A_TASK, LONG_BATCH};

/// Calls `run` with each number below `count`, which is from 1 to [`ITEMS_A_TASK`], unless the run ends first.
#[inline(always)]
pub(super) fn each_item<P, T: Function>(port: Port<P, T>, count: u32, mut run: impl FnMut(u32)) {
    if !const { Pace::applies_to::<T>() } {
        return (0..count).for_each(run);
    }
    let is_quick = port.state().pace == Pace::Quick || count == 1;
    let (mut done, mut stretch, mut since) = if is_quick { (0, ITEMS_A_TASK, 0) } else { (0, 1, sys::ticks()) };
    loop {
        // Bounds that the compiler can see let it unroll a small body.
        let (first, len) = (done % ITEMS_A_TASK, stretch.min(count - done).clamp(1, ITEMS_A_TASK));
        (0..len).for_each(|step| run(first + step));
        done += len;
        if done == count {
            port.state().pace = Pace::Ran;
            return;
        }
        let now = sys::ticks();
        let was_slow = now.wrapping_sub(core::mem::replace(&mut since, now)) > LONG_BATCH;
        if was_slow && is_over() {
            port.state().pace = Pace::CutShort;
            return;
        }
        stretch = if was_slow { 1 } else { 2 * stretch };
    }
}

/// Out of line, so that it takes no room among a loop's items in the instruction cache.
#[cold]
#[inline(never)]
pub fn is_over() -> bool {
    should_stop()
}
