//! Filing the tasks of a batch that wait, and their children.

use core::mem::MaybeUninit;

use super::Worker;
use super::batch::Lanes;
use super::link::{Link, Parent};
use super::segment::FutureSlot;
use super::storage::Storage;
use crate::abi::FrameWords;
use crate::port::{MAX_WIDTH, Request};
use crate::program::{Place, Tasks};
use crate::range::Range;
use crate::sys::{self, Lane, Mask, PerLane};
use crate::task::Function;

/// Calls `f` for each possible child of a `join`, unrolled so that the children stay in registers.
#[inline(always)]
fn each_child(width: u32, mut f: impl FnMut(usize)) {
    const { assert!(MAX_WIDTH == 4) };
    macro_rules! unrolled {
        ($($index:literal)*) => { $(if $index < width { f($index) })* };
    }
    unrolled!(0 1 2 3);
}

impl<P: Tasks> Worker<P> {
    /// Gives each waiting task a frame, and pushes its children.
    #[inline(always)]
    pub(super) fn suspend<T: Function, F>(
        &mut self,
        lanes: &mut Lanes<'_>,
        futures: &PerLane<MaybeUninit<FutureSlot<F>>>,
        place: Place,
    ) {
        let waiting = lanes.waiting.mask();
        if waiting == 0 {
            return;
        }
        self.tier.free -= waiting.count_ones();
        lanes.waiting.ranked(
            waiting,
            #[inline(always)]
            |lane, rank| {
                let (state, held) = (lanes.state(lane), &mut lanes.held[lane]);
                held.slot = self.tier.free_entry(self.tier.free + rank).get();
                let frame = self.tier.frame(held.slot);
                frame.at(FrameWords::PENDING).set(state.request().children);
                held.link.write(&P::SHAPE, frame.at(FrameWords::LINK));
                if P::SHAPE.paths > 1 {
                    frame.at(P::SHAPE.frame_path()).set(place.first_path + state.request().queue);
                }
                super::segment::save::<P, T, F>(frame.at(P::SHAPE.frame_future()), &futures[lane], held.home, state);
            },
        );
        if T::WAITS.width > 0 {
            self.push_joined::<T>(lanes, waiting);
        }
        if T::WAITS.ranges {
            self.push_ranges(lanes);
        }
    }

    /// Siblings are pushed side by side: they then tend to finish in one batch, which frees their
    /// parent's frame soonest.
    #[inline(always)]
    fn push_joined<T: Function>(&mut self, lanes: &Lanes<'_>, waiting: Mask) {
        let width = T::WAITS.width;
        if P::SHAPE.paths == 1 && T::WAITS.alike {
            let len = self.tier.tasks.get(0);
            lanes.waiting.ranked(
                waiting,
                #[inline(always)]
                |lane, rank| {
                    let first = len + width * rank;
                    each_child(
                        width,
                        #[inline(always)]
                        |child| self.write_child::<T>(lanes, lane, child, 0, first + child as u32),
                    );
                },
            );
            self.recorder.note_created(width * waiting.count_ones());
            return self.tier.tasks.set(0, len + width * waiting.count_ones());
        }
        // For each lane, the paths of the children still to push, plus one, a byte each.
        let mut left = PerLane::new(
            #[inline(always)]
            |lane| {
                let mut paths = 0;
                if lanes.waiting.has(lane) {
                    let state = lanes.state(lane);
                    each_child(
                        width,
                        #[inline(always)]
                        |child| {
                            let exists = T::WAITS.alike
                                || state.request().block == 0 && (child as u32) < state.request().children;
                            paths |= if exists { (state.child(child).path + 1) << (8 * child) } else { 0 };
                        },
                    );
                }
                paths
            },
        );
        while let pushing @ 1.. = sys::ballot(|lane| left[lane] != 0) {
            let paths = left.on(pushing.trailing_zeros());
            let code = paths >> (paths.trailing_zeros() & 24) & 0xff;
            let (mut offsets, mut total) = (PerLane::new(|_| 0), 0);
            each_child(
                width,
                #[inline(always)]
                |child| {
                    let these = sys::ballot(|lane| left[lane] >> (8 * child) & 0xff == code);
                    sys::each(|lane| offsets[lane] += lane.rank(these));
                    total += these.count_ones();
                },
            );
            let len = self.tier.tasks.get(code - 1);
            sys::each(
                #[inline(always)]
                |lane| {
                    each_child(
                        width,
                        #[inline(always)]
                        |child| {
                            if lanes.waiting.has(lane) && left[lane] >> (8 * child) & 0xff == code {
                                self.write_child::<T>(lanes, lane, child, code - 1, len + offsets[lane]);
                                offsets[lane] += 1;
                                left[lane] &= !(0xff << (8 * child));
                            }
                        },
                    );
                },
            );
            self.recorder.note_created(total);
            self.tier.tasks.set(code - 1, len + total);
        }
    }

    #[inline(always)]
    fn write_child<T: Function>(&self, lanes: &Lanes<'_>, lane: Lane, child: usize, path: u32, index: u32) {
        let (child, held, task) = (lanes.state(lane).child(child), &lanes.held[lane], self.tier.task(path, index));
        let link = match const { Storage::of::<P, T>() } {
            Storage::Pool { .. } => Link { parent: Parent::private(held.slot, 0), cell: held.home + child.landing },
            _ => Link::to(Parent::private(held.slot, P::SHAPE.frame_future() + child.landing)),
        };
        link.write(&P::SHAPE, task);
        child.arguments.store_some(task.at(P::SHAPE.link_words), child.words, P::SHAPE.argument_words);
    }

    #[inline(always)]
    fn push_ranges(&mut self, lanes: &Lanes<'_>) {
        let ranged = lanes.waiting.filter(|lane| lanes.state(lane).request().block != 0);
        let mask = ranged.mask();
        ranged.ranked(mask, |lane, rank| {
            let Request { children, block, form, .. } = *lanes.state(lane).request();
            let range =
                Range { parent: Parent::private(lanes.held[lane].slot, 0).0, next: 0, end: children, block, form };
            range.write(self.tier.range(self.tier.ranges + rank));
        });
        self.tier.ranges += mask.count_ones();
        if P::SHAPE.is_block_mode() {
            let childless = lanes.waiting.filter(|lane| lanes.state(lane).request().children == 0);
            self.tier.make_ready(childless, |lane| lanes.held[lane].slot);
        }
    }
}
