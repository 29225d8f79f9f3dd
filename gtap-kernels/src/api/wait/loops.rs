//! Parallel loops and reductions. Each is one range, however many items it has.

use super::Taskwait;
use super::items::{Item, Items};
use super::pace::each_item;
use super::results::Results;
use super::rows::Rows;
use crate::abi::{LANES, Status};
use crate::pool::Owned;
use crate::run::{self, fault, setting};
use crate::sys::{self, Address};
use crate::task::block::Area;
use crate::task::sealed::Sealed;
use crate::task::{Call, Form, Function, LoopBlock, MAX_CHILDREN, Port, Tasks, ThreadMode, Value, Wait};
use crate::task::{is_joint, path_of, words_of};
use crate::tuning::{LONG_REDUCTION, LONG_REDUCTION_ITEMS, REDUCTION_FAN_IN as FAN_IN};

/// A `#[task(each)]` function, with all its arguments but the item. Never implement it.
///
/// # Safety
/// Only `#[task]` may implement it.
#[diagnostic::on_unimplemented(
    message = "this is not the body of a loop",
    note = "mark the function `#[task(each)]`, with the item as its first parameter, and call it without that one"
)]
pub unsafe trait Body: Function<Input = Looped<Self>> {
    /// The function's first parameter.
    type Item: Item;
    /// Whether the function is a [`Reduction`], whose tasks cover their items in another pattern.
    #[doc(hidden)]
    const REDUCES: bool;
    /// The kind of loop that runs it as a root.
    #[doc(hidden)]
    type Loop;

    /// A copy of the arguments, all of which are `Copy`.
    #[doc(hidden)]
    fn copy(&self) -> Self;
}

/// A `#[task(each, reduce = ..)]` function. Never implement it.
///
/// # Safety
/// Only `#[task]` may implement it.
#[diagnostic::on_unimplemented(
    message = "this loop body does not say how to combine its results",
    note = "name a function or closure for it: `#[task(each, reduce = |a, b| a + b)]`"
)]
pub unsafe trait Reduction: Body {
    #[doc(hidden)]
    fn combine(left: Self::Output, right: Self::Output) -> Self::Output;
}

/// The input of one task of a loop.
#[repr(C)]
pub struct Looped<B: Body> {
    /// Which of the loop's tasks this is. The scheduler fills it in.
    number: u32,
    /// The items that each task covers.
    span: u32,
    /// The items of the whole loop.
    count: u32,
    first: B::Item,
    body: B,
}

impl<B: Body> Looped<B> {
    /// The item of a task that has only one.
    #[inline(always)]
    pub fn only(self) -> (B::Item, B) {
        // SAFETY: each number goes to one task.
        (unsafe { self.first.after(self.number) }, self.body)
    }

    /// Runs the task's items of a `for_each` or `map`.
    #[inline(always)]
    pub fn run<P>(self, port: Port<P, B>, f: impl Fn(B::Item, B) -> B::Output) -> B::Output {
        if size_of::<B::Output>() > 0 || is_joint::<B>() {
            let (item, body) = self.only();
            return f(item, body);
        }
        let (index, items) = Rows { count: self.count, span: self.span }.share(self.number);
        // SAFETY: `Rows` makes only tasks whose first item exists, and no two share one.
        let first = unsafe { self.first.after(index) };
        let mut last = None;
        each_item(
            port,
            items,
            // SAFETY: the items are this task's, as the first is.
            #[inline(always)]
            |step| last = Some(f(unsafe { first.after(step * LANES) }, self.body.copy())),
        );
        last.expect("a task has an item")
    }
}

impl<B: Reduction> Looped<B> {
    /// This task's own items.
    #[inline(always)]
    fn share(&self) -> (B::Item, u32) {
        let start = self.number * self.span;
        // SAFETY: each number goes to one task, and only tasks with an item are made.
        (unsafe { self.first.after(start) }, self.span.min(self.count - start))
    }

    /// Whether the task combines other tasks' results, and runs no item itself.
    ///
    /// It passes `self` through because a borrow would keep the whole input in the task's frame.
    #[inline(always)]
    pub fn is_inner(self) -> (bool, Self) {
        (self.span >= FAN_IN, self)
    }

    /// The wait of an inner task.
    #[inline(always)]
    pub fn split(self) -> Taskwait<Reduce<B>> {
        let (first, count) = self.share();
        Taskwait::new(Reduce(Loop { first, count: count.into(), body: self.body, queue: 0 }, self.span / FAN_IN))
    }

