//! How a running task talks to the scheduler.
//!
//! `#[task]` rewrites `wait.await` as three steps: [`Port::submit`] describes the children,
//! [`Suspend`] returns to the scheduler, and [`Landing::collect`] reads the results. All that a wait
//! keeps in the frame is its landing, which the children write to directly.

use core::future::Future;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::children::Form;
use super::function::{Call, Function, SameMode, Task, is_joint};
use super::helper::Tile;
use super::program::{Tasks, checked_queue, path_of};
use super::state::{MAX_CHILDREN, Request, State};
use super::value::words_of;
use super::wait::Wait;
use crate::abi::Status;
use crate::run::fault;

/// The handle of a task of function `T`, in program `P`, for the length of one segment.
pub struct Port<P, T>(*mut State, PhantomData<fn() -> (P, T)>);

// SAFETY: a task takes a new port after every suspension, so none is used on another thread.
unsafe impl<P, T> Send for Port<P, T> {}

impl<P, T> Clone for Port<P, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, T> Copy for Port<P, T> {}

impl<P, T> Port<P, T> {
    #[inline(always)]
    pub(super) fn to(state: *mut State) -> Self {
        Self(state, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn state<'a>(self) -> &'a mut State {
        // SAFETY: ports come only from the scheduler's waker, and no two of these borrows overlap.
        unsafe { &mut *self.0 }
    }
}

impl<P: Tasks, T: Function> Port<P, T> {
    /// # Safety
    /// Called once, in the first segment.
    #[inline(always)]
    pub unsafe fn input(self) -> T::Input {
        // SAFETY: the scheduler put the input there.
        unsafe { self.state().value.take() }
    }

    /// The tile to run in place of the body, if the poll is a helper's.
    #[inline(always)]
    pub fn tile(self) -> Option<Tile> {
        // SAFETY: a helper puts its tile there.
        self.state().helping.then(|| unsafe { self.state().value.take() })
    }

    /// The word of the future at which `field` lies.
    #[inline(always)]
    pub(crate) fn word_of<F>(self, field: *const F) -> u32 {
        (self.state().offset_of(field) / 4) as u32
    }

    /// The site of wait number `number`, of which a macro may have made several copies. The threads of a
    /// block or a warp share their results, so they must be at copies that have one type and one place for them.
    #[inline(always)]
    pub fn site_of_copy<W: Wait>(self, number: u32, landing: &Landing<W>) -> u32 {
        if !is_joint::<T>() {
            return number;
        }
        let place = if size_of::<W::Landing>() > 0 { self.word_of(landing) } else { 0 };
        let kind = core::any::type_name::<W>().as_ptr().addr() as u32;
        (kind.wrapping_mul(0x9e37_79b1) ^ number << 16 ^ place) << 2 >> 1 | 1
    }

    /// Describes the children of wait number `site`.
    ///
    /// # Safety
    /// The caller awaits [`Suspend`] or [`Guarded`](super::Guarded) next, and does not move `landing` until it is collected.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn submit<W: Wait<Mode: SameMode<T::Mode>>>(self, wait: W, landing: &mut Landing<W>, site: u32) {
        const {
            assert!(
                W::WIDTH <= T::WAITS.width
                    && (W::WIDTH > 0 || T::WAITS.ranges)
                    && (W::WIDTH == T::WAITS.width || !T::WAITS.alike),
                "`#[task]` took this call for a task or for one of gtap's waits, by its name, and it is neither: bind its value with `let`, then await that"
            );
        }
        let first = self.word_of(landing.0.as_ptr());
        let words = first..first + (size_of::<W::Landing>() / 4) as u32;
        let queue = checked_queue::<T>(wait.resume_queue());
        self.state().ask(Request {
            children: W::WIDTH,
            queue,
            site,
            landing: words,
            own_landing: W::OWN_LANDING,
            ..Request::NONE
        });
        // SAFETY: the landing is part of the pinned future.
        unsafe { wait.submit(self, landing.0.as_mut_ptr()) };
        // With nothing to wait for, the task goes straight on; a block or a warp decides that together.
        // SAFETY: the request was made above.
        let is_over = W::WIDTH == 0 && unsafe { self.request() }.children == 0 && !is_joint::<T>();
        self.state().skip_wait_if(is_over);
        if !is_over && T::WAITS.slow {
            self.stamp();
        }
    }

    /// Makes `call` child number `index` of a `join`, with its result landing at `cell`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn join<C: Task>(self, index: usize, call: Call<C>, cell: *const Cell<C::Output>) {
        let landing = self.word_of(cell);
        self.state().set_child(index, path_of::<P, C>(call.queue), landing, const { words_of::<C>() }).put(call.task);
    }

