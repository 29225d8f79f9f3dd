//! The functions of the `libm` crate that are one instruction, with the same result. `gtap-build` turns each call from
//! another crate into a call of the function here, by its symbol.

use core::arch::asm;

/// Defines a float instruction.
macro_rules! float {
    ($name:ident($($operand:ident),*): $type:ty, $class:ident, $text:literal) => {
        #[inline(always)]
        pub fn $name($($operand: $type),*) -> $type {
            let result;
            // SAFETY: arithmetic has no effect.
            unsafe { asm!($text, out($class) result, $(in($class) $operand,)* options(pure, nomem, nostack)) };
            result
        }
    };
}
pub(super) use float;

/// Defines each as a [`float!`], and again under the symbol that `gtap-build` calls.
macro_rules! instructions {
    ($($name:ident($($operand:ident),*): $type:ty, $class:ident, $text:literal;)*) => {$(
        float!($name($($operand),*): $type, $class, $text);

        const _: () = {
            #[unsafe(export_name = concat!("__gtap_libm_", stringify!($name)))]
            extern "C" fn exported($($operand: $type),*) -> $type {
                $name($($operand),*)
            }
        };
    )*};
}

instructions! {
    sqrt(x): f64, reg64, "sqrt.rn.f64 {}, {};";
    sqrtf(x): f32, reg32, "sqrt.rn.f32 {}, {};";
    fma(x, y, z): f64, reg64, "fma.rn.f64 {}, {}, {}, {};";
    fmaf(x, y, z): f32, reg32, "fma.rn.f32 {}, {}, {}, {};";
    floor(x): f64, reg64, "cvt.rmi.f64.f64 {}, {};";
    floorf(x): f32, reg32, "cvt.rmi.f32.f32 {}, {};";
    ceil(x): f64, reg64, "cvt.rpi.f64.f64 {}, {};";
    ceilf(x): f32, reg32, "cvt.rpi.f32.f32 {}, {};";
    trunc(x): f64, reg64, "cvt.rzi.f64.f64 {}, {};";
    truncf(x): f32, reg32, "cvt.rzi.f32.f32 {}, {};";
    rint(x): f64, reg64, "cvt.rni.f64.f64 {}, {};";
    rintf(x): f32, reg32, "cvt.rni.f32.f32 {}, {};";
}