    /// Runs and combines the items of a leaf.
    #[inline(always)]
    pub fn fold<P>(self, port: Port<P, B>, f: impl Fn(B::Item, B) -> B::Output) -> B::Output {
        let ((first, count), mut total) = (self.share(), None);
        each_item(
            port,
            count.max(1),
            #[inline(always)]
            |index| {
                // SAFETY: the item is in this task's share, which is never empty.
                let result = f(unsafe { first.after(index) }, self.body.copy());
                total = Some(match total.take() {
                    Some(total) => B::combine(total, result),
                    None => result,
                });
            },
        );
        total.expect("a task has an item")
    }
}

/// What a frame keeps of a loop: its block, packed, and the number of its tasks.
///
/// An array would move as one 64-bit value, and two waits' overlapping ones would force the future
/// out of registers.
type Started = (u32, u32);

/// A loop that has not started.
pub struct Loop<B: Body> {
    pub(super) first: B::Item,
    /// At most [`MAX_CHILDREN`], once the loop is [checked](Self::checked).
    pub(super) count: u64,
    pub(super) body: B,
    pub(super) queue: u32,
}

impl<B: Body> Loop<B> {
    #[inline(always)]
    #[track_caller]
    fn new(items: impl Items<Item = B::Item>, body: Call<B>) -> Self {
        // SAFETY: a loop of no items makes no task.
        let (first, count) = unsafe { items.first_and_count() };
        let all = Self { first, count, body: body.task, queue: body.queue };
        // The host has no run to fault, so its loop is checked by the root that awaits it.
        if sys::in_task() { all.checked() } else { all }
    }

    /// Faults if there are too many items.
    #[inline(always)]
    #[track_caller]
    pub(super) fn checked(self) -> Self {
        if self.count > MAX_CHILDREN.into() {
            fault::raise(Status::TooManyChildren, self.count, 0);
        }
        self
    }

    #[inline(always)]
    fn count(&self) -> u32 {
        self.count as u32
    }

    /// Makes `tasks` tasks of `span` items.
    ///
    /// # Safety
    /// It is called while a wait is being submitted.
    #[inline(always)]
    #[track_caller]
    unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, tasks: u32, span: u32) -> Started {
        let path = path_of::<P, B>(self.queue);
        // A block or a warp has one loop, thread 0's.
        // SAFETY: the area is asked for only by a task that has one.
        if tasks == 0 || is_joint::<T>() && unsafe { Area::<T::Mode>::current() }.thread() != 0 {
            return (0, 0);
        }
        let LoopBlock { first_result, stride } = const { LoopBlock::of::<B>() };
        let (block, mut input) =
            (Owned::new(u64::from(first_result) + u64::from(tasks) * u64::from(stride)), Value::EMPTY);
        input.put(Looped { number: 0, span, count: self.count(), first: self.first, body: self.body });
        // SAFETY: the block is new, and has the input's place and then one for each task's result.
        unsafe {
            input.store_quads(run::pool().at(block.at()), const { words_of::<Looped<B>>() });
            port.range(tasks, block.at(), Form::of_loop(path));
            let block = block.into_word();
            port.request().spent = block;
            (block, tasks)
        }
    }

    /// # Safety
    /// `landing` is what `submit` gave a task of `T`, and the loop has finished.
    #[inline(always)]
    unsafe fn results<T: Function>((block, tasks): Started) -> Results<B::Output> {
        let LoopBlock { first_result, stride } = const { LoopBlock::of::<B>() };
        // Every thread of a block or a warp reads the results, so the scheduler frees them after the segment.
        let owned = if is_joint::<T>() { 0 } else { block };
        // SAFETY: `submit` packed the block, and each task has since written its result there.
        unsafe { Results::new(Owned::from_word(owned), Owned::unpack(block).0 + first_result, stride, tasks, true) }
    }
}

/// Implements [`Wait`] for a kind of loop, from its plan (tasks, span) and its use of the results.
macro_rules! loop_wait {
    ($kind:ident<$bound:path>, $output:ty, |$this:ident| $plan:expr, |$results:ident| $finish:expr) => {
        impl<B: $bound> Sealed for $kind<B> {}

        // SAFETY: each task writes its own result, and the plan covers each item once.
        unsafe impl<B: $bound> Wait for $kind<B> {
            type Output = $output;
            type Mode = B::Mode;
            type Landing = Started;
            const WIDTH: u32 = 0;

            #[inline(always)]
            unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, landing: *mut Started) {
                let $this = &self;
                let (tasks, span) = $plan;
                // SAFETY: this is the wait's submission, and the landing is valid room in the future.
                unsafe { landing.write(self.0.submit(port, tasks, span)) }
            }

            #[inline(always)]
            unsafe fn collect<T: Function>(landing: *mut Started) -> $output {
                // SAFETY: `submit` wrote the landing, and all the loop's tasks have finished.
                let $results = unsafe { Loop::<B>::results::<T>(landing.read()) };
                $finish
            }
        }
    };
}

