//! Operations on memory that task code shares, and hardware maths.
//!
//! Buffers and scratch are all in global memory, and each access says so. For an atomic on a generic
//! address, ptxas adds a polling loop in case it is shared memory, and that lets a warp fall apart.

use core::arch::asm;

use super::libm::float;
pub use super::libm::{ceil, ceilf, floor, floorf, fma, fmaf, sqrt, sqrtf};
use super::peers::add_as_one;
use crate::sys::{Local, Operation};

/// Defines the relaxed device-scope atomics of one width.
macro_rules! atomics {
    ($module:ident, $type:ty, $class:ident, $bits:literal) => {
        pub mod $module {
            use super::*;

            /// # Safety
            /// `at` is aligned and valid, and all concurrent accesses to it are atomic.
            #[inline(always)]
            pub unsafe fn load(at: *mut $type) -> $type {
                let value;
                // SAFETY: it reads only `at`, which is valid and aligned, and does so atomically.
                unsafe { asm!(concat!("ld.relaxed.gpu.global.b", $bits, " {}, [{}];"), out($class) value, in(reg64) at, options(nostack)) };
                value
            }

            /// # Safety
            /// As for [`load`].
            #[inline(always)]
            pub unsafe fn store(at: *mut $type, value: $type) {
                // SAFETY: it writes only `at`, which is valid and aligned, and does so atomically.
                unsafe { asm!(concat!("st.relaxed.gpu.global.b", $bits, " [{}], {};"), in(reg64) at, in($class) value, options(nostack)) };
            }

            /// # Safety
            /// As for [`load`].
            #[inline(always)]
            pub unsafe fn compare_swap(at: *mut $type, expected: $type, value: $type) -> $type {
                let old;
                // SAFETY: it touches only `at`, which is valid and aligned, and does so atomically.
                unsafe {
                    asm!(concat!("atom.relaxed.gpu.global.cas.b", $bits, " {}, [{}], {}, {};"),
                        out($class) old, in(reg64) at, in($class) expected, in($class) value, options(nostack));
                }
                old
            }

            /// # Safety
            /// As for [`load`].
            #[inline(always)]
            pub unsafe fn update(at: *mut $type, operation: Operation, value: $type) -> $type {
                macro_rules! atom {
                    ($name:literal) => { atom!($name, value) };
                    ($name:literal, $value:expr) => {{
                        let old: $type;
                        // SAFETY: it touches only `at`, which is valid and aligned, and does so atomically.
                        unsafe {
                            asm!(concat!("atom.relaxed.gpu.global.", $name, $bits, " {}, [{}], {};"),
                                out($class) old, in(reg64) at, in($class) $value, options(nostack));
                        }
                        old
                    }};
                }
                match operation {
                    Operation::Swap => atom!("exch.b"),
                    Operation::Add => add_as_one(at as u64, value, |sum| atom!("add.u", sum)),
                    Operation::AddFloat => atom!("add.f"),
                    Operation::And => atom!("and.b"),
                    Operation::Or => atom!("or.b"),
                    Operation::Xor => atom!("xor.b"),
                    Operation::Min => atom!("min.u"),
                    Operation::Max => atom!("max.u"),
                    Operation::MinSigned => atom!("min.s"),
                    Operation::MaxSigned => atom!("max.s"),
                }
            }
        }
    };
}

atomics!(atomic32, u32, reg32, "32");
atomics!(atomic64, u64, reg64, "64");

