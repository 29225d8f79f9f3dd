//! The results of a group or a loop, and moving values to and from the pool.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use crate::context::Context;
use crate::pool::Owned;
use crate::port::Value;
use crate::sys::Global;
use crate::task::words_of;

/// Moves `value` to the pool.
#[inline(always)]
pub(super) fn write<T>(pool: Global, at: u32, value: T) {
    let mut words = Value::EMPTY;
    words.put(value);
    words.store_global(pool, at, const { words_of::<T>() });
}

/// Moves a value out of the pool.
///
/// # Safety
/// A `T` is there, and is read once unless it is `Copy`.
#[inline(always)]
pub(super) unsafe fn read<T>(pool: Global, at: u32) -> T {
    let mut words = Value::EMPTY;
    for index in 0..const { words_of::<T>() } {
        words.0[index as usize] = pool.at(at).word(index);
    }
    // SAFETY: the caller's promise.
    unsafe { words.take() }
}

/// The results of finished children, in the order in which they were spawned.
///
/// Fold it, sum it or loop over it; the order never depends on the schedule. Dropping it frees its
/// storage, without dropping the results that were not taken.
pub struct Results<R> {
    _storage: Owned,
    next: u32,
    stride: u32,
    left: u32,
    results: PhantomData<R>,
}

impl<R> Results<R> {
    /// # Safety
    /// `count` results lie `stride` words apart from `first` on, in `storage` or in a block that
    /// outlives this.
    #[inline(always)]
    pub(super) unsafe fn new(storage: Owned, first: u32, stride: u32, count: u32) -> Self {
        Self { _storage: storage, next: first, stride, left: count, results: PhantomData }
    }
}

impl<R> Iterator for Results<R> {
    type Item = R;

    #[inline(always)]
    fn next(&mut self) -> Option<R> {
        self.left = self.left.checked_sub(1)?;
        let at = self.next;
        self.next += self.stride;
        // SAFETY: promised to `new`; each result is passed once.
        Some(unsafe { read(Context::pool(), at) })
    }

    /// Loads several results at once: a lane that takes one at a time waits for memory each time.
    #[inline(always)]
    fn fold<B, F: FnMut(B, R) -> B>(mut self, mut total: B, mut f: F) -> B {
        if size_of::<R>() <= 16 {
            while self.left >= 4 {
                crate::sys::rolled();
                // SAFETY: promised to `new`; each result is passed once.
                let take = |step| unsafe { read(Context::pool(), self.next + step * self.stride) };
                let (a, b, c, d) = (take(0), take(1), take(2), take(3));
                (self.next, self.left) = (self.next + 4 * self.stride, self.left - 4);
                total = f(total, a);
                total = f(total, b);
                total = f(total, c);
                total = f(total, d);
            }
        }
        for result in &mut self {
            crate::sys::rolled();
            total = f(total, result);
        }
        total
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl<R> ExactSizeIterator for Results<R> {}
impl<R> FusedIterator for Results<R> {}
