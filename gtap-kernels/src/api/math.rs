//! Float functions, which `core` lacks. Each takes `f32` or `f64`.
//!
//! `sqrt`, `fma`, `floor` and `ceil` are single GPU instructions, and exact. The rest come from
//! `libm` on both back ends, but for `rsqrt`, which divides by `sqrt`. [`fast`] has quicker approximations.
//!
//! A call of `libm`'s own `sqrt`, `fma`, `floor`, `ceil`, `trunc` or `rint`, or of its `f32` form, is one instruction
//! too, also from a dependency such as glam or num-traits.
//!
//! ```
//! use gtap_kernels::math;
//!
//! assert_eq!(math::sqrt(2.25_f64), 1.5);
//! ```

use crate::sys::user;

macro_rules! functions {
    ($($doc:literal $name:ident($($argument:ident),*) = $double:path, $single:path;)*) => {
        mod sealed {
            pub trait Sealed: Sized {
                $(fn $name($($argument: Self),*) -> Self;)*
            }
        }

        impl sealed::Sealed for f64 {
            $(#[inline(always)] fn $name($($argument: f64),*) -> f64 { $double($($argument),*) })*
        }

        impl sealed::Sealed for f32 {
            $(#[inline(always)] fn $name($($argument: f32),*) -> f32 { $single($($argument),*) })*
        }

        $(
            #[doc = $doc]
            #[inline(always)]
            pub fn $name<T: Float>($($argument: T),*) -> T {
                T::$name($($argument),*)
            }
        )*
    };
}

/// `f32` or `f64`.
pub trait Float: sealed::Sealed + Copy {}
impl Float for f32 {}
impl Float for f64 {}

functions! {
    "The square root." sqrt(x) = user::sqrt, user::sqrtf;
    "One over the square root." rsqrt(x) = rsqrt_of_f64, rsqrt_of_f32;
    "`x * y + z`, rounded once." fma(x, y, z) = user::fma, user::fmaf;
    "The nearest integer that is not greater." floor(x) = user::floor, user::floorf;
    "The nearest integer that is not less." ceil(x) = user::ceil, user::ceilf;
    "The nearest integer; halves go away from zero." round(x) = libm::round, libm::roundf;
    "The cube root." cbrt(x) = libm::cbrt, libm::cbrtf;
    "The length of the vector `(x, y)`." hypot(x, y) = libm::hypot, libm::hypotf;
    "`e` to the power `x`." exp(x) = libm::exp, libm::expf;
    "`x` to the power `y`." pow(x, y) = libm::pow, libm::powf;
    "The natural logarithm." ln(x) = libm::log, libm::logf;
    "The logarithm to base 2." log2(x) = libm::log2, libm::log2f;
    "The logarithm to base 10." log10(x) = libm::log10, libm::log10f;
    "The sine of `x` radians." sin(x) = libm::sin, libm::sinf;
    "The cosine of `x` radians." cos(x) = libm::cos, libm::cosf;
    "The tangent of `x` radians." tan(x) = libm::tan, libm::tanf;
    "The arcsine, in radians." asin(x) = libm::asin, libm::asinf;
    "The arccosine, in radians." acos(x) = libm::acos, libm::acosf;
    "The arctangent, in radians." atan(x) = libm::atan, libm::atanf;
    "The angle of the point `(x, y)`, in radians." atan2(y, x) = libm::atan2, libm::atan2f;
    "The hyperbolic tangent." tanh(x) = libm::tanh, libm::tanhf;
}

#[inline(always)]
fn rsqrt_of_f64(x: f64) -> f64 {
    user::sqrt(x).recip()
}

#[inline(always)]
fn rsqrt_of_f32(x: f32) -> f32 {
    user::sqrtf(x).recip()
}

/// Approximations for `f32`, each of which is one or two GPU instructions.
///
/// On a GPU they lose the last few bits, and take subnormal numbers to be zero. `sin` and `cos` are good to about 10⁻⁶
/// from −π to π, and worse beyond. The CPU back end uses the full functions.
pub mod fast {
    use core::f32::consts::{LN_2, LOG2_E};

    use crate::sys::user::approximate;

    macro_rules! functions {
        ($($doc:literal $name:ident($x:ident) = $value:expr;)*) => {$(
            #[doc = $doc]
            #[inline(always)]
            pub fn $name($x: f32) -> f32 {
                $value
            }
        )*};
    }

    functions! {
        "The square root." sqrt(x) = approximate::sqrt(x);
        "One over the square root." rsqrt(x) = approximate::rsqrt(x);
        "One over `x`." recip(x) = approximate::recip(x);
        "`e` to the power `x`." exp(x) = approximate::exp2(x * LOG2_E);
        "The natural logarithm." ln(x) = approximate::log2(x) * LN_2;
        "The sine of `x` radians." sin(x) = approximate::sin(x);
        "The cosine of `x` radians." cos(x) = approximate::cos(x);
    }
}