/// Defines [`Piece`](crate::sys::Piece) for one width.
///
/// The accesses are assembly so that the compiler assumes nothing about a value that another
/// thread may be writing; the hardware never splits an aligned access.
macro_rules! piece {
    ($type:ty, $register:ty, $class:ident, $bits:literal) => {
        impl crate::sys::Piece for $type {
            #[inline(always)]
            unsafe fn read(at: *mut Self) -> Self {
                let value: $register;
                // SAFETY: `at` is valid and aligned, so the load is whole even if another thread writes.
                unsafe { asm!(concat!("ld.global.u", $bits, " {}, [{}];"), out($class) value, in(reg64) at, options(pure, readonly, nostack)) };
                value as Self
            }

            #[inline(always)]
            unsafe fn write(at: *mut Self, value: Self) {
                // SAFETY: `at` is valid and aligned, and other threads only see it through whole loads.
                unsafe { asm!(concat!("st.global.u", $bits, " [{}], {};"), in(reg64) at, in($class) value as $register, options(nostack)) }
            }

            #[inline(always)]
            unsafe fn read_local(base: Local, byte: u32) -> Self {
                let value: $register;
                // SAFETY: the address is aligned, and inside the block's memory.
                unsafe {
                    asm!(concat!("ld.shared.u", $bits, " {}, [{}];"), out($class) value, in(reg32) base.address() + byte, options(pure, readonly, nostack));
                }
                value as Self
            }

            #[inline(always)]
            unsafe fn write_local(base: Local, byte: u32, value: Self) {
                // SAFETY: the address is aligned, and inside the block's memory.
                unsafe {
                    asm!(concat!("st.shared.u", $bits, " [{}], {};"), in(reg32) base.address() + byte, in($class) value as $register, options(nostack));
                }
            }
        }
    };
}

piece!(u8, u32, reg32, "8");
piece!(u16, u32, reg32, "16");
piece!(u32, u32, reg32, "32");
piece!(u64, u64, reg64, "64");

impl crate::sys::Piece for [u32; 4] {
    #[inline(always)]
    unsafe fn read(at: *mut Self) -> Self {
        let (a, b, c, d);
        // SAFETY: `at` is valid, and aligned for a vector load, each of whose words is whole.
        unsafe {
            asm!("ld.global.v4.u32 {{{}, {}, {}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) at, options(pure, readonly, nostack));
        }
        [a, b, c, d]
    }

    #[inline(always)]
    unsafe fn write(at: *mut Self, [a, b, c, d]: Self) {
        // SAFETY: `at` is valid, and aligned for a vector store, each of whose words is whole.
        unsafe {
            asm!("st.global.v4.u32 [{}], {{{}, {}, {}, {}}};",
                in(reg64) at, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
        }
    }

    #[inline(always)]
    unsafe fn read_local(base: Local, byte: u32) -> Self {
        let (a, b, c, d);
        // SAFETY: the address is inside the block's memory, and aligned for a vector load.
        unsafe {
            asm!("ld.shared.v4.u32 {{{}, {}, {}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) base.address() + byte,
                options(pure, readonly, nostack));
        }
        [a, b, c, d]
    }

    #[inline(always)]
    unsafe fn write_local(base: Local, byte: u32, [a, b, c, d]: Self) {
        // SAFETY: the address is inside the block's memory, and aligned for a vector store.
        unsafe {
            asm!("st.shared.v4.u32 [{}], {{{}, {}, {}, {}}};",
                in(reg32) base.address() + byte, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
        }
    }
}

pub mod approximate {
    use super::*;

    float!(sqrt(x): f32, reg32, "sqrt.approx.ftz.f32 {}, {};");
    float!(rsqrt(x): f32, reg32, "rsqrt.approx.ftz.f32 {}, {};");
    float!(recip(x): f32, reg32, "rcp.approx.ftz.f32 {}, {};");
    float!(exp2(x): f32, reg32, "ex2.approx.ftz.f32 {}, {};");
    float!(log2(x): f32, reg32, "lg2.approx.ftz.f32 {}, {};");
    float!(sin(x): f32, reg32, "sin.approx.ftz.f32 {}, {};");
    float!(cos(x): f32, reg32, "cos.approx.ftz.f32 {}, {};");
}

/// Starts bringing the memory at `address` into the L2 cache. Any address will do.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: a prefetch changes no value, and never faults.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address as u64, options(nomem, nostack)) }
}

/// The pointer through which task code may use a view's address.
#[inline(always)]
pub fn reach<T>(address: *mut T) -> *mut T {
    address
}
