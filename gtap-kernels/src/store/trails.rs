//! The [trails](crate::abi::span) of a worker's frames, in a run that measures its span.
//!
//! Each waiting frame has two. Its *start* leads to its wait, and its children begin from that. Its *finish* is
//! the longest of those that its finished children have brought back, and the task resumes from that. The run
//! has such a pair too, as the parent of the root and of detached tasks.
//!
//! A private frame's are in an array beside the frames. A public one's follow it in its block, where each word of
//! the finish is paired with the trail's whole time above it. Raising every pair then keeps all of the longest trail,
//! in any order and with no lock.

use core::marker::PhantomData;

use super::link::{Parent, Slot};
use crate::abi::span::{ROOT_STEPS, TRAILS, stride};
use crate::pool::{self, Class};
use crate::run::{Context, setting};
use crate::sys::{self, Address, Atomic, Global, Lane, Local, Memory, Number, Subset};
use crate::task::{Origins, Tasks};
use crate::tuning::LEGS_AT_ONCE;

/// Calls `f` for each leg that has a word to itself.
#[inline(always)]
fn each_leg<P: Tasks>(mut f: impl FnMut(u32)) {
    let is_long = P::SHAPE.legs > LEGS_AT_ONCE;
    for leg in 1..if is_long { sys::opaque(P::SHAPE.legs) } else { P::SHAPE.legs } {
        if is_long {
            sys::rolled();
        }
        f(leg);
    }
}

#[derive(Clone, Copy)]
enum Source {
    Private(Local),
    Pool(Global),
}

/// A stored trail, and one more segment. All its words but the time are read only when it is written out.
pub struct Trail<P> {
    source: Source,
    /// The whole time, with that segment's.
    time: u32,
    leg: u32,
    steps: u32,
    program: PhantomData<P>,
}

impl<P: Tasks> Trail<P> {
    /// # Safety
    /// A trail is there, whose words other than the time stay as they are while this is used.
    #[inline(always)]
    unsafe fn at(source: Source) -> Self {
        let trail = Self { source, time: 0, leg: 0, steps: 0, program: PhantomData };
        Self { time: trail.word(0), ..trail }
    }

    /// Adds the one segment.
    #[inline(always)]
    pub fn then(self, leg: u32, steps: u32) -> Self {
        let steps = steps.min(!self.time);
        Self { time: self.time + steps, leg, steps, ..self }
    }

    #[inline(always)]
    fn word(&self, leg: u32) -> u32 {
        // SAFETY: `at` was promised a trail, and every caller names one of the program's legs.
        let stored = unsafe {
            match self.source {
                Source::Private(trail) => Number::new(trail.at(leg)).get(),
                Source::Pool(trail) => Number::new(trail.at(leg)).get(),
            }
        };
        stored + if leg == self.leg { self.steps } else { 0 }
    }

    /// # Safety
    /// `to` has room for a trail, which no other lane is using.
    #[inline(always)]
    unsafe fn write_legs(&self, to: impl Address) {
        // SAFETY: a trail has a word for each leg.
        each_leg::<P>(|leg| unsafe { Number::new(to.at(leg)) }.set(self.word(leg)));
    }

    /// # Safety
    /// As for [`write_legs`](Self::write_legs).
    #[inline(always)]
    pub unsafe fn write(&self, to: impl Address) {
        // SAFETY: there is room, and the time is the first word.
        unsafe {
            self.write_legs(to);
            Number::new(to).set(self.time);
        }
    }
}

/// The trails of this worker, which runs `P`.
pub struct Trails<P> {
    context: Context,
    /// The run's start, which the frames' follow.
    first: Local,
    program: PhantomData<P>,
}

impl<P: Tasks> Trails<P> {
    const PUBLIC_FINISH: u32 = P::SHAPE.frame_words().next_multiple_of(2);
    const PUBLIC_START: u32 = Self::PUBLIC_FINISH + 2 * P::SHAPE.legs;
    /// The size of a frame in the pool, with its trails.
    const PUBLIC: Class = Class::holding((Self::PUBLIC_START + P::SHAPE.legs) as u64);

