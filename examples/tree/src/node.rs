//! The work of one node.

use gtap_kernels::math;

/// Numbers in the input.
pub const INPUT_LEN: usize = 1 << 20;
/// The gathers that a node does, and the multiply-adds.
pub const STEPS: u32 = 256;

/// Marsaglia's xorshift32.
pub fn xorshift(mut x: u32) -> u32 {
    x ^= x << 13;
    x ^= x >> 17;
    x ^ x << 5
}

#[derive(Clone, Copy)]
pub struct Node {
    salt: u32,
}

impl Node {
    pub fn new(index: u32) -> Self {
        Self { salt: index ^ 0x9e37_79b9 }
    }

    fn random(self, step: u32) -> u32 {
        xorshift(xorshift(self.salt).wrapping_add(step.wrapping_mul(747_796_405)))
    }

    /// Sums the inputs of `N` steps, `stride` apart. All the loads are under way before the first is needed.
    #[inline(always)]
    pub fn gather<const N: usize>(self, input: &[f64], first: u32, stride: u32) -> f64 {
        let input = &input[..INPUT_LEN];
        let values: [f64; N] =
            core::array::from_fn(|turn| input[self.random(first + turn as u32 * stride) as usize % INPUT_LEN]);
        values.iter().sum()
    }

    /// The exclusive or of the low bits of each step's multiply-add.
    #[inline(always)]
    pub fn mix(self, steps: impl Iterator<Item = u32>) -> u32 {
        let product = |step| math::fma(self.random(step).into(), 1.000_000_119_209_289_6_f64, 0.999_999_940_395_355_2);
        steps.fold(0, |mix, step| mix ^ product(step).to_bits() as u32)
    }

    pub fn result(self, sum: f64, mix: u32) -> u32 {
        self.salt.wrapping_add(sum as u32) ^ mix
    }
}
