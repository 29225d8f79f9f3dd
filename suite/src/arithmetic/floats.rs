//! The operations of each float type.

macro_rules! family {
    ($module:ident: $type:ident, $bits:ident, $domain:ident) => {
        // One list serves both types, so one of its conversions changes nothing.
        #[allow(clippy::unnecessary_cast)]
        pub mod $module {
            use core::time::Duration;

            use crate::arithmetic::Domain;

            type Libm = libm::Libm<$type>;

            pub const DOMAIN: Domain = Domain::$domain;

            fn truncated(value: $type) -> Option<i128> {
                // SAFETY: a value below 10³⁸ is finite, and its whole part fits.
                (value.abs() < 1e38).then(|| unsafe { value.to_int_unchecked() })
            }

            operations! {
                |operands| { let [a, b, c] = operands.map(|bits| $type::from_bits(bits as $bits)); }
                a + b, a - b, a * b, a / b, -a, a.abs(), a.recip(), a / 3.0, a / 4.0, a.midpoint(b),
                a.to_degrees(), a.to_radians(),
                // Each product is rounded before it is added.
                a * c + b, b * c - a, c - a * a, b * b + c * c, [a, b, c].iter().sum::<$type>(),

                // The compiler takes a shortcut of its own for each kind of constant, and for each sign.
                a % b, -a % c, b % -c, -(c % a), (b % a) % c, (a * b) % c + a, (c + b) % (a * c), 5.5 % a, -0.0 % b,
                a % 1.0, a % -1.0, a % 2.0, a % -2.0, a % 0.25, a % 360.0, a % 0.1, -b % 1.0, -b % -1.0, -b % 2.0,
                -b % 3.0, c - a % 8.0, a % $type::MIN_POSITIVE, a % $type::MAX, a % 0.0,
                // LLVM leaves nothing of this one to correct, so an infinite `a` would come out as it went in.
                a.is_finite().then(|| a % $type::INFINITY),

                // Of two zeros these may give either, so a zero is added.
                a.min(b) + 0.0, a.max(b) + 0.0, a.max(0.0).min(1.0) + 0.0,
                (b <= c).then(|| a.clamp(b, c)), a.clamp(0.0, 1.0), if a < b { a } else { b },
                a.copysign(b), a.signum(), a.next_up(), a.next_down(),
                a.total_cmp(&b), a.partial_cmp(&b), a < b, a <= b, a == b, a != b,
                a.classify(), a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(),
                a.is_sign_negative(), a.to_bits(),

                // On a GPU each of these is an instruction, in place of the routine.
                Libm::sqrt(a), Libm::fma(a, b, c), Libm::floor(a), Libm::ceil(a), Libm::trunc(a), Libm::rint(a),

                a as u8, a as u16, a as u32, a as u64, a as u128, a as usize, a as f32,
                a as i8, a as i16, a as i32, a as i64, a as i128, a as isize, a as f64,
                truncated(a), a as i32 as $type, a as u128 as $type,
                Duration::try_from_secs_f64(a.into()).ok().map(|time| time.as_nanos()),
            }
        }
    };
}

family!(of_f32: f32, u32, Single);
family!(of_f64: f64, u64, Double);
