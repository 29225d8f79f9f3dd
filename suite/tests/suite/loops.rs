//! Parallel loops and reductions.

use gtap_runtime::{Backend, Result, Runtime};
use gtap_suite::loops::*;
use gtap_suite::mix;
use gtap_suite::tree::concatenate;

use crate::memory::random_numbers;
use crate::support::*;

tests! {
    both: a_loop_visits_each_element_once, a_loop_scatters, reduce_and_map_keep_the_order_of_the_items,
        a_sum_of_floats_does_not_depend_on_the_schedule;
}

/// Lengths around the edges of a batch, of a row of batches, and of a reduction's levels.
pub fn lengths(on: Backend) -> Vec<u32> {
    let long: &[u32] = size(on, [&[], &[32_769, 262_147], &[32_769, 262_147, 5_000_011]]);
    [&[0, 1, 2, 31, 32, 33, 96, 97, 1024, 1025, 1543], long].concat()
}

fn a_loop_visits_each_element_once(on: Backend) -> Result<()> {
    let mut runtime = runtime(LOOPS, on)?;
    for len in lengths(on) {
        // The last element is outside the loop.
        let mut buffer = runtime.upload(&vec![1; len as usize + 1])?;
        runtime.run(add_indices(buffer.view_mut().slice(..len as usize), 3))?;
        assert!(buffer.to_vec()?.into_iter().eq((0..len).map(|index| 1 + 3 * index).chain([1])), "{len} items");
    }
    assert!(stats(&runtime).steals > 0);
    Ok(())
}

fn a_loop_scatters(on: Backend) -> Result<()> {
    let mut runtime = runtime(LOOPS, on)?;
    let targets = Vec::from_iter((0..1009).map(|index| (index * 37 + 5) % 1009));
    let (mut permutation, mut inverse) = (runtime.upload(&targets)?, runtime.zeroed(targets.len())?);
    let mut expected = vec![[0; 3]; targets.len()];
    (0..).zip(targets).for_each(|(index, target)| expected[target as usize] = [index, target as u16, 9]);
    assert_eq!(runtime.run(invert(permutation.view_mut(), inverse.view_mut()))?, expected[0]);
    assert_eq!(inverse.to_vec()?, expected);
    Ok(())
}

fn reduce_and_map_keep_the_order_of_the_items(on: Backend) -> Result<()> {
    let mut runtime = runtime(REDUCTIONS, on)?;
    let ranges = lengths(on).into_iter().map(|len| -40..i64::from(len) - 40);
    for numbers in ranges.chain([i64::MAX - 50..i64::MAX, std::ops::Range { start: 5, end: 0 }]) {
        let hashes = numbers.clone().map(|number| (mix(number as u32, (number >> 32) as u32), 31));
        let (len, expected) = (numbers.clone().count(), hashes.reduce(concatenate));
        assert_eq!(runtime.run(hash_by_reduce(numbers.clone()))?, expected, "{numbers:?}");
        if len < 1 << 20 {
            assert_eq!(runtime.run(hash_by_map(numbers.clone()))?, (len, expected), "{numbers:?}");
        }
    }
    Ok(())
}

fn a_sum_of_floats_does_not_depend_on_the_schedule(on: Backend) -> Result<()> {
    let values = Vec::from_iter(random_numbers(5_000).into_iter().map(|bits| bits as i32 as f32 / 7.0));
    let add = |values: &[f32]| values.iter().sum::<f32>();
    let mut level = values.clone();
    while level.len() > 1 {
        level = level.chunks(32).map(add).collect();
    }
    assert_ne!(level[0], add(&values), "these values do not show the order");
    for config in [config(on), config(on).workers(1), config(on).workers(5).tier(0, 0, 0)] {
        let mut runtime = Runtime::new(REDUCTIONS, config)?;
        let buffer = runtime.upload(&values)?;
        assert_eq!(runtime.run(sum(buffer.view()))?, Some(level[0]));
    }
    Ok(())
}
