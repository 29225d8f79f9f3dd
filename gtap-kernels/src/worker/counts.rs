//! A worker's parts, as the policy sees them.

use super::demand::Demand;
use crate::abi::{Capacity, Shape};
use crate::exec::Runner;
use crate::policy::Counts;
use crate::run::setting;
use crate::store::Backlog;
use crate::task::{Detached, Tasks};

pub struct PartCounts<'a, P>(pub &'a Runner<P>, pub &'a Demand);

/// Defines methods that only read a count.
macro_rules! counts {
    ($($name:ident($this:ident $(, $list:ident)?) -> $type:ty = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(&$this $(, $list: u32)?) -> $type {
            $value
        }
    )*};
}

impl<P: Tasks> Counts for PartCounts<'_, P> {
    const SHAPE: Shape = P::SHAPE;

    #[inline(always)]
    fn capacity(&self) -> Capacity {
        let tier = &self.0.tier;
        Capacity { tasks: tier.stacks.capacity(), frames: tier.frames.capacity(), ranges: tier.ranges.capacity() }
    }

    counts! {
        unstarted(self, list) -> u32 = self.0.tier.stacks.len_of(list);
        ready(self, list) -> u32 = self.0.tier.frames.ready_on(list);
        spawns(self, list) -> bool = self.0.tier.stacks.spawns(list);
        is_walk(self, list) -> bool = P::SHAPE.walk_words > 0 && P::LISTS.is_walk(list);
        is_by_warp(self, list) -> bool = P::SHAPE.has_warps() && P::LISTS.is_joint(list);
        free_frames(self) -> u32 = self.0.tier.frames.free();
        ranges(self) -> u32 = self.0.tier.ranges.len();
        oldest_range_batches(self) -> u32 = self.0.tier.ranges.oldest_batches();
        survey_ranges(self) -> (u32, u32) = self.0.tier.ranges.survey();
        completions(self) -> u32 = self.0.tier.completions.len();
        packets(self) -> u32 = Backlog::of(self.0.context).len();
        detached(self) -> u32 = Detached::of(self.0.context).len();
        workers(self) -> u32 = setting!(workers);
        is_check_due(self) -> bool = self.0.timer.is_due();
        batches_are_long(self) -> bool = self.0.timer.batches_are_long();
        wanted(self) -> u32 = Demand::wanted(self.0.context);
        give_at(self) -> u32 = self.1.give_at();
    }
}
