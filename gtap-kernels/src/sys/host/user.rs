//! Operations on memory that task code shares, and maths.
//!
//! All are relaxed: task code orders its accesses by spawning and waiting, never through atomics.

use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

pub use libm::{ceil, ceilf, floor, floorf, fma, fmaf, sqrt, sqrtf};

use crate::abi::HOST_HANDLE;
use crate::sys::{Local, Operation, Piece};

/// Defines the atomics of one width.
macro_rules! atomics {
    ($module:ident, $type:ty, $atomic:ty, $signed:ty, $float:ty) => {
        pub mod $module {
            use super::*;

            /// # Safety
            /// `at` is aligned and valid, and all concurrent accesses to it are atomic.
            #[inline]
            pub unsafe fn load(at: *mut $type) -> $type {
                // SAFETY: `at` is valid and aligned, and other threads use it only through these atomics.
                unsafe { <$atomic>::from_ptr(at) }.load(Relaxed)
            }

            /// # Safety
            /// As for [`load`].
            #[inline]
            pub unsafe fn store(at: *mut $type, value: $type) {
                // SAFETY: `at` is valid and aligned, and other threads use it only through these atomics.
                unsafe { <$atomic>::from_ptr(at) }.store(value, Relaxed);
            }

            /// # Safety
            /// As for [`load`].
            #[inline]
            pub unsafe fn compare_swap(at: *mut $type, expected: $type, value: $type) -> $type {
                // SAFETY: `at` is valid and aligned, and other threads use it only through these atomics.
                let atomic = unsafe { <$atomic>::from_ptr(at) };
                let (Ok(old) | Err(old)) = atomic.compare_exchange(expected, value, Relaxed, Relaxed);
                old
            }

            /// # Safety
            /// As for [`load`].
            #[inline]
            pub unsafe fn update(at: *mut $type, operation: Operation, value: $type) -> $type {
                // SAFETY: `at` is valid and aligned, and other threads use it only through these atomics.
                let atomic = unsafe { <$atomic>::from_ptr(at) };
                let apply = |f: fn($type, $type) -> $type| atomic.update(Relaxed, Relaxed, |old| f(old, value));
                match operation {
                    Operation::Swap => atomic.swap(value, Relaxed),
                    Operation::Add => atomic.fetch_add(value, Relaxed),
                    Operation::And => atomic.fetch_and(value, Relaxed),
                    Operation::Or => atomic.fetch_or(value, Relaxed),
                    Operation::Xor => atomic.fetch_xor(value, Relaxed),
                    Operation::Min => atomic.fetch_min(value, Relaxed),
                    Operation::Max => atomic.fetch_max(value, Relaxed),
                    Operation::MinSigned => apply(|a, b| (a as $signed).min(b as $signed) as $type),
                    Operation::MaxSigned => apply(|a, b| (a as $signed).max(b as $signed) as $type),
                    Operation::AddFloat => apply(|a, b| (<$float>::from_bits(a) + <$float>::from_bits(b)).to_bits()),
                }
            }
        }
    };
}

atomics!(atomic32, u32, AtomicU32, i32, f32);
atomics!(atomic64, u64, AtomicU64, i64, f64);

/// Defines [`Piece`](crate::sys::Piece) for one width.
macro_rules! piece {
    ($type:ty, $atomic:ty) => {
        impl Piece for $type {
            #[inline]
            unsafe fn read(at: *mut Self) -> Self {
                // SAFETY: `at` is valid and aligned, and other threads use it only as an atomic of this width.
                unsafe { <$atomic>::from_ptr(at) }.load(Relaxed)
            }

            #[inline]
            unsafe fn write(at: *mut Self, value: Self) {
                // SAFETY: `at` is valid and aligned, and other threads use it only as an atomic of this width.
                unsafe { <$atomic>::from_ptr(at) }.store(value, Relaxed);
            }

            #[inline]
            unsafe fn read_local(base: Local, byte: u32) -> Self {
                // SAFETY: the address is aligned and in bounds, and a block's threads never run at once.
                unsafe { base.address().add(byte as usize).cast::<Self>().read() }
            }

            #[inline]
            unsafe fn write_local(base: Local, byte: u32, value: Self) {
                // SAFETY: the address is aligned and in bounds, and a block's threads never run at once.
                unsafe { base.address().add(byte as usize).cast::<Self>().write(value) }
            }
        }
    };
}

piece!(u8, AtomicU8);
piece!(u16, AtomicU16);
piece!(u32, AtomicU32);
piece!(u64, AtomicU64);

impl Piece for [u32; 4] {
    #[inline]
    unsafe fn read(at: *mut Self) -> Self {
        // SAFETY: each half of a valid, aligned piece is one too, and all threads use it by halves.
        bytemuck::cast([0, 1].map(|half| unsafe { u64::read(at.cast::<u64>().add(half)) }))
    }

    #[inline]
    unsafe fn write(at: *mut Self, value: Self) {
        let halves: [u64; 2] = bytemuck::cast(value);
        // SAFETY: each half of a valid, aligned piece is one too, and all threads use it by halves.
        (0..2).for_each(|half| unsafe { u64::write(at.cast::<u64>().add(half), halves[half]) });
    }

    #[inline]
    unsafe fn read_local(base: Local, byte: u32) -> Self {
        // SAFETY: the address is aligned and in bounds, and no other thread can reach it.
        unsafe { Self::read(base.address().add(byte as usize).cast()) }
    }

    #[inline]
    unsafe fn write_local(base: Local, byte: u32, value: Self) {
        // SAFETY: the address is aligned and in bounds, and no other thread can reach it.
        unsafe { Self::write(base.address().add(byte as usize).cast(), value) }
    }
}

/// What a GPU only approximates.
pub mod approximate {
    pub use libm::{cosf as cos, exp2f as exp2, log2f as log2, sinf as sin, sqrtf as sqrt};

    #[inline]
    pub fn rsqrt(x: f32) -> f32 {
        sqrt(x).recip()
    }

    #[inline]
    pub fn recip(x: f32) -> f32 {
        x.recip()
    }
}

/// The pointer through which task code may use a view's address.
#[inline]
#[track_caller]
pub fn reach<T>(address: *mut T) -> *mut T {
    assert!(
        address as u64 & HOST_HANDLE == 0,
        "host code cannot use the elements of a view: pass the view to a task, or download its buffer"
    );
    address
}

/// The CPU's own prefetcher follows a run of accesses.
#[inline(always)]
pub fn prefetch(_address: *const u8) {}