/// The loop of a [`for_each`].
pub struct ForEach<B: Body>(pub(super) Loop<B>);
/// The loop of a [`map`].
pub struct Map<B: Body>(Loop<B>);
/// The loop of a [`reduce`], and the items that each task covers.
pub struct Reduce<B: Body>(pub(super) Loop<B>, u32);

impl<B: Body> Reduce<B> {
    /// The top of the tree that combines all the items.
    #[inline(always)]
    pub(super) fn over(all: Loop<B>) -> Self {
        let mut span = if !B::WAITS.in_body && all.count() > LONG_REDUCTION { LONG_REDUCTION_ITEMS } else { 1 };
        while u64::from(span) * u64::from(FAN_IN) < all.count().into() {
            span *= FAN_IN;
        }
        Self(all, span)
    }
}

loop_wait!(ForEach<Body>, (), |this| tasks_for::<B>(this.0.count()), |results| drop(results));
loop_wait!(Map<Body>, Results<B::Output>, |this| (this.0.count(), 1), |results| results);
loop_wait!(Reduce<Reduction>, Option<B::Output>, |this| (this.0.count().div_ceil(this.1), this.1), |results| results
    .reduce(B::combine));

/// The tasks of a `for_each` of `count` items, and the items that each runs.
#[inline(always)]
fn tasks_for<B: Body>(count: u32) -> (u32, u32) {
    if B::WAITS.in_body || is_joint::<B>() {
        return (count, 1);
    }
    let rows = Rows::new(count, setting!(workers));
    (rows.tasks(), rows.span)
}

/// Runs `body` for each of `items`, in parallel and in any order, and waits for all.
///
/// `body` is a call of a `#[task(each)]` function without its first argument, which is the item.
/// On the host, [`into_root`](Taskwait::into_root) makes the loop the root of a run.
///
/// ```
/// use gtap_kernels::{ElementMut, ViewMut, for_each, task};
///
/// #[task(each)]
/// async fn scale(mut value: ElementMut<'_, f32>, factor: f32) {
///     *value *= factor;
/// }
///
/// #[task]
/// async fn double(values: ViewMut<'_, f32>) {
///     for_each(values, scale(2.0)).await;
/// }
/// ```
#[inline(always)]
#[track_caller]
pub fn for_each<B: Body<Output = ()>>(items: impl Items<Item = B::Item>, body: Call<B>) -> Taskwait<ForEach<B>> {
    const { assert!(!B::REDUCES, "this loop body has a `reduce`: give it to `reduce`, or remove that") };
    Taskwait::new(ForEach(Loop::new(items, body)))
}

/// As [`for_each`], but awaiting it gives the [`Results`], in the order of the items.
///
/// It is for thread tasks; a block task or a warp task uses a [`Group`](crate::Group) or [`reduce`].
#[inline(always)]
#[track_caller]
pub fn map<B: Body<Mode = ThreadMode>>(items: impl Items<Item = B::Item>, body: Call<B>) -> Taskwait<Map<B>> {
    Taskwait::new(Map(Loop::new(items, body)))
}

/// As [`for_each`], but awaiting it gives the results combined, or `None` if there are no items.
///
/// Neighbours are combined in a tree whose shape depends only on the number of items, so a sum of
/// floats is the same on every run. The operation should be associative; it need not commute.
///
/// ```
/// use gtap_kernels::{View, reduce, task};
///
/// #[task(each, reduce = |a, b| a + b)]
/// async fn product(index: usize, x: View<'_, f64>, y: View<'_, f64>) -> f64 {
///     x[index] * y[index]
/// }
///
/// #[task]
/// async fn dot(x: View<'_, f64>, y: View<'_, f64>) -> f64 {
///     reduce(0..x.len(), product(x, y)).await.unwrap_or(0.0)
/// }
/// ```
#[inline(always)]
#[track_caller]
pub fn reduce<B: Reduction>(items: impl Items<Item = B::Item>, body: Call<B>) -> Taskwait<Reduce<B>> {
    Taskwait::new(Reduce::over(Loop::new(items, body)))
}
