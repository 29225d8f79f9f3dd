//! Shared and global memory.
//!
//! `core`'s atomics lose their ordering on this target, so each one here states its order and scope.

use core::arch::{asm, global_asm};

use crate::sys::{Address, Atomic, Memory, Word};

global_asm!(".extern .shared .align 16 .b8 gtap_shared[];");

/// The address of a word in the block's shared memory.
#[derive(Clone, Copy)]
pub struct Local(u32);

/// Defines an atomic on shared memory, which only this block's threads can see.
macro_rules! local_atomic {
    ($name:ident, $operation:literal) => {
        /// # Safety
        /// The word exists, and holds a number.
        #[inline(always)]
        pub(in crate::sys) unsafe fn $name(self, value: u32) -> u32 {
            let old;
            // SAFETY: it touches only this word, which exists.
            unsafe {
                asm!(concat!("atom.relaxed.cta.shared.", $operation, " {}, [{}], {};"),
                    out(reg32) old, in(reg32) self.0, in(reg32) value, options(nostack));
            }
            old
        }
    };
}

impl Local {
    /// The first word.
    #[inline(always)]
    pub fn origin() -> Self {
        let address;
        // SAFETY: taking a symbol's address has no effect.
        unsafe { asm!("mov.u32 {}, gtap_shared;", out(reg32) address, options(pure, nomem, nostack)) };
        Self(address)
    }

    #[inline(always)]
    pub(super) fn address(self) -> u32 {
        self.0
    }

    /// The same address, as far as the compiler knows a new one each time.
    #[inline(always)]
    pub fn unknown(self) -> Self {
        Self(super::opaque(self.0))
    }

    /// The same address, kept in a register: the compiler would rebuild it from its parts at each use.
    #[inline(always)]
    pub fn pinned(mut self) -> Self {
        // SAFETY: it does nothing.
        unsafe { asm!("mov.b32 {0}, {0};", inout(reg32) self.0, options(pure, nomem, nostack)) };
        self
    }

