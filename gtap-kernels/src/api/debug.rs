//! `Debug` for the public types whose fields are the scheduler's business, or are out of the host's reach.

use core::fmt;

use super::block::BlockScratch;
use super::memory::{Element, ElementMut, Scratch};
use super::par::{Chunks, Par};
use super::wait::{Group, Results, Taskwait};
use crate::task::Call;

macro_rules! by_name {
    ($($name:ident $(<$($lifetime:lifetime,)? $($parameter:ident),*>)?),*) => {$(
        impl $(<$($parameter),*>)? fmt::Debug for $name $(<$($lifetime,)? $($parameter),*>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

by_name!(Call<T>, Group<'_, R, M>, Taskwait<W>, Results<R>, Par<A, C>, Chunks<V>);
by_name!(BlockScratch<T>, Element<'_, T>, ElementMut<'_, T>, Scratch<T>);
