//! Waits for a fixed number of children, which never leave the private tier unless published.

use super::Taskwait;
use crate::task::sealed::Sealed;
use crate::task::{Call, Cell, Function, Port, SameMode, Task, Tasks, Wait};

impl<C> Sealed for Call<C> {}

// SAFETY: the one child writes the one cell.
unsafe impl<C: Task> Wait for Call<C> {
    type Output = C::Output;
    type Mode = C::Mode;
    type Landing = Cell<C::Output>;
    const WIDTH: u32 = 1;

    #[inline(always)]
    unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, landing: *mut Self::Landing) {
        port.join(0, self, landing);
    }

    #[inline(always)]
    unsafe fn collect<T: Function>(landing: *mut Self::Landing) -> C::Output {
        // SAFETY: the child has finished.
        unsafe { Cell::take(landing) }
    }
}

/// The calls of a `join`.
pub struct Join<Calls>(Calls);

impl<Calls> Sealed for Join<Calls> {}

macro_rules! joins {
    ($($(#[$doc:meta])* $name:ident, $width:literal: $($index:tt $call:ident $task:ident),*;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[allow(clippy::type_complexity, clippy::multiple_bound_locations)]
        pub fn $name<$($task: Task<Mode: SameMode<M>>,)* M>($($call: Call<$task>),*) -> Taskwait<Join<($(Call<$task>,)*)>>
        where
            A: Function<Mode = M>,
        {
            Taskwait::new(Join(($($call,)*)))
        }

        // SAFETY: each child writes its own cell.
        unsafe impl<$($task: Task),*> Wait for Join<($(Call<$task>,)*)> {
            type Output = ($($task::Output,)*);
            type Mode = A::Mode;
            type Landing = ($(Cell<$task::Output>,)*);
            const WIDTH: u32 = $width;

            #[inline(always)]
            unsafe fn submit<P: Tasks, T: Function>(self, port: Port<P, T>, landing: *mut Self::Landing) {
                // SAFETY: the landing is in bounds; only its fields' addresses are taken.
                $(port.join($index, self.0.$index, unsafe { &raw const (*landing).$index });)*
            }

            #[inline(always)]
            unsafe fn collect<T: Function>(landing: *mut Self::Landing) -> Self::Output {
                // SAFETY: the children have finished.
                unsafe { ($(Cell::take(&raw const (*landing).$index),)*) }
            }
        }
    )*};
}

joins! {
    /// Spawns two children and waits for both. Awaiting it gives their results.
    ///
    /// A worker takes up the first child first, as a sequential program would, but the two may run at once.
    /// This is the cheapest wait.
    ///
    /// ```
    /// use gtap_kernels::{join, task};
    ///
    /// #[task]
    /// async fn fib(n: u32) -> u64 {
    ///     if n < 2 {
    ///         return n.into();
    ///     }
    ///     let (a, b) = join(fib(n - 1), fib(n - 2)).await;
    ///     a + b
    /// }
    /// ```
    join, 2: 0 a A, 1 b B;
    /// As [`join`], for three children.
    join3, 3: 0 a A, 1 b B, 2 c C;
    /// As [`join`], for four children. For more, use a [`Group`](crate::Group).
    join4, 4: 0 a A, 1 b B, 2 c C, 3 d D;
}
