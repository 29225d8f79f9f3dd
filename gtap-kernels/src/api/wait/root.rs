//! A loop as the root of a run: a task of the library's, which does nothing but await it.

use core::marker::PhantomData;

use super::Taskwait;
use super::loops::{Body, ForEach, Loop, Reduce, Reduction};
use crate::task::{Call, Data, Decoder, Encoder, Function, Landing, Suspend, Task, Tasks, Wait, Waits, call};

/// A kind of loop whose result can go to the host.
#[diagnostic::on_unimplemented(
    message = "only a `for_each` or a `reduce` can be the root of a run",
    note = "await it in a `#[task]` function, and run that; or in place of `map`, whose results stay in task memory, write to a buffer in a `for_each`"
)]
pub trait WholeLoop: Wait<Output: Data> {
    type Body: Body<Mode = Self::Mode> + Data;

    fn of(all: Loop<Self::Body>) -> Self;
    fn into_loop(self) -> Loop<Self::Body>;
}

impl<B: Body + Data> WholeLoop for ForEach<B> {
    type Body = B;

    #[inline(always)]
    fn of(all: Loop<B>) -> Self {
        Self(all)
    }

    fn into_loop(self) -> Loop<B> {
        self.0
    }
}

impl<B: Reduction + Data> WholeLoop for Reduce<B> {
    type Body = B;

    #[inline(always)]
    fn of(all: Loop<B>) -> Self {
        Self::over(all)
    }

    fn into_loop(self) -> Loop<B> {
        self.0
    }
}

impl<W> Taskwait<W> {
    /// Makes a [`for_each`](crate::for_each) or a [`reduce`](crate::reduce) a call that the runtime takes as a root.
    /// The run's result is what awaiting the loop gives.
    ///
    /// The `program!` must list the loop's body, and only `#[task(each)]` functions. In any other program, await the
    /// loop in a task.
    ///
    /// ```
    /// use gtap_kernels::{Call, Task, program, reduce, task};
    ///
    /// #[task(each, reduce = |a, b| a + b)]
    /// async fn square(number: u64) -> u64 {
    ///     number * number
    /// }
    ///
    /// program!(SQUARES: square);
    ///
    /// fn sum_of_squares(end: u64) -> Call<impl Task<Output = Option<u64>>> {
    ///     reduce(0..end, square()).into_root()
    /// }
    /// ```
    pub fn into_root(self) -> Call<impl Task<Output = W::Output>>
    where
        W: WholeLoop,
    {
        call(RootLoop::<W>(self.children.into_loop()))
    }
}

/// The task that awaits the loop `W`.
pub struct RootLoop<W: WholeLoop>(Loop<W::Body>);

/// The [`Function::Name`] of the [`RootLoop`] over the body named `N`. A body suits only one kind of loop.
pub struct LoopOf<N>(PhantomData<N>);

// SAFETY: the item and the body are `Data`, and the rest are numbers.
unsafe impl<W: WholeLoop> Data for RootLoop<W> {
    const WORDS: usize = <(<W::Body as Body>::Item, u64, W::Body, u32)>::WORDS;

    fn encode(&self, out: &mut Encoder<'_>) {
        let Loop { first, count, body, queue } = &self.0;
        first.encode(out);
        count.encode(out);
        body.encode(out);
        queue.encode(out);
    }

    #[inline(always)]
    unsafe fn decode(words: &mut Decoder<'_>) -> Self {
        // SAFETY: `encode` wrote the fields in this order.
        let (first, count, body, queue) = unsafe { Data::decode(words) };
        Self(Loop { first, count, body, queue })
    }
}

// SAFETY: it is what `#[task]` makes of a function in the body's mode that awaits one loop. In block mode every thread
// has a copy of the input and of the result, which the body's own checks allow.
unsafe impl<W: WholeLoop> Function for RootLoop<W> {
    type Output = W::Output;
    type Mode = W::Mode;
    type Name = LoopOf<<W::Body as Function>::Name>;
    type Listed<Rest> = (Self, Rest);
    type Input = Self;
    const PATH: &'static str = module_path!();
    const UNLISTED: &'static str = "`into_root` is for the host: in a task, await the loop itself";
    const QUEUES: u32 = 1;
    const WAITS: Waits =
        Waits { any: true, in_body: true, ranges: true, file: file!(), lines: &[line!()], ..Waits::NONE };
    const IS_ROOT_LOOP: bool = true;

    #[inline(always)]
    fn start<P: Tasks>() -> impl Future<Output = W::Output> + Send {
        core::convert::identity(
            #[inline(always)]
            async {
                // SAFETY: only the scheduler polls this future, for a task of this function in `P`.
                let port = unsafe { Suspend::<P, Self, true>::new() }.await;
                let mut landing = Landing::<W>::empty();
                // SAFETY: it is the first segment. The task suspends next, and its landing stays where it is.
                unsafe { port.submit(W::of(port.input().0.checked()), &mut landing, 1) };
                // SAFETY: the scheduler polls this one too.
                unsafe { Suspend::<P, Self, false>::new() }.await;
                // SAFETY: the wait has finished, and nothing else collects it.
                unsafe { landing.collect::<Self>() }
            },
        )
    }

    #[inline(always)]
    unsafe fn root_input(words: &[u32]) -> Option<Self> {
        // SAFETY: the words are an encoded call of this function, which nothing else decodes.
        Some(unsafe { Decoder::read(words, 0) })
    }
}

// SAFETY: its input is the call itself.
unsafe impl<W: WholeLoop> Task for RootLoop<W> {
    type Parameters = (Self, ());
}
