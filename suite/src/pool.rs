//! Programs that need much task memory, or need it in one size after another.

use gtap_kernels::{Group, Scratch, program, reduce, task};

#[task]
pub async fn square(number: u32) -> u64 {
    u64::from(number) * u64::from(number)
}

/// The sum of the squares below `count`, modulo 2⁶⁴, from one group.
#[task]
pub async fn sum_squares(count: u32) -> u64 {
    let mut children = Group::new();
    (0..count).for_each(|number| children.spawn(square(number)));
    children.taskwait().await.fold(0, u64::wrapping_add)
}

/// Holds `count` blocks of `words` at once, and counts those that stay as they were left.
#[task]
pub async fn hold(count: u32, words: u32) -> u32 {
    let mut block = Scratch::with_capacity(words as usize);
    block.extend((0..words.min(16)).map(|word| count ^ word));
    let below = if count > 1 { hold(count - 1, words).await } else { 0 };
    below + u32::from(block.iter().zip(0..).all(|(&found, word)| found == count ^ word))
}

#[task(each, reduce = |a, b| a + b)]
pub async fn chain(_index: u32, count: u32, words: u32) -> u32 {
    hold(count, words).await
}

/// For each size in turn, holds `live` words in blocks of two to that power words, in up to `chains` chains.
#[task]
pub async fn phases(live: u32, chains: u32, sizes: [u8; 12]) -> u32 {
    let mut whole = 0;
    for size in sizes {
        let chains = chains.min(live >> size);
        whole += reduce(0..chains, chain((live >> size) / chains, 1 << size)).await.unwrap_or(0);
    }
    whole
}

/// Holds and frees `count` blocks of 4 KiB, and then asks for `wanted` words at once.
#[task]
pub async fn free_then_ask(count: u32, wanted: usize) -> usize {
    hold(count, 1 << 10).await;
    Scratch::<u32>::with_capacity(wanted).len() + wanted
}

program!(pub POOL: phases, chain, hold, free_then_ask, sum_squares, square);
