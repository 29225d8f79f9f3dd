//! Fibonacci spread evenly over 32 task functions: function `i` spawns `2i + 1` and `2i + 2`, modulo 32.

#![allow(missing_docs)]

use gtap_kernels::{join, program, task};

macro_rules! spread {
    ($($low:ident $high:ident: $first:ident $second:ident,)*) => {
        $(spread!($low: $first $second); spread!($high: $first $second);)*
        program!(pub BENCH_SPREAD: $($low,)* $($high,)*);
    };
    ($name:ident: $first:ident $second:ident) => {
        #[task]
        pub async fn $name(n: u32) -> u32 {
            if n < 2 {
                return n;
            }
            let (a, b) = join($first(n - 1), $second(n - 2)).await;
            a + b
        }
    };
}

spread! {
    f0 f16: f1 f2, f1 f17: f3 f4, f2 f18: f5 f6, f3 f19: f7 f8,
    f4 f20: f9 f10, f5 f21: f11 f12, f6 f22: f13 f14, f7 f23: f15 f16,
    f8 f24: f17 f18, f9 f25: f19 f20, f10 f26: f21 f22, f11 f27: f23 f24,
    f12 f28: f25 f26, f13 f29: f27 f28, f14 f30: f29 f30, f15 f31: f31 f0,
}
