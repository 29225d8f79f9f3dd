//! The sorts' input, and the answer to check them against.

extern crate alloc;

use alloc::vec::Vec;

use crate::Chunk;

/// The most keys that the examples accept: 8 GiB of them.
pub const MOST_KEYS: u64 = 1 << 31;

/// `count` keys from a linear congruential generator, in [`chunks`].
pub fn generate(count: usize) -> Vec<Chunk> {
    let mut state = 123_456_789_u32;
    chunks((0..count).map(|_| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state ^ 0x8000_0000) as i32
    }))
}

/// Packs keys into chunks. The last is filled up with the greatest key, which sorting leaves at the end.
pub fn chunks(keys: impl ExactSizeIterator<Item = i32>) -> Vec<Chunk> {
    let mut chunks = alloc::vec![Chunk::GREATEST; keys.len().div_ceil(Chunk::KEYS)];
    bytemuck::cast_slice_mut(&mut chunks).iter_mut().zip(keys).for_each(|(place, key)| *place = key);
    chunks
}

/// The keys in the order that the standard library's sort gives.
pub fn reference(mut keys: Vec<Chunk>) -> Vec<Chunk> {
    bytemuck::cast_slice_mut::<_, i32>(&mut keys).sort_unstable();
    keys
}

/// Inputs of `count` keys that sorts tend to get wrong: random, in order, reversed, and with many ties.
pub fn awkward(count: usize) -> [Vec<Chunk>; 5] {
    let pattern = |key: fn(i32) -> i32| chunks((0..count).map(|index| key(index as i32)));
    [
        generate(count),
        pattern(|index| index),
        pattern(|index| -index),
        pattern(|index| index.wrapping_mul(index) % 37),
        pattern(|index| if index % 3 == 0 { i32::MAX } else { i32::MIN }),
    ]
}
