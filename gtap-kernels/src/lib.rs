#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(
    target_os = "cuda",
    feature(abi_unadjusted, asm_experimental_arch, core_intrinsics, link_llvm_intrinsics),
    allow(internal_features)
)]

#[cfg(not(target_os = "cuda"))]
extern crate std;
// Lets the derive name this crate from inside it.
extern crate self as gtap_kernels;

// Each is a layer, and imports only from those below it: see `docs/architecture.md`.
#[doc(hidden)]
pub mod abi;
mod api;
mod entry;
mod exec;
mod observe;
mod policy;
mod pool;
mod protocol;
mod run;
mod store;
mod sys;
mod task;
mod tuning;
mod worker;

pub use api::block::{Block, BlockScratch, Warp};
pub use api::math;
pub use api::memory::{
    Append, Atomic, AtomicInteger, AtomicValue, Atomics, Cells, Element, ElementMut, Lasting, Scratch, Shared, View,
    ViewMut,
};
pub use api::par::{Chunks, Par, Parallel};
pub use api::search::{Accumulator, Best, BestKey, BestScratch, CancelScope, CancelToken, Goal, TreePath};
pub use api::stop::{should_stop, stop};
pub use api::wait::{
    Body, Group, Item, Items, Reduction, Results, Taskwait, detach, for_each, join, join3, join4, map, reduce,
};
/// Plain data, which is what buffers hold. Derive it with version 1 of the `bytemuck` crate.
pub use bytemuck::Pod;
#[cfg(not(target_os = "cuda"))]
pub use entry::handle::Program;
pub use gtap_macros::{Data, program, task, walk};
pub use observe::{ProfileRange, profile_range};
pub use task::{BlockMode, Call, Data, Function, Lasts, Mode, Plain, Task, ThreadMode, Wait};

/// Prints a line from inside a task, for debugging. It takes what [`format_args!`] takes.
///
/// On the GPU a line is cut at 255 bytes, appears when the run ends, and makes the kernel slower.
#[macro_export]
macro_rules! task_println {
    ($($arguments:tt)*) => {
        $crate::__private::print(::core::format_args!($($arguments)*))
    };
}

/// What the macros' output and `gtap-runtime` use. It is not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::api::block::{Arm, this_block, this_warp};
    pub use crate::api::memory::{shared_from, view_from_raw, view_mut_from_raw};
    pub use crate::api::par::{Captures, Next, Site, Started, captured};
    pub use crate::api::search::{BestCells, accumulator_from, accumulator_slots};
    pub use crate::api::wait::{ForEach, Looped, Reduce, for_every_lane};
    pub use crate::entry::checks::*;
    #[cfg(not(target_os = "cuda"))]
    pub use crate::entry::handle::{FunctionInfo, MachineCode, Parts, function_name};
    pub use crate::entry::launch::kernel_of;
    pub use crate::entry::root_loops::Declared;
    #[cfg(all(feature = "profiling", not(target_os = "cuda")))]
    pub use crate::sys::TEST_CLOCK;
    #[cfg(not(target_os = "cuda"))]
    pub use crate::sys::{Simulator, block::set_fiber_stack};
    pub use crate::sys::{now_ns, print};
    pub use crate::task::{
        Children, Decoder, Encoder, Guarded, Helper, Landing, Lap, Listing, Suspend, Tasks, Undivided, Unstarted,
        Waits, Walk, WalkVisitor, call, max_words, ranged, shape_of, task_of, walk_words,
    };
}
