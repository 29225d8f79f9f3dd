//! Children that nobody waits for.

use super::{look_up_path, results};
use crate::abi::worker;
use crate::context::Context;
use crate::data::Lasts;
use crate::pool::{self, Class};
use crate::sys::LANES;
use crate::task::{Call, Task, words_of};

/// The words of a detached task that is waiting for its worker to queue it.
pub const DETACHED_NEXT: u32 = 0;
pub const DETACHED_PATH: u32 = 1;
/// The words of its arguments.
pub const DETACHED_SIZE: u32 = 2;
pub const DETACHED_ARGUMENTS: u32 = 3;

/// Spawns a child that nobody waits for. It has no join state, and finishes before the run does.
///
/// It may outlive its parent, so it takes only plain data and [`Lasting`](crate::Lasting) views. It
/// starts after the current segment ends, and sees what that segment wrote.
///
/// ```
/// use gtap_kernels::{Atomics, Lasting, detach, task};
///
/// #[task]
/// async fn count_nodes(depth: u32, total: Lasting<Atomics<'_, u64>>) {
///     total.at(0).fetch_add(1);
///     if depth > 0 {
///         detach(count_nodes(depth - 1, total));
///         detach(count_nodes(depth - 1, total));
///     }
/// }
/// ```
///
/// # Panics
/// On the host, outside a task.
#[inline(always)]
#[track_caller]
pub fn detach<T: Task<Output = (), Parameters: Lasts>>(call: Call<T>) {
    let path = look_up_path::<T>(call.queue);
    let context = Context::current();
    let words = const { words_of::<T>() };
    let entry = pool::allocate(context, Class::holding((DETACHED_ARGUMENTS + words).into()));
    context.pool.at(entry).set(DETACHED_PATH, path);
    context.pool.at(entry).set(DETACHED_SIZE, words);
    results::write(context.pool, entry + DETACHED_ARGUMENTS, call.task);
    // Any chain would do: the block's address spreads one lane's children over all of them, so
    // that the worker can queue a batch at a time. It reads them only after the segment has ended.
    let chain = (entry / crate::abi::GRANULE_WORDS).wrapping_mul(0x9e37_79b9) >> (32 - LANES.ilog2());
    let next = context.local.at(worker::DETACHED + chain).swap(entry);
    context.pool.at(entry).set(DETACHED_NEXT, next);
    context.local.at(worker::UNADOPTED).add(1);
}
