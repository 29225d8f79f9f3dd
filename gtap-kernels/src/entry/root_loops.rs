//! Which programs can have a loop for their root: those that list only loops' bodies, and so have no other.
//!
//! Each of their bodies gets a [`RootLoop`]. Every other program keeps its list, and so its kernel.

use core::marker::PhantomData;

use crate::api::wait::{Body, Looped, RootLoop, WholeLoop};
use crate::task::{Both, Function, Listing, Task};

/// The functions `Named` of a `program!` so far, which are of the kinds `K`.
pub struct Declared<Named, K>(PhantomData<fn() -> (Named, K)>);

impl Declared<(), OnlyBodies<()>> {
    /// No functions yet.
    pub const EMPTY: Self = Self(PhantomData);
}

impl<Named, K: Kinds> Declared<Named, K> {
    /// These, with the function of a listing of one in front.
    pub const fn after<T: Function<Input: Input>, Helpers>(
        self,
        _: Listing<(T, Helpers)>,
    ) -> Declared<T::Listed<Named>, <T::Input as Input>::Before<K>> {
        Declared(PhantomData)
    }

    /// These, and then the `Later` ones.
    pub const fn then<Later, L: Kinds>(self, _: Declared<Later, L>) -> Declared<Both<Named, Later>, K::Then<L>> {
        Declared(PhantomData)
    }

    /// The functions of the kernel.
    pub const fn listing(self) -> Listing<K::Functions<Named>> {
        Listing(PhantomData)
    }
}

/// [`OnlyBodies`] or [`SomeTask`].
pub trait Kinds {
    type AndBody<B: Body<Loop: WholeLoop>>: Kinds;
    /// These and then `Later`; and the same for the bodies `Rooted`, and then these.
    type Then<Later: Kinds>: Kinds;
    type After<Rooted>: Kinds;
    type Functions<Named>;
}

/// All are bodies, and `Rooted` lists them with their root loops.
pub struct OnlyBodies<Rooted>(PhantomData<Rooted>);

impl<Rooted> Kinds for OnlyBodies<Rooted> {
    type AndBody<B: Body<Loop: WholeLoop>> = OnlyBodies<(RootLoop<B::Loop>, B::Listed<Rooted>)>;
    type Then<Later: Kinds> = Later::After<Rooted>;
    type After<Earlier> = OnlyBodies<Both<Earlier, Rooted>>;
    type Functions<Named> = Rooted;
}

/// One of them can be a root itself.
pub struct SomeTask;

impl Kinds for SomeTask {
    type AndBody<B: Body<Loop: WholeLoop>> = Self;
    type Then<Later: Kinds> = Self;
    type After<Rooted> = Self;
    type Functions<Named> = Named;
}

/// A function's input, which tells a body from a task.
pub trait Input {
    type Before<K: Kinds>: Kinds;
}

impl<T: Task> Input for T {
    type Before<K: Kinds> = SomeTask;
}

impl<B: Body<Loop: WholeLoop>> Input for Looped<B> {
    type Before<K: Kinds> = K::AndBody<B>;
}
