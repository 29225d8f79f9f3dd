//! The blocks of the pool in which futures are pinned.
//!
//! A worker keeps the homes of finished tasks on a short stack for its next ones, so that most tasks
//! cost the pool nothing.

use core::mem::ManuallyDrop;

use super::Worker;
use super::batch::Lanes;
use super::storage::Storage;
use crate::pool::{self, Class, Owned};
use crate::program::Tasks;
use crate::sys::{self, Lane, Local};
use crate::task::Function;

impl<P: Tasks> Worker<P> {
    #[inline(always)]
    fn home_class<T: Function>(&self) -> Option<Class> {
        let Storage::Pool { stride, .. } = (const { Storage::of::<P, T>() }) else { return None };
        let threads = if P::SHAPE.is_block_mode() { self.context.block_threads() } else { 1 };
        Some(Class::holding(u64::from(stride) * u64::from(threads)))
    }

    #[inline(always)]
    fn spare(&self, index: u32) -> ManuallyDrop<Owned> {
        ManuallyDrop::new(Owned::from_word(self.tier.spare_entry(index).get()))
    }

    /// Takes spare homes off the stack for `count` tasks that are starting, and says how many it had.
    #[inline(always)]
    pub(super) fn take_spares<T: Function>(&mut self, count: u32) -> u32 {
        let taken = if self.home_class::<T>().is_some() { self.tier.spares.min(count) } else { 0 };
        self.tier.spares -= taken;
        taken
    }

    /// The home that `frame` names, or one for a task that is starting; zero if `T` needs none.
    #[inline(always)]
    pub(super) fn home<T: Function>(&self, lane: Lane, frame: Option<Local>, spares_taken: u32) -> u32 {
        let Some(class) = self.home_class::<T>() else { return 0 };
        if let Some(frame) = frame {
            return frame.get();
        }
        if lane.index() < spares_taken {
            let spare = self.spare(self.tier.spares + lane.index());
            if P::SHAPE.tasks == 1 || spare.class.0 == class.0 {
                return spare.at;
            }
            pool::free(self.context, spare.at, spare.class);
        }
        pool::allocate(self.context, class)
    }

    /// Keeps the homes of the tasks that are done, as far as there is room, and frees the rest.
    #[inline(always)]
    pub(super) fn release_homes<T: Function>(&mut self, lanes: &Lanes<'_>) {
        let Some(class) = self.home_class::<T>() else { return };
        let done = lanes.done.mask();
        lanes.done.ranked(
            done,
            #[inline(always)]
            |lane, rank| match (self.tier.spares + rank, lanes.held[lane].home) {
                (index, at) if index < P::SHAPE.spare_homes => {
                    self.tier.spare_entry(index).set(Owned { at, class }.into_word())
                }
                (_, at) => pool::free(self.context, at, class),
            },
        );
        self.tier.spares = P::SHAPE.spare_homes.min(self.tier.spares + done.count_ones());
    }

    /// Tells a simulation that the spare homes are not in use. The run is over, so the pool need not know.
    #[inline(always)]
    pub(super) fn write_off_spares(&self) {
        (0..self.tier.spares).for_each(|index| sys::count_storage(-(1 << self.spare(index).class.0)));
    }
}