    /// `None` unless the run measures its span.
    #[inline(always)]
    pub fn of(context: Context) -> Option<Self> {
        // SAFETY: the run measures its span.
        if sys::measures_span() { Some(unsafe { Self::new(context) }) } else { None }
    }

    /// # Safety
    /// The run measures its span.
    #[inline(always)]
    unsafe fn new(context: Context) -> Self {
        Self { context, first: context.local().at(setting!(span.area) + TRAILS), program: PhantomData }
    }

    #[inline(always)]
    pub fn origins(&self) -> Origins {
        // SAFETY: there are trails only in a run that measures its span.
        unsafe { Origins::of(self.context) }
    }

    /// Gives the run its start, and no finish. It comes before all else.
    #[inline(always)]
    pub fn format(&self) {
        self.origins().clear();
        sys::spread(2 * P::SHAPE.legs, |word| {
            // SAFETY: the area starts with the run's two trails.
            unsafe { Number::new(self.first.at(word)) }.set(if word == 0 { ROOT_STEPS } else { 0 })
        });
        sys::sync();
    }

    #[inline(always)]
    fn start(&self, slot: Slot) -> Local {
        self.first.at((slot.0 + 1) * stride(P::SHAPE.legs))
    }

    #[inline(always)]
    fn finish(&self, slot: Slot) -> Local {
        self.start(slot).at(P::SHAPE.legs)
    }

    /// The start of a private frame, or else of the run.
    #[inline(always)]
    fn start_here(&self, parent: Parent) -> Local {
        // SAFETY: the frame is private.
        if parent.is_private() { self.start(unsafe { parent.slot() }) } else { self.first }
    }

    #[inline(always)]
    fn is_in_pool(parent: Parent) -> bool {
        !parent.is_private() && parent.address() != 0
    }

    /// The trail that leads to a task's first segment.
    ///
    /// # Safety
    /// That is the task's parent, which counts it, or keeps its origin, for as long as the trail is used.
    #[inline(always)]
    pub unsafe fn of_child(&self, parent: Parent) -> Trail<P> {
        // SAFETY: a frame's start is written before its children exist, and an origin's before its task is queued.
        unsafe {
            Trail::at(if !Self::is_in_pool(parent) {
                Source::Private(self.start_here(parent))
            } else if let Some(origin) = parent.origin() {
                Source::Pool(origin.trail(self.context))
            } else {
                Source::Pool(self.context.pool().at(parent.address() + Self::PUBLIC_START))
            })
        }
    }

    /// The trail that leads to a task's resumption.
    ///
    /// # Safety
    /// Its frame was in `slot`, and the trail is used only in this batch. Another task may [`wait`](Self::wait) there meanwhile.
    #[inline(always)]
    pub unsafe fn of_resumed(&self, slot: Slot) -> Trail<P> {
        // SAFETY: a ready frame has a finish. Of that, a new wait changes only the time, until its own children end.
        unsafe { Trail::at(Source::Private(self.finish(slot))) }
    }

    /// The longest trail that has ended on this worker, in no parent. Its time is zero if none has.
    #[inline(always)]
    pub fn last(&self) -> Trail<P> {
        // SAFETY: `format` wrote the run's finish.
        unsafe { Trail::at(Source::Private(self.first.at(P::SHAPE.legs))) }
    }

    /// Starts the wait of a new frame. Only a block task or a warp task, which is a whole batch, may have no
    /// `children`.
    ///
    /// # Safety
    /// The frame in `slot` is this lane's, and all lanes have made their trails.
    #[inline(always)]
    pub unsafe fn wait(&self, slot: Slot, trail: &Trail<P>, children: u32) {
        // SAFETY: both of the frame's trails are this lane's.
        unsafe {
            if P::SHAPE.has_joint_tasks() && children == 0 {
                return trail.write(self.finish(slot));
            }
            trail.write(self.start(slot));
            Number::new(self.finish(slot)).set(0);
        }
    }

