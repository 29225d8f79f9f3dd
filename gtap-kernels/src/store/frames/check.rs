//! Asserting what [`Frames`] keeps true.

use std::vec;

use super::Frames;
use crate::store::link::{Parent, Slot};
use crate::task::Tasks;

impl<P: Tasks> Frames<P> {
    /// `children` are the tier's other entries: each one's parent, and how many tasks it stands for.
    pub(in crate::store) fn check(&self, children: impl Iterator<Item = (Parent, u32)>) {
        let slots = || (0..self.capacity).map(Slot);
        let mut listed = vec![0; self.capacity as usize];
        // SAFETY: the index is below the list's length.
        (0..self.free).for_each(|index| listed[unsafe { self.free_entry(index) }.get() as usize] += 1);
        let is_free = listed.clone();
        for (list, index) in
            (0..P::SHAPE.lists).flat_map(|list| (0..self.ready_on(list)).map(move |index| (list, index)))
        {
            // SAFETY: the index is below the length of that list.
            let slot = Slot(unsafe { self.ready_entry(list, index) }.get());
            assert_eq!(P::LISTS.of(self.path_of(slot)), list, "a frame is on another ready list");
            listed[slot.0 as usize] += 1;
        }

        let frames =
            slots().filter(|slot| is_free[slot.0 as usize] == 0).map(|slot| (self.frame(slot).link().parent, 1));
        let mut links = vec![0; self.capacity as usize];
        for (parent, tasks) in children.chain(frames).filter(|(parent, _)| parent.is_private()) {
            // SAFETY: the frame is private.
            links[unsafe { parent.slot() }.0 as usize] += tasks;
        }
        for ((slot, listed), links) in slots().zip(listed).zip(links) {
            let counter = self.frame(slot).counter().get();
            assert_eq!(counter, links, "frame {} does not count the children that link to it", slot.0);
            assert_eq!(listed, u32::from(counter == 0), "frame {} is not in exactly one state", slot.0);
        }
    }
}
