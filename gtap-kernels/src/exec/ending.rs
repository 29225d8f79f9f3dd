//! The end of a batch, as code that all the functions of a large program share.
//!
//! Pushing children and counting results off are most of a small function's instructions. With a copy for each of many
//! functions, batches wait for the instruction cache most of the time.

use core::mem::MaybeUninit;

use crate::store::{Link, NewTask, Parent, Tier};
use crate::sys::{self, Lane, PerLane, Subset};
use crate::task::{Function, MAX_WIDTH, Tasks, Value};
use crate::tuning::FUNCTIONS_WITH_OWN_ENDINGS;

/// Whether `P` has an [`Ending`].
pub(super) const fn is_shared<P: Tasks>() -> bool {
    P::SHAPE.tasks > FUNCTIONS_WITH_OWN_ENDINGS
}

/// Whether `T` leaves the end of its batches to it. A helper has no children, and is often too large to be inlined.
pub(super) const fn is_left_by<P: Tasks, T: Function>() -> bool {
    is_shared::<P>() && !T::HELPS
}

struct Child {
    link: Link,
    path: u32,
    arguments: Value,
}

/// The children of a batch's `join`s, and the parents of its finished tasks.
pub(super) struct Ending {
    /// As [`Stacks::push_mixed_siblings`](crate::store::Stacks::push_mixed_siblings) takes them.
    lists: PerLane<u32>,
    children: PerLane<MaybeUninit<[Child; MAX_WIDTH]>>,
    /// Nobody, on a lane whose task has not finished.
    parents: PerLane<Parent>,
}

impl Ending {
    #[inline(always)]
    pub fn new() -> Self {
        Self { lists: PerLane::new(|_| 0), children: PerLane::uninit(), parents: PerLane::new(|_| Parent::NOBODY) }
    }

    /// Keeps child number `index` of a lane.
    #[inline(always)]
    pub fn add_child<P: Tasks>(&mut self, lane: Lane, index: usize, task: NewTask<'_>) {
        assert!(index < MAX_WIDTH);
        self.lists[lane] |= (P::LISTS.of(task.path) + 1) << (8 * index);
        // SAFETY: the place is in the lane's array. Only the arguments, which may be, are left uninitialised.
        let arguments = unsafe {
            let child = self.children[lane].as_mut_ptr().cast::<Child>().add(index);
            ((*child).link, (*child).path) = (task.link, task.path);
            &mut (*child).arguments
        };
        let words = P::SHAPE.argument_words as usize;
        arguments.0[..words].copy_from_slice(&task.arguments.0[..words]);
    }

    /// Keeps the parent of a lane's task, whose result has been written.
    #[inline(always)]
    pub fn add_parent(&mut self, lane: Lane, parent: Parent) {
        self.parents[lane] = parent;
    }

    /// Pushes the children and counts the finished tasks off. It says how many children there were.
    ///
    /// # Safety
    /// The tier has room for them, and for the parents that become ready. Each parent counts its child.
    #[inline(always)]
    pub unsafe fn finish<P: Tasks>(self, tier: &mut Tier<P>) -> u32 {
        let (all, parents) = (Subset::of(sys::Mask::MAX), &self.parents);
        // SAFETY: the lists name only children that `add_child` wrote, and its `NewTask`s were on paths of `P`.
        let pushed = unsafe {
            tier.stacks.push_mixed_siblings(
                (all, self.lists),
                P::SHAPE.width,
                #[inline(always)]
                |lane, index| {
                    let Child { link, path, arguments } = &*self.children[lane].as_ptr().cast::<Child>().add(index);
                    NewTask { link: *link, path: *path, arguments, words: P::LISTS.argument_words(*path) }
                },
            )
        };
        let last = all.filter(|lane| tier.frames.private(parents[lane]).is_some_and(|frame| frame.count_off()));
        let public = all.filter(|lane| !parents[lane].is_private() && parents[lane].address() != 0);
        // SAFETY: the first lanes each counted the last child off a private frame. The others' parents are public
        // frames, and their results have been written.
        unsafe {
            if last.mask() != 0 {
                tier.frames.make_ready(last, |lane| parents[lane].slot());
            }
            tier.completions.push(public, |lane| parents[lane]);
        }
        pushed
    }
}
