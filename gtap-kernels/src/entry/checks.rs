//! Small functions that `#[task]` calls so that rustc's errors say what to do.

#![allow(missing_docs)]

use crate::task::Lasts;

#[diagnostic::on_unimplemented(
    message = "a block task or a warp task cannot take or return `{Self}`, which is not `Copy`",
    note = "every thread holds the same arguments and results: write through `Cells` in place of a `ViewMut`, or derive `Copy`"
)]
pub trait ForEveryThread {}
#[diagnostic::do_not_recommend]
impl<T: Copy> ForEveryThread for T {}

#[inline(always)]
pub fn for_every_thread<T: ForEveryThread>() {}

#[diagnostic::on_unimplemented(
    message = "a block task or a warp task cannot return `{Self}`, which may borrow",
    note = "every thread gets a copy of thread 0's result, and could keep it longer than thread 0's loan: return indices in place of a view"
)]
pub trait BlockResult {}
#[diagnostic::do_not_recommend]
impl<T: Lasts> BlockResult for T {}

#[inline(always)]
pub fn block_result<T: BlockResult>() {}

#[diagnostic::on_unimplemented(
    message = "the body of a loop cannot take `{Self}`, which is not `Copy`",
    note = "every item gets the same arguments: loop over the `ViewMut` itself, write through `Cells`, or derive `Copy`"
)]
pub trait ForEveryItem {}
#[diagnostic::do_not_recommend]
impl<T: Copy> ForEveryItem for T {}

#[inline(always)]
pub fn for_every_item<T: ForEveryItem>() {}

#[diagnostic::on_unimplemented(
    message = "a walk cannot take `{Self}` after its node, since that is not `Copy`",
    note = "every node gets the same arguments: put it in the node, write through `Cells`, or derive `Copy`"
)]
pub trait ForEveryNode {}
#[diagnostic::do_not_recommend]
impl<T: Copy> ForEveryNode for T {}

#[inline(always)]
pub fn for_every_node<T: ForEveryNode>() {}

#[diagnostic::on_unimplemented(
    message = "a walk cannot add two totals of type `{Self}`",
    note = "name a function or closure that merges two: `#[walk(merge = Counts::plus)]`"
)]
pub trait AddTotals {
    fn add(self, other: Self) -> Self;
}
#[diagnostic::do_not_recommend]
impl<T: core::ops::Add<Output = T>> AddTotals for T {
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self + other
    }
}

#[inline(always)]
pub fn add_totals<T: AddTotals>(left: T, right: T) -> T {
    AddTotals::add(left, right)
}

/// Gives a closure its parameters' types.
#[inline(always)]
pub fn combine_with<T>(combine: impl FnOnce(T, T) -> T, left: T, right: T) -> T {
    combine(left, right)
}

/// The result of an inner task of a reduction, which always has items.
#[inline(always)]
pub fn combined<T>(total: Option<T>) -> T {
    total.unwrap_or_else(never)
}

/// A value of any type, for code that does not run.
#[inline(always)]
pub fn never<T>() -> T {
    unreachable!()
}
