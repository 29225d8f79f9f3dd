//! What one segment and the scheduler tell each other.

use core::future::Future;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::pin::Pin;
use core::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

use super::children::Form;
use super::function::{Function, is_joint};
use super::helper::Tile;
use super::value::Value;
use crate::run::{Ended, fault};
use crate::sys::invariant;

/// The most children of one `join`.
pub const MAX_WIDTH: usize = 4;
/// The most children of one wait. A frame's counter keeps its top bit for a mark.
pub const MAX_CHILDREN: u32 = i32::MAX as u32;

/// One child of a `join`.
#[derive(Clone, Copy)]
pub struct Child {
    pub path: u32,
    /// The word of the parent's future at which the result lands.
    pub landing: u32,
    pub arguments: Value,
    /// The words of `arguments`.
    pub words: u32,
}

/// What a task asks for when it waits.
pub struct Request {
    /// The number of children: a range of them if `block` is not zero, else those that are joined.
    pub children: u32,
    pub block: u32,
    pub form: Form,
    /// The queue to resume from.
    pub queue: u32,
    /// Which of the function's waits it is, from 1.
    pub site: u32,
    /// The words of the future that the landing covers.
    pub landing: core::ops::Range<u32>,
    /// Whether the threads of a block or a warp each have a landing of their own, as for a group.
    pub own_landing: bool,
    /// A block of the pool, packed, that a block or a warp frees once every thread has read the results.
    pub spent: u32,
}

impl Request {
    pub const NONE: Self =
        Self { children: 0, block: 0, form: Form(0), queue: 0, site: 0, landing: 0..0, own_landing: false, spent: 0 };
}

/// What the scheduler and a task that runs several items of a loop tell each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// The items may be slow.
    Unknown,
    /// The worker's last batch of this function was short.
    Quick,
    /// The task ran all its items. An inner task of a reduction has none.
    Ran,
    /// The run is over, and the task left items out. Its result must not be delivered.
    CutShort,
}

impl Pace {
    /// Whether a task of `T` may run several items that each take long.
    pub const fn applies_to<T: Function>() -> bool {
        T::LOOPED && T::WAITS.slow && !T::WAITS.in_body && !is_joint::<T>()
    }
}

/// One segment's side of the conversation. On the GPU it dissolves into registers.
///
/// What only a waiting task has is left uninitialised on the others, so that where a function has
/// one wait, the compiler sees constants. The CPU has 32 in a row, and is slower by a fifth if their size
/// is a multiple of 128 bytes, which crowds them into a few sets of the cache.
pub struct State {
    future: *const u8,
    /// Whether the wait that the task is at has finished.
    resumed: bool,
    /// Whether the task has made a request.
    waiting: bool,
    /// Whether the poll is a [`Helper`](super::Helper)'s.
    pub(super) helping: bool,
    /// The arguments on the way in, and the result on the way out.
    pub value: Value,
    /// For a task that it [applies to](Pace::applies_to).
    pub(crate) pace: Pace,
    request: MaybeUninit<Request>,
    joined: [MaybeUninit<Child>; MAX_WIDTH],
    #[cfg(feature = "profiling")]
    pub lane_clock: super::lane_clock::LaneClock,
}

/// Safe code can clone the scheduler's waker, but the clone leads to no state, and does nothing.
static VTABLE: RawWakerVTable =
    RawWakerVTable::new(|_| RawWaker::new(core::ptr::null(), &VTABLE), |_| (), |_| (), |_| ());

impl State {
    /// The state that `waker` leads to, if it is the scheduler's own.
    #[inline(always)]
    pub(crate) fn behind(waker: &Waker) -> Option<*mut Self> {
        (core::ptr::eq(waker.vtable(), &VTABLE) && !waker.data().is_null()).then(|| waker.data().cast_mut().cast())
    }

    /// How many bytes into the running task's future `field` lies, if it is in it at all.
    #[inline(always)]
    pub(crate) fn offset_of<F>(&self, field: *const F) -> usize {
        field.addr().wrapping_sub(self.future.addr())
    }

    /// Whether the task has a wait whose results it has not taken.
    #[inline(always)]
    pub(crate) fn is_at_a_wait(&self) -> bool {
        self.waiting | self.resumed
    }

    #[inline(always)]
    pub(super) fn is_resumed(&self) -> bool {
        self.resumed
    }

    /// Whether the task's wait has finished. It says so once.
    #[inline(always)]
    pub(crate) fn take_resumed(&mut self) -> bool {
        core::mem::take(&mut self.resumed)
    }

