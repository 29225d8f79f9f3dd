//! When a worker that is running a walk gives part of it away, and when it sets the rest aside.

use super::counts::total;
use super::{Counts, has_reserves};
use crate::abi::LANES;
use crate::tuning::WALK_CHECK_PERIODS;

/// Ticks until the next check of the demand. While most workers are idle, the few others check often.
#[inline(always)]
pub fn walk_period(demand: i32, workers: u32) -> u32 {
    let [short, long] = WALK_CHECK_PERIODS;
    if demand > (workers / 2) as i32 { short } else { long }
}

/// The pieces to give, out of a `demand` that all busy workers see: about this worker's share of it.
///
/// While few are idle, only some workers give, as the random bits of `dice` decide.
#[inline(always)]
pub fn walk_pieces(demand: i32, workers: u32, dice: u32) -> u32 {
    let idle = demand.clamp(0, workers as i32 - 1) as u32;
    let draw = ((u64::from(dice) * u64::from(workers)) >> 32) as u32;
    if 2 * idle > draw { (1 + idle / (workers - idle + 1)).min(LANES) } else { 0 }
}

/// Whether a walk is holding up other work of its worker's: a parent's news, detached tasks that take up
/// memory, or anything that an idle worker could do. The walk's own task is one of those counted.
#[inline(always)]
pub fn should_set_aside<C: Counts>(counts: &C, demand: i32) -> bool {
    let has_other_work = total::<C>(|list| counts.unstarted(list)) > 1 || counts.ranges() > 0 || has_reserves(counts);
    counts.completions() > 0 || counts.detached() >= C::SHAPE.batch || demand > 0 && has_other_work
}
