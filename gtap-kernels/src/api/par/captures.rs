//! The proof that a step's closures hold only what may go to another worker.
//!
//! `#[task]` copies the variables that it sees a closure use into one value, whose type is checked, and has the closure
//! take them from there. If the closure is no larger than that value, it has captured nothing else.

use core::marker::PhantomData;

use crate::task::Data;

#[diagnostic::on_unimplemented(
    message = "the closure of a `par_` step cannot use `{Self}`, which is not both `Copy` and `Data`",
    note = "it runs on other multiprocessors, with a copy of all that it uses: make a `View` or `Cells` first, derive `Copy` and `Data`, or wrap a `Pod` in `Plain`"
)]
pub trait Capturable {}
#[diagnostic::do_not_recommend]
impl<T: Copy + Data> Capturable for T {}

/// `#[task]` passes each variable through this.
#[inline(always)]
pub fn captured<T: Capturable>(value: T) -> T {
    value
}

/// The variables `V`, which the closure `F` takes whole.
pub struct Captures<V, F>(PhantomData<fn(V) -> V>, PhantomData<fn(F) -> F>);

impl<V, F> Clone for Captures<V, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V, F> Copy for Captures<V, F> {}

/// A closure captures all of this, however few of the variables it uses.
#[derive(Clone, Copy)]
pub struct Whole<V>(V);

impl<V> Whole<V> {
    #[inline(always)]
    pub fn get(self) -> V {
        self.0
    }
}

impl<V, F> Captures<V, F> {
    /// # Safety
    /// Each of the variables went through [`captured`], and the closure captures what [`hold`](Self::hold) gives.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self(PhantomData, PhantomData)
    }

    /// The value for the closure to capture.
    #[inline(always)]
    pub fn hold(self, variables: V) -> Whole<V> {
        Whole(variables)
    }

    /// For code that does not run, from which the compiler learns `F`.
    pub fn closure(self) -> F {
        unreachable!()
    }
}

/// The proofs for a step's closures, `C`.
#[diagnostic::on_unimplemented(
    message = "write the closures of a `par_` step in place, in the expression that is awaited"
)]
pub trait Proof<C> {
    const HOLDS: bool;
}

impl Proof<()> for () {
    const HOLDS: bool = true;
}

impl<V, F> Proof<F> for (Captures<V, F>,) {
    const HOLDS: bool = size_of::<F>() == size_of::<V>();
}

impl<V, F, W, G> Proof<(F, G)> for (Captures<V, F>, Captures<W, G>) {
    const HOLDS: bool = <(Captures<V, F>,)>::HOLDS && <(Captures<W, G>,)>::HOLDS;
}
