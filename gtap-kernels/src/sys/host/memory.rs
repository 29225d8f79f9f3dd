//! A worker's private memory and the memory that workers share.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{self, AtomicU32, AtomicU64};
use std::thread;
use std::time::Duration;

use super::preempt;
use crate::sys::{Address, Atomic, Memory, Word};

/// A pointer to words that, in a debug build, knows how many follow it.
#[derive(Clone, Copy)]
struct Span {
    start: *mut Word,
    #[cfg(debug_assertions)]
    words: u64,
}

impl Span {
    #[gtap_macros::inlined]
    fn new(start: *mut Word, _words: u64) -> Self {
        Self {
            start,
            #[cfg(debug_assertions)]
            words: _words,
        }
    }

    #[gtap_macros::inlined]
    fn skip(self, words: u32) -> Self {
        Self {
            start: self.start.wrapping_add(words as usize),
            #[cfg(debug_assertions)]
            words: self.words.saturating_sub(words.into()),
        }
    }

    #[gtap_macros::inlined]
    fn checked(self) -> *mut Word {
        #[cfg(debug_assertions)]
        assert!(self.words > 0, "the scheduler left its memory");
        self.start
    }
}

macro_rules! addresses {
    ($($type:ident)*) => {$(
        impl $type {
            /// The four words from here on, which the GPU can move as one.
            #[gtap_macros::inlined]
            fn quad(self) -> *mut [Word; 4] {
                debug_assert!(self.0.start.addr().is_multiple_of(16));
                self.0.skip(3).checked();
                self.0.start.cast()
            }

            /// # Safety
            /// As for [`Address::read`], for four words that start at a multiple of four.
            #[gtap_macros::inlined]
            pub unsafe fn read_quad(self) -> [Word; 4] {
                // SAFETY: all four exist, and nobody is writing them.
                unsafe { self.quad().read() }
            }

            /// # Safety
            /// As for [`Address::write`], for four words that start at a multiple of four.
            #[gtap_macros::inlined]
            pub unsafe fn write_quad(self, words: [Word; 4]) {
                // SAFETY: all four exist, and no other worker is using them.
                unsafe { self.quad().write(words) }
            }
        }

        impl Address for $type {
            #[gtap_macros::inlined]
            fn at(self, words: u32) -> Self {
                Self(self.0.skip(words))
            }

            #[gtap_macros::inlined]
            unsafe fn read(self) -> Word {
                // SAFETY: the word exists, nobody is writing it, and a `Word` may hold anything.
                unsafe { self.0.checked().read() }
            }

            #[gtap_macros::inlined]
            unsafe fn write(self, value: Word) {
                // SAFETY: the word exists, and no other worker is using it.
                unsafe { self.0.checked().write(value) }
            }
        }
    )*};
}

addresses!(Local Global);

/// Defines an atomic among a block's threads, which share one OS thread here and so need none.
macro_rules! local_atomic {
    ($name:ident, $new:expr) => {
        /// # Safety
        /// The word exists, and holds a number.
        #[inline(always)]
        pub(in crate::sys) unsafe fn $name(self, value: u32) -> u32 {
            // SAFETY: the word exists and holds a number, and only this thread can reach it.
            let word = unsafe { &mut *self.0.checked().cast::<u32>() };
            core::mem::replace(word, $new(*word, value))
        }
    };
}

/// The address of a word in the worker's private memory, which only its thread touches.
#[derive(Clone, Copy)]
pub struct Local(Span);

impl Local {
    pub(super) fn over(memory: &mut [u128]) -> Self {
        Self(Span::new(memory.as_mut_ptr().cast(), memory.len() as u64 * 4))
    }

    /// The first word.
    #[inline]
    #[track_caller]
    pub fn origin() -> Self {
        super::identity().local
    }

    #[gtap_macros::inlined]
    pub(super) fn address(self) -> *mut u8 {
        self.0.start.cast()
    }

    #[gtap_macros::inlined]
    pub fn unknown(self) -> Self {
        self
    }

    #[gtap_macros::inlined]
    pub fn pinned(self) -> Self {
        self
    }

    /// How far this is past `first`.
    #[cfg(feature = "profiling")]
    #[gtap_macros::inlined]
    pub fn words_after(self, first: Self) -> u32 {
        ((self.0.start.addr() - first.0.start.addr()) / 4) as u32
    }

    local_atomic!(add, u32::wrapping_add);
    local_atomic!(swap, |_, value| value);
    local_atomic!(or, |old, value| old | value);
    local_atomic!(and, |old, value| old & value);
    local_atomic!(min, u32::min);
    local_atomic!(max, u32::max);

