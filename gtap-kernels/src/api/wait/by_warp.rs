//! Which waits a warp task may have. Its children may be thread tasks, whose results no other rule makes fit to copy.

use super::Taskwait;
use super::group::Spawned;
use super::join::Join;
use super::loops::{Body, ForEach, Reduce};
use crate::task::{Call, Function, Lasts};

#[diagnostic::on_unimplemented(
    message = "a warp task cannot await `{Self}`, whose results every lane would get",
    note = "such results must be `Copy` and hold no view; in place of `map`, use a `Group` or `reduce`"
)]
pub trait ForEveryLane {}

#[diagnostic::do_not_recommend]
impl<W: ForEveryLane> ForEveryLane for Taskwait<W> {}
#[diagnostic::do_not_recommend]
impl<C: Function<Output: Copy + Lasts>> ForEveryLane for Call<C> {}
impl<A: ForEveryLane, B: ForEveryLane> ForEveryLane for Join<(A, B)> {}
impl<A: ForEveryLane, B: ForEveryLane, C: ForEveryLane> ForEveryLane for Join<(A, B, C)> {}
impl<A: ForEveryLane, B: ForEveryLane, C: ForEveryLane, D: ForEveryLane> ForEveryLane for Join<(A, B, C, D)> {}
impl<B: Body> ForEveryLane for ForEach<B> {}
impl<B: Body<Output: Copy + Lasts>> ForEveryLane for Reduce<B> {}
// Each lane has a group of its own.
impl<R, M> ForEveryLane for Spawned<'_, R, M> {}

/// `#[task(warp)]` passes each wait through this.
#[inline(always)]
pub fn for_every_lane<W: ForEveryLane>(wait: W) -> W {
    wait
}
