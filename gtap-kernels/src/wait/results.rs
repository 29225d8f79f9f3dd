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

/// The results of finished children, in the order in which they were spawned.
///
/// Fold it, sum it or loop over it; the order never depends on the schedule. Dropping it frees its
/// storage, without dropping the results that were not taken.
pub struct Results<R> {
    _storage: Owned,
    next: u32,
    stride: u32,
    left: u32,
    /// Whether the results are laid out as a loop's are, to be read four words at a time.
    in_quads: bool,
    results: PhantomData<R>,
}

impl<R> Results<R> {
    /// # Safety
    /// `count` results lie `stride` words apart from `first` on, in `storage` or in a block that
    /// outlives this.
    #[inline(always)]
    pub(super) unsafe fn new(storage: Owned, first: u32, stride: u32, count: u32, in_quads: bool) -> Self {
        Self { _storage: storage, next: first, stride, left: count, in_quads, results: PhantomData }
    }

    /// The words of the result `step` after the next.
    #[inline(always)]
    fn words(&self, step: u32) -> Value {
        let (from, mut words) = (Context::pool().at(self.next).at(step * self.stride), Value::EMPTY);
        if self.in_quads {
            words.load_quads(from, const { words_of::<R>() });
        } else {
            (0..const { words_of::<R>() }).for_each(|word| words.0[word as usize] = from.word(word));
        }
        words
    }
}

impl<R> Iterator for Results<R> {
    type Item = R;

    #[inline(always)]
    fn next(&mut self) -> Option<R> {
        self.left = self.left.checked_sub(1)?;
        let words = self.words(0);
        self.next += self.stride;
        // SAFETY: promised to `new`; each result is passed once.
        Some(unsafe { words.take() })
    }

    /// Loads four small results at once: a lane that takes one at a time waits for memory each time.
    #[inline(always)]
    fn fold<B, F: FnMut(B, R) -> B>(mut self, mut total: B, mut f: F) -> B {
        let at_once = if size_of::<R>() <= 16 { 4 } else { 1 };
        while self.left > 0 {
            crate::sys::rolled();
            // SAFETY: promised to `new`; each result is passed once.
            let take = |step| (step < at_once.min(self.left)).then(|| unsafe { self.words(step).take::<R>() });
            let (a, b, c, d) = (take(0), take(1), take(2), take(3));
            let mut add = |total, result| match result {
                Some(result) => f(total, result),
                None => total,
            };
            total = add(total, a);
            total = add(total, b);
            total = add(total, c);
            total = add(total, d);
            (self.next, self.left) = (self.next + at_once * self.stride, self.left.saturating_sub(at_once));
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
