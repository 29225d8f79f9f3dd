//! Buffers, views, scratch, atomics and detached children.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gtap_kernels::{Lasting, Pod, Scratch};
use gtap_runtime::{Backend, Buffer, Result, Runtime};
use gtap_suite::Random;
use gtap_suite::memory::*;

use crate::support::*;

tests! {
    both: buffers_copy_both_ways, scratch_survives_waits_and_is_freed, a_view_is_lent_and_returned,
        abandoned_groups_never_run, detached_children_finish_before_the_run, atomics_lose_no_update,
        a_task_appends_to_a_list_of_its_own, reserved_places_are_neighbours_and_read_back,
        the_host_cannot_use_what_belongs_to_tasks;
}

pub fn random_numbers(len: usize) -> Vec<u32> {
    let mut random = Random(len as u32);
    Vec::from_iter((0..len).map(|_| random.below(u32::MAX)))
}

pub fn sorted(mut values: Vec<u32>) -> Vec<u32> {
    values.sort_unstable();
    values
}

fn buffers_copy_both_ways(on: Backend) -> Result<()> {
    let runtime = runtime(VIEWS, on)?;
    let (mut buffer, empty) = (runtime.zeroed::<u16>(3)?, runtime.upload::<u64>(&[])?);
    assert_refused(runtime.zeroed::<u64>(usize::MAX / 4), &["not enough memory", "buffer"]);
    assert_refused(runtime.zeroed::<u8>(1 << 50), &["not enough memory", "buffer"]);
    drop(runtime);
    assert_eq!((buffer.to_vec()?, buffer.len(), buffer.is_empty()), (vec![0; 3], 3, false));
    assert_eq!((empty.to_vec()?, empty.is_empty(), empty.view().is_empty()), (vec![], true, true));
    buffer.copy_from(&[1, 2, 3])?;
    assert_refused(buffer.copy_from(&[0; 2]), &["2 elements into 3"]);
    assert_refused(buffer.copy_to(&mut [0; 4]), &["3 elements into 4"]);
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn scratch_survives_waits_and_is_freed(on: Backend) -> Result<()> {
    let values = random_numbers(size(on, [200, 20_000, 20_000]));
    let mut runtime = runtime(VIEWS, on)?;
    let mut buffer = runtime.upload(&values)?;
    runtime.run(sort(buffer.view_mut()))?;
    assert_eq!(buffer.to_vec()?, sorted(values.clone()));
    assert!(stats(&runtime).steals > 0);

    // Every inner task takes a block of 64 bytes or more, so a run that freed none would need more.
    let mut alone = Runtime::new(VIEWS, config(on).workers(1))?;
    alone.run(sort(buffer.view_mut()))?;
    assert!(is_small() || stats(&alone).used_bytes < 64 * values.len() as u64, "{:?}", stats(&alone));
    Ok(())
}

fn a_view_is_lent_and_returned(on: Backend) -> Result<()> {
    let mut runtime = runtime(VIEWS, on)?;
    let mut buffer = runtime.upload(&[9, 8, 7, 6, 5, 4, 3, 2, 1, 0])?;
    let middle = runtime.run(sort_halves(buffer.view_mut()))?;
    assert_eq!(middle.len(), 4);
    runtime.run(sort(middle.slice(2..)))?;
    assert_eq!(buffer.to_vec()?, [5, 6, 7, 1, 0, 8, 9, 2, 3, 4]);
    Ok(())
}

fn abandoned_groups_never_run(on: Backend) -> Result<()> {
    let mut runtime = runtime(VIEWS, on)?;
    let mut buffer = runtime.upload(&[3, 2, 1])?;
    runtime.run(abandon_groups(buffer.view_mut()))?;
    assert_eq!((buffer.to_vec()?, stats(&runtime).tasks), (vec![3, 2, 1], 2));
    Ok(())
}

fn detached_children_finish_before_the_run(on: Backend) -> Result<()> {
    let (mut runtime, len) = (runtime(VIEWS, on)?, size(on, [500, 10_000, 1_000_000]));
    let mut buffer = runtime.zeroed(len as usize)?;
    runtime.run(number(Lasting::new(buffer.view_mut()), 1))?;
    assert!(buffer.to_vec()?.into_iter().eq(1..=len));
    let stats = stats(&runtime);
    assert!(stats.tasks == 2 * u64::from(len) - 1 && stats.segments == stats.tasks && stats.steals > 0, "{stats:?}");
    Ok(())
}

/// Checks an integer's eleven tallies, which started as `start` gives them.
macro_rules! assert_tallies {
    ($buffer:ident: $type:ty, $values:expr) => {
        let (found, values) = ($buffer.to_vec()?, Vec::<$type>::from_iter($values));
        let fold = |first: $type, f: fn($type, $type) -> $type| values.iter().copied().fold(first, f);
        let (sum, xor) = (fold(0, <$type>::wrapping_add), fold(0, |a, b| a ^ b));
        let (least, greatest) = (fold(!0, Ord::min), fold(0, Ord::max));
        assert_eq!(found[..6], [sum, least, greatest, sum, 0, sum.wrapping_neg()]);
        assert_eq!(found[6..9], [fold(!0, |a, b| a & b), fold(0, |a, b| a | b), xor]);
        assert!(values.contains(&found[9]) && found[9] ^ found[10] == xor);
    };
}

/// Zeros, but for the tallies that could not change from zero.
fn start<T: Pod>(runtime: &Runtime, ones: T) -> Result<Buffer<T>> {
    runtime.upload(&[0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 0].map(|one| if one == 1 { ones } else { T::zeroed() }))
}

fn atomics_lose_no_update(on: Backend) -> Result<()> {
    // The values are small and few enough that every sum of floats is exact.
    let values = random_numbers(size(on, [300, 300, 2_000])).into_iter().map(|bits| (bits as i32 >> 19 | 4) & !2);
    let values = Vec::from_iter(values);
    let mut runtime = runtime(ATOMICS, on)?;
    let (input, mut negatives) = (runtime.upload(&values)?, runtime.append_buffer(values.len())?);
    let (mut u32s, mut i32s, mut f32s) = (start(&runtime, !0)?, start(&runtime, !0)?, start(&runtime, 1.0)?);
    let (mut u64s, mut i64s, mut f64s) = (start(&runtime, !0)?, start(&runtime, !0)?, start(&runtime, 1.0)?);
    let tallies = runtime.share(Tallies {
        values: input.view(),
        u32s: u32s.atomics(),
        i32s: i32s.atomics(),
        u64s: u64s.atomics(),
        i64s: i64s.atomics(),
        f32s: f32s.atomics(),
        f64s: f64s.atomics(),
        negatives: negatives.append(),
    })?;
    runtime.run(tally_all(tallies.shared()))?;
    assert!(stats(&runtime).steals > 0);

    let all = || values.iter().copied();
    assert_tallies!(u32s: u32, all().map(|value| value as u32));
    assert_tallies!(i32s: i32, all());
    assert_tallies!(u64s: u64, all().map(|value| (i64::from(value) << 24) as u64));
    assert_tallies!(i64s: i64, all().map(|value| i64::from(value) << 24));
    let exact = [all().sum(), all().fold(1, Ord::min), all().fold(0, Ord::max), all().sum(), 0];
    assert_eq!(f32s.to_vec()?[..5], exact.map(|value| value as f32));
    assert_eq!(f64s.to_vec()?[..5], exact.map(|value| f64::from(value) / 4.0));
    let bits = |values: Vec<i32>| sorted(bytemuck::cast_vec(values));
    assert_eq!(bits(negatives.to_vec()?), bits(all().filter(|&value| value < 0).collect()));
    negatives.clear()?;
    assert!(negatives.to_vec()?.is_empty());
    Ok(())
}

fn a_task_appends_to_a_list_of_its_own(on: Backend) -> Result<()> {
    let mut runtime = runtime(ATOMICS, on)?;
    assert_eq!([runtime.run(sum_primes(1000, 168))?, runtime.run(sum_primes(1000, 200))?], [(168, 76_127); 2]);
    Ok(())
}

fn reserved_places_are_neighbours_and_read_back(on: Backend) -> Result<()> {
    let mut runtime = runtime(ATOMICS, on)?;
    let mut list = runtime.append_buffer((0..100).sum())?;
    for limit in [100, 40] {
        assert_eq!(
            runtime.run(sum_repeats(limit, list.append()))?,
            (0..limit).map(|number| number * number).sum::<u32>()
        );
        let rows = Vec::from_iter(list.to_vec()?.chunk_by(u32::eq).map(|row| row.len() as u32));
        assert_eq!(sorted(rows), Vec::from_iter(1..limit));
    }
    assert!(fault_of(runtime.run(sum_repeats(101, list.append()))).task.ends_with("::repeat"));
    Ok(())
}

fn the_host_cannot_use_what_belongs_to_tasks(on: Backend) -> Result<()> {
    let mut runtime = runtime(VIEWS, on)?;
    let mut buffer = runtime.upload(&[1, 2, 3, 4])?;
    let message = |misuse: &mut dyn FnMut()| {
        let payload = catch_unwind(AssertUnwindSafe(misuse)).unwrap_err();
        payload.downcast_ref::<String>().cloned().unwrap_or_else(|| payload.downcast_ref::<&str>().unwrap().to_string())
    };
    let refusal = "host code cannot use the elements of a view";
    assert!(message(&mut || _ = buffer.view()[0]).contains(refusal));
    assert!(message(&mut || buffer.view_mut().fill(0)).contains(refusal));
    assert!(message(&mut || buffer.cells().set(0, 0)).contains(refusal));
    assert!(message(&mut || buffer.atomics().at(0).store(0)).contains(refusal));
    assert!(message(&mut || _ = runtime.share(1).unwrap().shared().get()).contains(refusal));
    assert!(message(&mut || _ = runtime.run(sort_halves(buffer.view_mut())).unwrap()[0]).contains(refusal));
    assert!(message(&mut || _ = Scratch::filled(1, 0)).contains("only inside a task"));
    Ok(())
}
