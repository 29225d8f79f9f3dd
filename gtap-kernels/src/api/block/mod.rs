//! What the threads that run one task can do together: a block's, or a warp's.

mod arm;
mod collectives;
mod scratch;

pub use arm::Arm;
pub use scratch::BlockScratch;

/// The block of threads that is running a `#[task(block)]` function.
///
/// Declare it as the function's first parameter; callers leave it out. Every thread runs the body,
/// with the same arguments, and thread 0's result is the task's.
///
/// All threads must reach each barrier, collective and `.await` together. If they do not, the run
/// faults; it does not hang, and memory stays safe. A barrier in a plain function is known by its own
/// line and by the branches of the task that led to it, so one that other plain functions call from
/// several places should be `#[track_caller]`.
///
/// ```
/// use gtap_kernels::{Block, View, join, task};
///
/// #[task(block)]
/// async fn sum(block: Block, values: View<'_, f64>) -> f64 {
///     if values.len() > 4096 {
///         let (low, high) = values.split_at(values.len() / 2);
///         let (a, b) = join(sum(low), sum(high)).await;
///         return a + b;
///     }
///     let own = block.share(0..values.len()).map(|index| values[index]).sum();
///     block.reduce(own, |a, b| a + b)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Block(());

/// # Safety
/// The caller is a block task.
#[inline(always)]
pub unsafe fn this_block() -> Block {
    Block(())
}

/// The 32 lanes that are running a `#[task(warp)]` function.
///
/// It is to a warp task what a [`Block`] is to a block task, with the same methods and rules. But warp tasks belong
/// to thread mode, so they and thread tasks can spawn and await each other.
///
/// ```
/// use gtap_kernels::{View, Warp, join, task};
///
/// #[task]
/// async fn sum(values: View<'_, f64>) -> f64 {
///     if values.len() <= 4096 {
///         return sum_by_warp(values).await;
///     }
///     let (low, high) = values.split_at(values.len() / 2);
///     let (a, b) = join(sum(low), sum(high)).await;
///     a + b
/// }
///
/// #[task(warp)]
/// async fn sum_by_warp(warp: Warp, values: View<'_, f64>) -> f64 {
///     let own = warp.share(0..values.len()).map(|index| values[index]).sum();
///     warp.reduce(own, |a, b| a + b)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Warp(());

/// # Safety
/// The caller is a warp task.
#[inline(always)]
pub unsafe fn this_warp() -> Warp {
    Warp(())
}
