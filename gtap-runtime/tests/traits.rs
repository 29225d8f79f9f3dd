//! The traits that users' code relies on, and that a private field could take away unnoticed.
//!
//! Each check is made when this file compiles.

use std::fmt::Debug;

use gtap_kernels::{
    Append, Atomic, Atomics, Block, BlockScratch, Call, Cells, Element, ElementMut, Group, Lasting, ProfileRange,
    Program, Results, Scratch, Shared, Taskwait, View, ViewMut,
};
use gtap_runtime::*;

macro_rules! assert_traits {
    ($($type:ty),*: $($bounds:tt)*) => {
        const _: () = {
            const fn has<T: $($bounds)*>() {}
            $(has::<$type>();)*
        };
    };
}

assert_traits!(Runtime, Running<u32>, Graph<u32>, Stream<'_>: Debug + Send + Sync + Unpin);
assert_traits!(Buffer<u32>, AppendBuffer<u32>, PinnedBuffer<u32>, SharedValue<u32>: Debug + Send + Sync + Unpin);
assert_traits!(Config, Canceller, DeviceInfo, Stats, ExportOptions, Exported, Profile: Clone + Debug + Send + Sync);
assert_traits!(Program, Backend, Geometry, Block: Copy + Debug + Send + Sync);
assert_traits!(Error, Fault, ExportError: std::error::Error + Send + Sync + 'static);
#[cfg(feature = "cuda")]
assert_traits!(
    HandoverError<Buffer<u32>>, HandoverError<cust::memory::DeviceBuffer<u32>>: std::error::Error + Send + Sync + 'static
);

assert_traits!(View<'_, u32>, Cells<'_, u32>, Element<'_, u32>, Append<'_, u32>: Copy + Debug + Send + Sync);
assert_traits!(Atomics<'_, u32>, Atomic<'_, u32>, Shared<'_, u32>, Lasting<u32>: Copy + Debug + Send + Sync);
assert_traits!(ViewMut<'_, u32>, ElementMut<'_, u32>, Scratch<u32>: Debug + Send + Sync);
assert_traits!(Call<u32>, Group<'_, u32>, Taskwait<u32>, Results<u32>: Debug + Send + Sync);
assert_traits!(Phase, ProfileRange, BlockScratch<u32>: Debug);
