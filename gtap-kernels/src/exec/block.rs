//! Running one segment on every thread of a block, or on every lane of a warp.
//!
//! The scheduler's first lane, which is thread 0, posts the task in a mailbox. Each thread polls a
//! future of its own, pinned in the task's block of the pool. Once all are known to be at the same
//! wait, thread 0 posts its result or its children back.

use core::mem::MaybeUninit;

use crate::abi::mailbox::{FUNCTION, KEPT_WORDS, LANDING, OUTCOME, PINNED, RESUMED, SPENT, TOTAL, VALUE, child_at};
use crate::abi::{Status, VALUE_WORDS};
use crate::pool::Owned;
use crate::run::{self, fault};
use crate::store::Frame;
use crate::sys::{self, Address, Global, Local, Numbers, Words};
use crate::task::block::{Area, Site};
use crate::task::{Form, Function, List, MAX_CHILDREN, Mode, Place, Request, State, Storage, Tasks, Visitor, words_of};

/// The [`mailbox`](crate::abi::mailbox) of a worker that runs the program `P`.
pub(super) struct Mailbox<P: Tasks> {
    area: Area<P::Mode>,
    start: Local,
}

impl<P: Tasks> Mailbox<P> {
    /// # Safety
    /// `P` is the running program, and is in block mode or has warp tasks.
    #[inline(always)]
    pub unsafe fn current() -> Self {
        // SAFETY: so its workers have areas.
        let area = unsafe { Area::current() };
        Self { area, start: area.mailbox() }
    }

    #[inline(always)]
    fn fields(&self) -> Numbers<VALUE> {
        // SAFETY: the mailbox starts with these words, which began as zero and get only numbers.
        unsafe { Numbers::new(self.start) }
    }

    /// The fields that a waiting task's frame keeps.
    #[inline(always)]
    pub fn kept(&self) -> Words {
        // SAFETY: they are the first fields, and get only what was once copied from them.
        unsafe { Words::new(self.start, KEPT_WORDS) }
    }

    #[inline(always)]
    fn value<V>(&self) -> Words {
        const { assert!(words_of::<V>() <= VALUE_WORDS as u32) };
        // SAFETY: the mailbox has room for any value there.
        unsafe { Words::new(self.start.at(VALUE), const { words_of::<V>() }) }
    }

    /// The path and landing of a child of a `join`, and its arguments.
    #[inline(always)]
    fn child(&self, index: u32) -> (Numbers<2>, Words) {
        assert!(index < P::SHAPE.width);
        let child = self.start.at(child_at(&P::SHAPE, index));
        // SAFETY: the mailbox has such an entry for each child of the program's widest `join`.
        unsafe { (Numbers::new(child), Words::new(child.at(2), P::SHAPE.argument_words)) }
    }

    /// Posts a task that starts with the input in `state`, or resumes from `frame`.
    #[inline(always)]
    pub fn post<T: Function>(&self, place: Place, frame: Option<Frame<P>>, pinned: u32, state: &State) {
        let fields = self.fields();
        fields.set(FUNCTION, place.index);
        fields.set(RESUMED, frame.is_some().into());
        fields.set(TOTAL, 0);
        if let Some(frame) = frame {
            frame.future(KEPT_WORDS).copy_to(self.kept());
        } else {
            fields.set(PINNED, pinned);
            fields.set(SPENT, 0);
            fields.set(LANDING, 0);
            state.value.store(self.value::<T::Input>());
        }
    }

    /// Reads what thread 0 posted back, and says whether the task finished.
    #[inline(always)]
    pub fn outcome<T: Function>(&self, state: &mut State) -> bool {
        let word = |index| self.fields().get(OUTCOME + index);
        if !T::WAITS.any || word(0) == 0 {
            state.value.load(self.value::<T::Output>());
            return true;
        }
        let (site, queue) = (word(0), word(1));
        state.ask(Request { site, queue, children: word(2), block: word(3), form: Form(word(4)), ..Request::NONE });
        for index in 0..T::WAITS.width {
            let (fields, arguments) = self.child(index);
            let path = fields.get(0);
            state.set_child(index as usize, path, fields.get(1), P::LISTS.argument_words(path)).load(arguments);
        }
        false
    }

    /// # Safety
    /// `state` is thread 0's, whose poll said whether it was `done`.
    #[inline(always)]
    unsafe fn post_outcome<T: Function>(&self, done: bool, state: &State) {
        let fields = self.fields();
        if done {
            fields.set(OUTCOME, 0);
            return state.value.store(self.value::<T::Output>());
        }
        // SAFETY: the task did not finish.
        let wait = unsafe { state.waiting() };
        let request = wait.request();
        fields.set(SPENT, request.spent);
        fields.set(LANDING, request.landing.start << 16 | request.landing.end);
        fields.set(OUTCOME, request.site);
        fields.set(OUTCOME + 1, request.queue);
        fields.set(OUTCOME + 2, request.children);
        fields.set(OUTCOME + 3, request.block);
        fields.set(OUTCOME + 4, request.form.0);
        for index in 0..T::WAITS.width {
            if request.block != 0 || index >= request.children {
                continue;
            }
            // SAFETY: a wait with no block is a `join`, and has that child.
            let ((fields, arguments), child) = (self.child(index), unsafe { wait.child(index as usize) });
            fields.set(0, child.path);
            fields.set(1, child.landing);
            child.arguments.store(arguments);
        }
    }
}

/// One thread's part in the posted segment. It is not inlined, so both callers share one copy.
///
/// # Safety
/// `P` is the running program, in block mode, and every thread of the block calls this once for each post.
#[inline(never)]
pub unsafe fn run_on_thread<P: Tasks>() {
    // SAFETY: `P` is the running block-mode program.
    P::List::dispatch(Place::FIRST, Segment(unsafe { Mailbox::<P>::current() }));
}

