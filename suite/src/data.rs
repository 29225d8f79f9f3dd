//! Arguments and results of every kind, generic tasks, tasks of another crate, maths and printing.

use core::marker::PhantomData;
use core::num::Wrapping;
use core::ops::Range;

use gtap_kernels::{Data, Group, Plain, View, ViewMut, join, math, program, task};
pub use gtap_suite_library::greatest;

#[derive(Clone, Copy, Debug, PartialEq, Data)]
pub enum Shape {
    Point,
    Circle(f32),
    Box { width: u8, height: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
pub struct Pair<T>(pub T, pub T);

#[derive(Clone, Debug, PartialEq, Data)]
pub struct Record {
    pub small: (u8, i8, i16, bool),
    pub packed: ([i8; 5], [i16; 3], [bool; 6]),
    pub letter: char,
    pub wide: i128,
    pub shapes: [Shape; 2],
    pub maybe: Option<f64>,
    pub outcome: Result<u16, Pair<i8>>,
    pub plain: (Plain<Wrapping<u16>>, Plain<[Wrapping<u8>; 7]>),
    pub range: Range<usize>,
    pub nothing: ((), PhantomData<str>),
}

/// Passes `value` down `depth` tasks and back, by a call and by a group in turn.
#[task]
pub async fn echo<T: Data>(value: T, depth: u8) -> T {
    if depth == 0 {
        return value;
    }
    if depth.is_multiple_of(2) {
        return echo(value, depth - 1).await;
    }
    let mut group = Group::new();
    group.spawn(echo(value, depth - 1));
    group.taskwait().await.next().expect("the group has one child")
}

program!(pub ECHOES: echo<Record>, echo<u8>);

pub mod even {
    #[gtap_kernels::task]
    pub async fn is_even(n: u32) -> bool {
        n == 0 || super::odd::parity(u64::from(n) - 1).await == Some('o')
    }
}

pub mod odd {
    #[gtap_kernels::task]
    pub async fn parity(n: u64) -> Option<char> {
        let below = n.checked_sub(1)?;
        Some(if super::even::is_even(below as u32).await { 'o' } else { 'e' })
    }
}

/// Joins two instances of a generic task of another crate.
#[task]
pub async fn both_greatest(bytes: View<'_, u8>, floats: View<'_, f64>) -> (u8, f64) {
    join(greatest(bytes), greatest(floats)).await
}

/// Every function of `math`, in the order of its documentation.
pub fn all_maths<T: math::Float>(x: T, y: T) -> [T; 21] {
    use math::*;
    [
        sqrt(x),
        rsqrt(x),
        fma(x, y, x),
        floor(y),
        ceil(y),
        round(y),
        cbrt(y),
        hypot(x, y),
        exp(y),
        pow(x, y),
        ln(x),
        log2(x),
        log10(x),
        sin(y),
        cos(y),
        tan(y),
        asin(x),
        acos(x),
        atan(y),
        atan2(y, x),
        tanh(y),
    ]
}

/// Writes [`all_maths`] in double precision, then in single.
#[task]
pub async fn maths(x: f64, y: f64, mut out: ViewMut<'_, f64>) {
    out[..21].copy_from_slice(&all_maths(x, y));
    out[21..].copy_from_slice(&all_maths(x as f32, y as f32).map(f64::from));
}

/// Every function of `math::fast`, in the order of its documentation.
#[task]
pub async fn fast_maths(x: f32) -> [f32; 7] {
    use math::fast::*;
    [sqrt(x), rsqrt(x), recip(x), exp(x), ln(x), sin(x), cos(x)]
}

#[task]
pub async fn greet(number: i32) {
    gtap_kernels::task_println!("task says {number:+} and 100%s");
}

program!(pub MIXED: even::is_even, odd::parity, both_greatest, greatest<u8>, greatest<f64>, maths, fast_maths, greet);
