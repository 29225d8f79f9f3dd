//! Shared and global memory.
//!
//! `core`'s atomics lose their ordering on this target, so each one here states its order and scope.

use core::arch::{asm, global_asm};

use crate::sys::{Atomics, Word};

global_asm!(".extern .shared .align 16 .b8 gtap_shared[];");

/// The address of a word in the block's shared memory.
#[derive(Clone, Copy)]
pub struct Local(u32);

/// Defines an atomic on shared memory, which only this block's threads can see.
macro_rules! local_atomic {
    ($name:ident, $operation:literal) => {
        #[inline(always)]
        pub fn $name(self, value: u32) -> u32 {
            let old;
            // SAFETY: the address is trusted, as the seam's documentation says.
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

    #[inline(always)]
    pub fn at(self, words: u32) -> Self {
        Self(self.0 + 4 * words)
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

    #[inline(always)]
    pub fn word(self) -> Word {
        let value;
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe {
            asm!("ld.shared.b32 {}, [{}];", out(reg32) value, in(reg32) self.0, options(pure, readonly, nostack))
        };
        value
    }

    #[inline(always)]
    pub fn set_word(self, value: Word) {
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe { asm!("st.shared.b32 [{}], {};", in(reg32) self.0, in(reg32) value, options(nostack)) }
    }

    local_atomic!(add, "add.u32");
    local_atomic!(swap, "exch.b32");
    local_atomic!(or, "or.b32");

    /// Orders this thread's accesses against those of the block's other threads, around an atomic.
    #[inline(always)]
    pub fn fence() {
        // SAFETY: a fence touches no memory.
        unsafe { asm!("fence.acq_rel.cta;", options(nostack)) }
    }
}

/// A region of device memory, addressed in words.
#[derive(Clone, Copy)]
pub struct Global(u64);

impl Global {
    #[inline(always)]
    pub fn new(address: u64, _words: u64) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn pointer(self, at: u32) -> *mut Word {
        (self.0 + 4 * u64::from(at)) as *mut Word
    }

    /// The region that starts `at` words into this one. Constant offsets from it cost nothing.
    #[inline(always)]
    pub fn at(self, at: u32) -> Self {
        Self(self.pointer(at) as u64)
    }

    #[inline(always)]
    pub fn word(self, at: u32) -> Word {
        let value;
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe {
            asm!("ld.global.b32 {}, [{}];", out(reg32) value, in(reg64) self.pointer(at), options(pure, readonly, nostack));
        }
        value
    }

    #[inline(always)]
    pub fn set_word(self, at: u32, value: Word) {
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe { asm!("st.global.b32 [{}], {};", in(reg64) self.pointer(at), in(reg32) value, options(nostack)) }
    }

    /// Reads four words, which start at a multiple of four.
    #[inline(always)]
    pub fn quad(self, at: u32) -> [Word; 4] {
        let (a, b, c, d);
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe {
            asm!("ld.global.v4.b32 {{{}, {}, {}, {}}}, [{}];", out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d,
                in(reg64) self.pointer(at), options(pure, readonly, nostack));
        }
        [a, b, c, d]
    }

    #[inline(always)]
    pub fn set_quad(self, at: u32, [a, b, c, d]: [Word; 4]) {
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe {
            asm!("st.global.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) self.pointer(at),
                in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
        }
    }

    /// Stores 16 aligned bytes of a profile.
    #[cfg(feature = "profiling")]
    #[inline(always)]
    pub fn record(self, at: u32, [low, high]: [u64; 2]) {
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe {
            asm!("st.global.v2.b64 [{}], {{{}, {}}}; // gtap recorder",
                in(reg64) self.pointer(at), in(reg64) low, in(reg64) high, options(nostack));
        }
    }
}

/// Defines a method of [`Atomics`] that gives a value.
macro_rules! global_atomic {
    ($name:ident($($operand:ident),*): $type:ty, $class:ident, $text:literal) => {
        #[inline(always)]
        fn $name(self, at: u32, $($operand: $type),*) -> $type {
            let old;
            // SAFETY: the address is trusted, as the seam's documentation says.
            unsafe {
                asm!($text, out($class) old, in(reg64) self.pointer(at), $(in($class) $operand,)* options(nostack));
            }
            old
        }
    };
}

impl Atomics for Global {
    global_atomic!(load(): u32, reg32, "ld.relaxed.gpu.global.u32 {}, [{}];");
    global_atomic!(load_acquire(): u32, reg32, "ld.acquire.gpu.global.u32 {}, [{}];");
    global_atomic!(swap(value): u32, reg32, "atom.relaxed.gpu.global.exch.b32 {}, [{}], {};");
    global_atomic!(add(value): u32, reg32, "atom.relaxed.gpu.global.add.u32 {}, [{}], {};");
    global_atomic!(compare_swap(expected, value): u32, reg32, "atom.relaxed.gpu.global.cas.b32 {}, [{}], {}, {};");
    global_atomic!(add_ordered(value): u32, reg32, "atom.acq_rel.gpu.global.add.u32 {}, [{}], {};");
    global_atomic!(load64(): u64, reg64, "ld.relaxed.gpu.global.u64 {}, [{}];");
    global_atomic!(load_acquire64(): u64, reg64, "ld.acquire.gpu.global.u64 {}, [{}];");
    global_atomic!(add64(value): u64, reg64, "atom.relaxed.gpu.global.add.u64 {}, [{}], {};");
    global_atomic!(compare_swap64(expected, value): u64, reg64, "atom.relaxed.gpu.global.cas.b64 {}, [{}], {}, {};");

    #[inline(always)]
    fn store(self, at: u32, value: u32) {
        // SAFETY: the address is trusted, as the seam's documentation says.
        unsafe {
            asm!("st.relaxed.gpu.global.u32 [{}], {};", in(reg64) self.pointer(at), in(reg32) value, options(nostack))
        }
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