    /// # Safety
    /// As for [`Address::read`], for four words that start at a multiple of four.
    #[inline(always)]
    pub unsafe fn read_quad(self) -> [Word; 4] {
        let (a, b, c, d);
        // SAFETY: it reads only those 16 bytes, whose alignment suits a vector load.
        unsafe {
            asm!("ld.shared.v4.b32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                in(reg32) self.0, options(pure, readonly, nostack));
        }
        [a, b, c, d]
    }

    /// # Safety
    /// As for [`Address::write`], for four words that start at a multiple of four.
    #[inline(always)]
    pub unsafe fn write_quad(self, [a, b, c, d]: [Word; 4]) {
        // SAFETY: it writes only those 16 bytes, whose alignment suits a vector store.
        unsafe {
            asm!("st.shared.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg32) self.0,
                in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
        }
    }

    /// How far this is past `first`.
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub fn words_after(self, first: Self) -> u32 {
        (self.0 - first.0) / 4
    }

    local_atomic!(add, "add.u32");
    local_atomic!(swap, "exch.b32");
    local_atomic!(or, "or.b32");
    local_atomic!(and, "and.b32");
    local_atomic!(min, "min.u32");
    local_atomic!(max, "max.u32");

    /// Orders this thread's accesses against those of the block's other threads, around an atomic.
    #[inline(always)]
    pub fn fence() {
        // SAFETY: a fence touches no memory.
        unsafe { asm!("fence.acq_rel.cta;", options(nostack)) }
    }
}

impl Address for Local {
    #[inline(always)]
    fn at(self, words: u32) -> Self {
        Self(self.0 + 4 * words)
    }

    #[inline(always)]
    unsafe fn read(self) -> Word {
        let value;
        // SAFETY: it reads only this word, which exists.
        unsafe {
            asm!("ld.shared.b32 {}, [{}];", out(reg32) value, in(reg32) self.0, options(pure, readonly, nostack))
        };
        value
    }

    #[inline(always)]
    unsafe fn write(self, value: Word) {
        // SAFETY: it writes only this word, which exists and is this worker's.
        unsafe { asm!("st.shared.b32 [{}], {};", in(reg32) self.0, in(reg32) value, options(nostack)) }
    }
}

/// The address of a word in device memory. Constant offsets from it cost nothing.
#[derive(Clone, Copy)]
pub struct Global(u64);

impl Global {
    /// The start of a region of `_words`.
    #[inline(always)]
    pub fn new(address: u64, _words: u64) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn pointer(self) -> *mut Word {
        self.0 as *mut Word
    }

    /// # Safety
    /// As for [`Address::read`], for four words that start at a multiple of four.
    #[inline(always)]
    pub unsafe fn read_quad(self) -> [Word; 4] {
        let (a, b, c, d);
        // SAFETY: it reads only those 16 bytes, whose alignment suits a vector load.
        unsafe {
            asm!("ld.global.v4.b32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                in(reg64) self.pointer(), options(pure, readonly, nostack));
        }
        [a, b, c, d]
    }

    /// # Safety
    /// As for [`Address::write`], for four words that start at a multiple of four.
    #[inline(always)]
    pub unsafe fn write_quad(self, [a, b, c, d]: [Word; 4]) {
        // SAFETY: it writes only those 16 bytes, whose alignment suits a vector store.
        unsafe {
            asm!("st.global.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) self.pointer(),
                in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
        }
    }

    /// Adds to a total of a profile, without waiting for memory.
    ///
    /// # Safety
    /// It is an aligned pair of words that holds a number, and that only this worker uses.
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub unsafe fn accumulate(self, amount: u64) {
        // SAFETY: the pair is aligned, and all access to it until the next barrier is atomic.
        unsafe { self.atomic64(0) }.add(amount);
    }

    /// # Safety
    /// As for [`accumulate`](Self::accumulate).
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub unsafe fn accumulated(self) -> u64 {
        // SAFETY: the pair is aligned. An atomic load passes by L1, which the additions do too.
        unsafe { self.atomic64(0) }.load()
    }

    /// Raises a pair of words to at least `value`, as a relaxed atomic.
    ///
    /// # Safety
    /// As for [`Memory::atomic64`].
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub unsafe fn raise(self, value: u64) {
        // SAFETY: it touches only that pair, which is valid for atomics.
        unsafe {
            asm!("red.relaxed.gpu.global.max.u64 [{}], {};", in(reg64) self.pointer(), in(reg64) value, options(nostack))
        }
    }

    /// Stores 16 bytes of a profile.
    ///
    /// # Safety
    /// As for [`write_quad`](Self::write_quad).
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub unsafe fn record(self, [low, high]: [u64; 2]) {
        // SAFETY: it writes only those 16 bytes, whose alignment suits a vector store.
        unsafe {
            asm!("st.global.v2.b64 [{}], {{{}, {}}}; // gtap recorder",
                in(reg64) self.pointer(), in(reg64) low, in(reg64) high, options(nostack));
        }
    }
}

impl Address for Global {
    #[inline(always)]
    fn at(self, words: u32) -> Self {
        Self(self.0 + 4 * u64::from(words))
    }

    #[inline(always)]
    unsafe fn read(self) -> Word {
        let value;
        // SAFETY: it reads only this word, which exists and which nobody is writing.
        unsafe {
            asm!("ld.global.b32 {}, [{}];", out(reg32) value, in(reg64) self.pointer(), options(pure, readonly, nostack));
        }
        value
    }

    #[inline(always)]
    unsafe fn write(self, value: Word) {
        // SAFETY: it writes only this word, which exists and which no other worker is using.
        unsafe { asm!("st.global.b32 [{}], {};", in(reg64) self.pointer(), in(reg32) value, options(nostack)) }
    }
}

/// What [`Memory`] gives for either width. Its opaque type keeps its holder to that width.
#[derive(Clone, Copy)]
struct Shared(*mut Word);

/// Defines a method of [`Atomic`] that gives a value.
macro_rules! operation {
    ($name:ident($($operand:ident),*): $type:ty, $class:ident, $($text:literal),+) => {
        #[inline(always)]
        fn $name(self, $($operand: $type),*) -> $type {
            let old;
            // SAFETY: only `Memory` makes a `Shared`, from an address that is valid for atomics of this width.
            unsafe { asm!(concat!($($text),+), out($class) old, in(reg64) self.0, $(in($class) $operand,)* options(nostack)) };
            old
        }
    };
}

macro_rules! atomic {
    ($type:ty, $class:ident, $bits:literal) => {
        impl Atomic<$type> for Shared {
            operation!(load(): $type, $class, "ld.relaxed.gpu.global.u", $bits, " {}, [{}];");
            operation!(load_acquire(): $type, $class, "ld.acquire.gpu.global.u", $bits, " {}, [{}];");
            operation!(swap(value): $type, $class, "atom.relaxed.gpu.global.exch.b", $bits, " {}, [{}], {};");
            operation!(add(value): $type, $class, "atom.relaxed.gpu.global.add.u", $bits, " {}, [{}], {};");
            operation!(add_ordered(value): $type, $class, "atom.acq_rel.gpu.global.add.u", $bits, " {}, [{}], {};");
            operation!(max(value): $type, $class, "atom.relaxed.gpu.global.max.u", $bits, " {}, [{}], {};");
            operation!(compare_swap(expected, value): $type, $class, "atom.relaxed.gpu.global.cas.b", $bits, " {}, [{}], {}, {};");

            #[inline(always)]
            fn store(self, value: $type) {
                // SAFETY: only `Memory` makes a `Shared`, from an address that is valid for atomics of this width.
                unsafe {
                    asm!(concat!("st.relaxed.gpu.global.u", $bits, " [{}], {};"), in(reg64) self.0, in($class) value, options(nostack));
                }
            }
        }
    };
}

atomic!(u32, reg32, "32");
atomic!(u64, reg64, "64");

impl Memory for Global {
    #[inline(always)]
    unsafe fn atomic(self, at: u32) -> impl Atomic<u32> {
        Shared(self.at(at).pointer())
    }

    #[inline(always)]
    unsafe fn atomic64(self, at: u32) -> impl Atomic<u64> {
        Shared(self.at(at).pointer())
    }

    #[inline(always)]
    fn fence(self) {
        // SAFETY: a fence touches no memory.
        unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) }
    }

    #[inline(always)]
    fn relax(self, attempts: u32) {
        // A poll already waits for memory, so the pause stays short: it is added to every steal.
        let nanoseconds = attempts.min(64) * 4;
        // SAFETY: sleeping touches no memory.
        unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nomem, nostack)) }
    }
}