    /// # Safety
    /// It is called while a wait is being submitted.
    #[inline(always)]
    pub(crate) unsafe fn request<'a>(self) -> &'a mut Request {
        // SAFETY: `submit` starts by making the request.
        unsafe { self.state().request_mut() }
    }

    /// Makes the wait one for a range of `children`.
    ///
    /// # Safety
    /// It is called while a wait is being submitted, and `block` holds that many children as `form` says.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn range(self, children: u32, block: u32, form: Form) {
        if children > MAX_CHILDREN {
            fault::raise(Status::TooManyChildren, children.into(), 0);
        }
        // SAFETY: a wait is being submitted.
        let request = unsafe { self.request() };
        (request.children, request.block, request.form) = (children, block, form);
    }

    /// Tells the profiler that this lane was at work just now.
    #[inline(always)]
    pub fn stamp(self) {
        #[cfg(feature = "profiling")]
        self.state().lane_clock.stamp();
    }

    /// Tells the profiler that this lane has only waited for others since its last stamp.
    #[inline(always)]
    pub fn rejoin(self) {
        #[cfg(feature = "profiling")]
        self.state().lane_clock.rejoin();
    }
}

/// Stamps the lane's clock when a turn of a loop, or an arm of an `if`, ends in any way.
pub struct Lap<P: Tasks, T: Function>(pub Port<P, T>);

impl<P: Tasks, T: Function> Drop for Lap<P, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.stamp();
    }
}

/// A place for one result, aligned to a word whatever its type.
#[repr(C)]
pub struct Cell<R>([u32; 0], Packed<R>);

#[repr(C, packed)]
struct Packed<R>(MaybeUninit<R>);

impl<R> Cell<R> {
    /// # Safety
    /// A child has written it, and it is read once.
    #[inline(always)]
    pub unsafe fn take(cell: *const Self) -> R {
        // SAFETY: the cell holds a result that nobody else takes. Its type tells the compiler the alignment.
        unsafe { cell.read().1.0.assume_init() }
    }
}

/// The part of a frame that holds a wait's results. It keeps the wait's borrows alive.
pub struct Landing<W: Wait>(MaybeUninit<W::Landing>, PhantomData<fn(W) -> W>);

impl<W: Wait> Landing<W> {
    /// A landing that nothing has been written to.
    #[inline(always)]
    pub fn empty() -> Self {
        Self(MaybeUninit::uninit(), PhantomData)
    }

    /// # Safety
    /// A task of `T` calls it once, after the [`Suspend`] that followed [`Port::submit`].
    #[inline(always)]
    pub unsafe fn collect<T: Function>(&mut self) -> W::Output {
        // SAFETY: every child has finished.
        unsafe { W::collect::<T>(self.0.as_mut_ptr()) }
    }
}

/// A future that gives the port: at once if `FIRST`, else when the submitted wait has finished.
pub struct Suspend<P, T, const FIRST: bool>(PhantomData<fn() -> (P, T)>);

impl<P, T, const FIRST: bool> Suspend<P, T, FIRST> {
    /// # Safety
    /// Only the scheduler polls it, for a task of function `T` in program `P`.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self(PhantomData)
    }
}

impl<P, T, const FIRST: bool> Future for Suspend<P, T, FIRST> {
    type Output = Port<P, T>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Port<P, T>> {
        let state = context.waker().data().cast::<State>().cast_mut();
        // SAFETY: the waker is the scheduler's, by the promise made to `new`. A resumed task is
        // never at its start: saying so lets the compiler drop that path.
        unsafe {
            if FIRST {
                core::hint::assert_unchecked(!(*state).is_resumed());
            } else if !(*state).take_resumed() {
                return Poll::Pending;
            }
        }
        Poll::Ready(Port(state, PhantomData))
    }
}