    /// Orders the block's threads, which share one OS thread here.
    #[gtap_macros::inlined]
    pub fn fence() {}
}

/// The address of a word in memory that workers share.
#[derive(Clone, Copy)]
pub struct Global(Span);

impl Global {
    /// The start of a region of `words`.
    #[gtap_macros::inlined]
    pub fn new(address: u64, words: u64) -> Self {
        Self(Span::new(address as *mut Word, words))
    }

    #[gtap_macros::inlined]
    pub fn pointer(self) -> *mut Word {
        self.0.start
    }

    /// Adds to a total of a profile, without waiting for memory.
    ///
    /// # Safety
    /// It is an aligned pair of words that holds a number, and that only this worker uses.
    #[cfg(feature = "profiling")]
    #[gtap_macros::inlined]
    pub unsafe fn accumulate(self, amount: u64) {
        // SAFETY: the pair is aligned, and only this thread uses it.
        unsafe { *self.0.checked().cast::<u64>() += amount };
    }

    /// # Safety
    /// As for [`accumulate`](Self::accumulate).
    #[cfg(feature = "profiling")]
    #[gtap_macros::inlined]
    pub unsafe fn accumulated(self) -> u64 {
        // SAFETY: the pair is aligned and holds a number, and only this thread uses it.
        unsafe { *self.0.checked().cast::<u64>() }
    }

    /// Raises a pair of words to at least `value`, as a relaxed atomic.
    ///
    /// # Safety
    /// As for [`Memory::atomic64`].
    #[cfg(feature = "profiling")]
    #[gtap_macros::inlined]
    pub unsafe fn raise(self, value: u64) {
        Shared(self.0.checked()).wide().fetch_max(value, Relaxed);
    }

    /// Stores 16 bytes of a profile.
    ///
    /// # Safety
    /// As for [`write_quad`](Self::write_quad).
    #[cfg(feature = "profiling")]
    pub unsafe fn record(self, pair: [u64; 2]) {
        // SAFETY: all four words exist, are aligned for the pair, and are this worker's.
        unsafe { self.quad().cast::<[u64; 2]>().write(pair) }
    }
}

/// What [`Memory`] gives for either width. Its opaque type keeps its holder to that width.
#[derive(Clone, Copy)]
struct Shared(*mut Word);

macro_rules! atomic {
    ($type:ty, $atomic:ty, $get:ident) => {
        impl Shared {
            /// A simulation may run other workers first.
            #[inline]
            fn $get<'a>(self) -> &'a $atomic {
                preempt();
                // SAFETY: only `Memory` makes a `Shared`, from an address that is valid for atomics of this width.
                unsafe { <$atomic>::from_ptr(self.0.cast()) }
            }
        }

        /// Each ordering is the trait's definition: its users argue their own.
        impl Atomic<$type> for Shared {
            fn load(self) -> $type {
                self.$get().load(Relaxed)
            }

            fn load_acquire(self) -> $type {
                self.$get().load(Acquire)
            }

            fn store(self, value: $type) {
                self.$get().store(value, Relaxed);
            }

            fn swap(self, value: $type) -> $type {
                self.$get().swap(value, Relaxed)
            }

            fn add(self, value: $type) -> $type {
                self.$get().fetch_add(value, Relaxed)
            }

            fn add_ordered(self, value: $type) -> $type {
                self.$get().fetch_add(value, AcqRel)
            }

            fn max(self, value: $type) -> $type {
                self.$get().fetch_max(value, Relaxed)
            }

            fn compare_swap(self, expected: $type, value: $type) -> $type {
                let (Ok(found) | Err(found)) = self.$get().compare_exchange(expected, value, Relaxed, Relaxed);
                found
            }
        }
    };
}

atomic!(u32, AtomicU32, narrow);
atomic!(u64, AtomicU64, wide);

impl Memory for Global {
    #[gtap_macros::inlined]
    unsafe fn atomic(self, at: u32) -> impl Atomic<u32> {
        Shared(self.0.skip(at).checked())
    }

    #[gtap_macros::inlined]
    unsafe fn atomic64(self, at: u32) -> impl Atomic<u64> {
        Shared(self.0.skip(at).checked())
    }

    fn fence(self) {
        atomic::fence(AcqRel);
    }

    fn relax(self, attempts: u32) {
        match attempts {
            _ if preempt() => {}
            0..32 => core::hint::spin_loop(),
            32..256 => thread::yield_now(),
            _ => thread::sleep(Duration::from_micros(50)),
        }
    }
}