    /// Brings the trail of each of `lanes` back to its parent, which keeps it if it is the longest so far.
    ///
    /// # Safety
    /// Each parent is the host, nobody, or a frame that still counts the lane's task.
    #[inline(always)]
    pub unsafe fn bring_back<'a>(&self, lanes: Subset, ended: impl Fn(Lane) -> (Parent, &'a Trail<P>)) {
        let finish = |parent| self.start_here(parent).at(P::SHAPE.legs);
        // SAFETY: a waiting frame's finish has a time, as the run's has.
        let time = |parent| unsafe { Number::new(finish(parent)) };
        let raised = lanes.filter(
            #[inline(always)]
            |lane| {
                let (parent, trail) = ended(lane);
                if Self::is_in_pool(parent) {
                    // SAFETY: the frame counts this task, so it is there.
                    unsafe { self.raise(parent.address(), trail) };
                    return false;
                }
                time(parent).max(trail.time) < trail.time
            },
        );
        sys::sync();
        raised.filter(
            #[inline(always)]
            |lane| {
                let (parent, trail) = ended(lane);
                let is_longest = time(parent).get() == trail.time;
                if is_longest {
                    // SAFETY: only one lane raised the time to what it now is.
                    unsafe { trail.write_legs(finish(parent)) };
                }
                is_longest
            },
        );
    }

    /// Relaxed: the pairs travel as a child's result does, released when it is counted off and acquired with the frame.
    ///
    /// # Safety
    /// A public frame is at `block`.
    #[inline(always)]
    unsafe fn raise(&self, block: u32, trail: &Trail<P>) {
        let (finish, time) = (self.context.pool().at(block + Self::PUBLIC_FINISH), u64::from(trail.time) << 32);
        // SAFETY: the pairs are aligned, and once the frame is public they are used only as atomics.
        unsafe {
            // Looking first spares a wide loop's one frame most of its tasks' atomics.
            if finish.atomic64(0).load() < time {
                finish.raise(time);
                each_leg::<P>(|leg| finish.at(2 * leg).raise(time | u64::from(trail.word(leg))));
            }
        }
    }

    /// A new block for the frame in `slot`, with its trails already in it; or zero.
    ///
    /// This and [`reclaim`](Self::reclaim) are not inlined. They would make the slow path too large to be inlined
    /// itself, which a run that does not measure would pay for too.
    ///
    /// # Safety
    /// The run measures its span, and the frame is waiting.
    #[inline(never)]
    pub(super) unsafe fn publish(context: Context, slot: Slot) -> u32 {
        let block @ 1.. = pool::try_allocate(context, Self::PUBLIC) else { return 0 };
        // SAFETY: a waiting frame has both trails, and the new block has room for them. A finish with no time has no legs.
        unsafe {
            let (trails, words) = (Self::new(context), context.pool().at(block));
            Trail::<P>::at(Source::Private(trails.start(slot))).write(words.at(Self::PUBLIC_START));
            let finish = Trail::<P>::at(Source::Private(trails.finish(slot)));
            let set = |leg, steps: u32| {
                words.atomic64(Self::PUBLIC_FINISH + 2 * leg).store(u64::from(finish.time) << 32 | u64::from(steps))
            };
            set(0, 0);
            each_leg::<P>(|leg| set(leg, if finish.time == 0 { 0 } else { finish.word(leg) }));
        }
        block
    }

    /// Takes back a frame's finish, and frees its block. All its children have started, and need its start no more.
    ///
    /// # Safety
    /// The run measures its span. This lane has acquired the frame at `block`, and has moved the rest of it to `slot`.
    #[inline(never)]
    pub(super) unsafe fn reclaim(context: Context, block: u32, slot: Slot) {
        // SAFETY: the block has a pair for each leg, the slot's finish is this lane's, and `publish` chose this class.
        unsafe {
            let finish = Self::new(context).finish(slot);
            let pair = |leg| context.pool().atomic64(block + Self::PUBLIC_FINISH + 2 * leg).load();
            let mut left = (pair(0) >> 32) as u32;
            Number::new(finish).set(left);
            each_leg::<P>(|leg| {
                // Two trails of one length may have mixed, and their legs must not add up to more.
                let steps = left.min(pair(leg) as u32);
                Number::new(finish.at(leg)).set(steps);
                left -= steps;
            });
            pool::free(context, block, Self::PUBLIC);
        }
    }
}