    /// Prepares `state` for a poll, leaving the large fields as they are.
    #[inline(always)]
    pub fn reset(state: &mut MaybeUninit<Self>, resumed: bool) -> &mut Self {
        let fields = state.as_mut_ptr();
        // SAFETY: every field is written here, except those that may be uninitialised.
        unsafe {
            ((*fields).future, (*fields).resumed, (*fields).waiting) = (core::ptr::null(), resumed, false);
            ((*fields).helping, (*fields).pace) = (false, Pace::Unknown);
            #[cfg(feature = "profiling")]
            (&raw mut (*fields).lane_clock).write(Default::default());
            state.assume_init_mut()
        }
    }

    #[inline(always)]
    pub(crate) fn ask(&mut self, request: Request) {
        self.request.write(request);
        self.waiting = true;
    }

    /// Takes back the request that was just made, if `is_over`, as though its wait had finished.
    #[inline(always)]
    pub(super) fn skip_wait_if(&mut self, is_over: bool) {
        self.resumed = is_over;
        if is_over {
            self.waiting = false;
        }
    }

    /// # Safety
    /// The task has made a request, as it has if [`poll`](Self::poll) said that it did not finish.
    #[inline(always)]
    pub(crate) unsafe fn waiting(&self) -> Waiting<'_> {
        invariant!(self.waiting, "the task is not at a wait");
        Waiting(self)
    }

    /// # Safety
    /// As for [`waiting`](Self::waiting).
    #[inline(always)]
    pub(crate) unsafe fn request_mut(&mut self) -> &mut Request {
        invariant!(self.waiting, "the task is not at a wait");
        // SAFETY: `ask` wrote it.
        unsafe { self.request.assume_init_mut() }
    }

    /// Sets a child of a `join`, and gives the place for its arguments.
    #[inline(always)]
    pub(crate) fn set_child(&mut self, index: usize, path: u32, landing: u32, words: u32) -> &mut Value {
        let child = self.joined[index].as_mut_ptr();
        // SAFETY: every field is written here but the arguments, which may be uninitialised.
        unsafe {
            ((*child).path, (*child).landing, (*child).words) = (path, landing, words);
            &mut (*child).arguments
        }
    }

    /// Runs one segment, and says whether the task finished, leaving its result in `value`.
    ///
    /// # Safety
    /// `future` is `T`'s, and at the address of all its earlier polls; `value` holds its input on the first.
    #[inline(always)]
    pub unsafe fn poll<T: Function, F: Future>(&mut self, future: *mut F) -> bool {
        // SAFETY: the future has not moved.
        let poll = unsafe { self.poll_once(future) };
        if self.waiting {
            return false;
        }
        match ManuallyDrop::into_inner(poll) {
            Poll::Ready(result) => self.value.put(result),
            Poll::Pending if T::WAITS.hidden => misused(),
            // SAFETY: the function suspends only after a request. The compiler cannot see that, and would test it.
            Poll::Pending => unsafe { core::hint::unreachable_unchecked() },
        }
        true
    }

    /// Has the body of a function that has a helper run `tile`.
    ///
    /// # Safety
    /// `future` is a new one of that function, and the tile is of one of its steps. The whole warp calls this.
    #[inline(always)]
    pub(super) unsafe fn help<F: Future>(&mut self, tile: Tile, future: *mut F) -> Result<(), Ended> {
        self.helping = true;
        self.value.put(tile);
        // SAFETY: it is the future's only poll.
        let _pending = unsafe { self.poll_once(future) };
        if self.pace == Pace::CutShort { Err(Ended) } else { Ok(()) }
    }

    /// # Safety
    /// `future` is valid, and at the address of all its earlier polls.
    #[inline(always)]
    unsafe fn poll_once<F: Future>(&mut self, future: *mut F) -> ManuallyDrop<Poll<F::Output>> {
        self.future = future.cast();
        // SAFETY: the vtable's functions do nothing.
        let waker = ManuallyDrop::new(unsafe { Waker::new(core::ptr::from_mut(self).cast(), &VTABLE) });
        // SAFETY: the future has been at this address for every poll, which is all that a pin promises.
        ManuallyDrop::new(unsafe { Pin::new_unchecked(&mut *future) }.poll(&mut Context::from_waker(&waker)))
    }
}

/// A segment that ended at a wait.
#[derive(Clone, Copy)]
pub struct Waiting<'a>(&'a State);

impl<'a> Waiting<'a> {
    #[inline(always)]
    pub fn request(self) -> &'a Request {
        // SAFETY: only `State::waiting` makes one, for a state that has a request.
        unsafe { self.0.request.assume_init_ref() }
    }

    /// # Safety
    /// The wait is a `join` of more than `index` children.
    #[inline(always)]
    pub unsafe fn child(self, index: usize) -> &'a Child {
        // SAFETY: a request for `n` joined children comes with the first `n`.
        unsafe { self.0.joined[index].assume_init_ref() }
    }
}

/// Faults on an await that is not simply a step of the task's body.
#[cold]
#[inline(always)]
pub fn misused() -> ! {
    fault::refuse(
        "a macro inside a task awaited or polled something: await it outside the macro, and pass the result in",
    )
}
