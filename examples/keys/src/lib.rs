//! The sorting examples' input, and the answer to check them against.

#![forbid(unsafe_code)]

/// The most keys that the examples accept: 8 GiB of them.
pub const MOST_KEYS: u64 = 1 << 31;

/// `count` keys from a linear congruential generator.
pub fn generate(count: usize) -> Vec<i32> {
    let mut state = 123_456_789_u32;
    let next = |_| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state ^ 0x8000_0000) as i32
    };
    (0..count).map(next).collect()
}

/// The keys in the order that the standard library's sort gives.
pub fn reference(mut keys: Vec<i32>) -> Vec<i32> {
    keys.sort_unstable();
    keys
}

/// Inputs of `count` keys that sorts tend to get wrong: random, in order, reversed, and with many ties.
pub fn awkward(count: usize) -> [Vec<i32>; 5] {
    let pattern = |key: fn(i32) -> i32| (0..count as i32).map(key).collect();
    [
        generate(count),
        pattern(|index| index),
        pattern(|index| -index),
        pattern(|index| index.wrapping_mul(index) % 37),
        pattern(|index| if index % 3 == 0 { i32::MAX } else { i32::MIN }),
    ]
}