/// One lane's part in the posted segment of the warp task `T`.
///
/// # Safety
/// `P` is the running program, and every lane of the warp calls this once for each post of a `T`.
#[inline(always)]
pub(super) unsafe fn run_on_lane<P: Tasks, T: Function>() {
    // SAFETY: `P` has a warp task.
    Segment(unsafe { Mailbox::<P>::current() }).run::<T>();
}

/// Runs the posted task. Only [`run_on_thread`] and [`run_on_lane`] make one.
struct Segment<P: Tasks>(Mailbox<P>);

impl<P: Tasks> Visitor for Segment<P> {
    #[inline(always)]
    fn is_before(&self, place: Place) -> bool {
        self.0.fields().get(FUNCTION) < place.index
    }

    #[inline(always)]
    fn visit<T: Function<Output: 'static>>(self, _: Place) {
        self.run::<T>();
    }
}

impl<P: Tasks> Segment<P> {
    #[inline(always)]
    fn run<T: Function>(self) {
        let mailbox = self.0;
        let mut state = MaybeUninit::uninit();
        let resumed = T::WAITS.any && mailbox.fields().get(RESUMED) != 0;
        let state = State::reset(&mut state, resumed);
        // SAFETY: both callers know that the posted task is of `T`.
        let done = unsafe { poll::<P, T, _>(T::start::<P>, &mailbox, resumed, state) };
        // SAFETY: a task that did not finish has made a request.
        let request = (!done).then(|| unsafe { state.request_mut() });
        mailbox.area.agree(Site::End(request.as_ref().map_or(0, |request| request.site)));
        if let Some(request) = request.filter(|request| T::WAITS.ranges && request.own_landing) {
            merge_groups(&mailbox, request);
        }
        if mailbox.area.thread() == 0 {
            // SAFETY: the last wait packed that block, and all threads have now passed the segment that read it.
            drop(unsafe { Owned::from_word(mailbox.fields().get(SPENT)) });
            // SAFETY: this is thread 0, and `done` is what its poll said.
            unsafe { mailbox.post_outcome::<T>(done, state) };
        }
        meet(mailbox.area);
    }
}

/// A barrier between threads that are known to be in step, unless one has faulted.
#[inline(always)]
fn meet(area: Area<impl Mode>) {
    if !area.arrive() {
        sys::abandon();
    }
}

/// # Safety
/// The posted task is of `T`, whose futures `start` makes, and every thread comes here once for it.
#[inline(always)]
unsafe fn poll<P: Tasks, T: Function, F: Future>(
    start: impl Fn() -> F,
    mailbox: &Mailbox<P>,
    resumed: bool,
    state: &mut State,
) -> bool {
    let (pool, mut on_stack) = (run::pool(), MaybeUninit::<F>::uninit());
    let (mut future, mut first, mut own) = (on_stack.as_mut_ptr(), 0, 0);
    if let Storage::Pool { stride, .. } = const { Storage::of::<P, T>() } {
        first = mailbox.fields().get(PINNED);
        own = first + mailbox.area.thread() * stride;
        future = pool.at(own).pointer().cast();
    }
    // It tests this only once: to save a second test, rustc would copy the barrier into both arms of a branch.
    if resumed {
        let landing = mailbox.fields().get(LANDING);
        let (from, end) = (landing >> 16, landing & 0xffff);
        // The children wrote their results to thread 0's future, which it may reuse once it is polled.
        if from < end {
            if own != first {
                // SAFETY: a task that waits is pinned. The landing lies inside each thread's future, and thread 0 waits
                // below.
                (from..end).for_each(|word| unsafe { pool.at(own + word).write(pool.at(first + word).read()) });
            }
            meet(mailbox.area);
        }
    } else {
        state.value.load(mailbox.value::<T::Input>());
        // SAFETY: the place is this thread's alone, large enough and aligned.
        unsafe { future.write(start()) };
    }
    // SAFETY: the future does not move. Every thread may have the arguments, and a landing's results, because they are
    // `Copy`.
    unsafe { state.poll::<T, F>(future) }
}

/// Makes the threads' groups one range, over a table of their entries.
#[inline(always)]
fn merge_groups<P: Tasks>(mailbox: &Mailbox<P>, request: &mut Request) {
    let fields = mailbox.fields();
    // A group has under 2^29 children, so the total cannot wrap before one of these sums is too large.
    let first = fields.at(TOTAL).add(request.children);
    if first.saturating_add(request.children) > MAX_CHILDREN {
        fault::raise(Status::TooManyChildren, u64::from(first) + u64::from(request.children), 0);
    }
    meet(mailbox.area);
    let (total, posted_table) = (fields.get(TOTAL), fields.at(OUTCOME + 3));
    let mut table = 0;
    if total > 0 {
        if mailbox.area.thread() == 0 {
            let block = Owned::new(2 * u64::from(total));
            posted_table.set(block.at());
            request.spent = block.into_word();
        }
        meet(mailbox.area);
        table = posted_table.get();
        let (pool, stride) = (run::pool(), request.form.stride());
        for child in 0..request.children {
            // SAFETY: the table has a row for each of the total, and the sum above gave this thread these.
            let row: Numbers<2, Global> = unsafe { Numbers::new(pool.at(table + 2 * (first + child))) };
            row.set(0, request.block + child * stride);
            row.set(1, stride - 1);
        }
        meet(mailbox.area);
    }
    (request.children, request.block, request.form, request.landing) = (total, table, Form::TABLE, 0..0);
}
