//! Loops as the roots of runs.

use gtap_kernels::{Parallel, View, Warp, for_each, program, reduce, stop, task};
use gtap_runtime::{Backend, Error, FaultKind, Result};
use gtap_suite::loops::*;
use gtap_suite::mix;
use gtap_suite::tree::concatenate;

use crate::loops::lengths;
use crate::memory::random_numbers;
use crate::support::*;

tests! {
    both: a_for_each_visits_each_element_once, a_reduce_keeps_the_order_of_a_range, a_sum_is_the_same_as_in_a_task,
        every_way_to_start_a_run_takes_one, a_fault_names_its_cause, blocks_run_the_items,
        a_program_that_cannot_run_one_says_what_to_do;
    cpu: a_body_can_wait_or_take_a_warp, a_body_can_stop_the_run;
}

fn a_for_each_visits_each_element_once(on: Backend) -> Result<()> {
    let mut runtime = runtime(ROOT_LOOPS, on)?;
    for len in lengths(on) {
        // The last element is outside the loop.
        let mut buffer = runtime.upload(&vec![1; len as usize + 1])?;
        runtime.run(for_each(buffer.view_mut().slice(..len as usize), add_index(3)).into_root())?;
        assert!(buffer.to_vec()?.into_iter().eq((0..len).map(|index| 1 + 3 * index).chain([1])), "{len} items");
    }
    runtime.run(for_each(runtime.zeroed(0)?.view_mut(), divide(1)).into_root())?;
    assert_eq!(stats(&runtime).tasks, 1);
    Ok(())
}

fn a_reduce_keeps_the_order_of_a_range(on: Backend) -> Result<()> {
    let mut runtime = runtime(ROOT_LOOPS, on)?;
    let ranges = lengths(on).into_iter().map(|len| -40..i64::from(len) - 40);
    for numbers in ranges.chain([i64::MAX - 50..i64::MAX, std::ops::Range { start: 5, end: 0 }]) {
        let hashes = numbers.clone().map(|number| (mix(number as u32, (number >> 32) as u32), 31));
        let found = runtime.run(reduce(numbers.clone(), hash_one()).into_root())?;
        assert_eq!(found, hashes.reduce(concatenate), "{numbers:?}");
    }
    Ok(())
}

fn a_sum_is_the_same_as_in_a_task(on: Backend) -> Result<()> {
    let values = Vec::from_iter(random_numbers(5_000).into_iter().map(|bits| bits as i32 as f32 / 7.0));
    let (mut as_root, mut in_task) = (runtime(ROOT_LOOPS, on)?, runtime(REDUCTIONS, on)?);
    for values in [&values[..], &values[..1], &[]] {
        let found = as_root.run(reduce(as_root.upload(values)?.view(), term()).into_root())?;
        assert_eq!(found, in_task.run(sum(in_task.upload(values)?.view()))?);
        assert_eq!(found.is_none(), values.is_empty());
    }
    Ok(())
}

fn every_way_to_start_a_run_takes_one(on: Backend) -> Result<()> {
    let mut runtime = runtime(ROOT_LOOPS, on)?;
    let (mut buffer, stream) = (runtime.zeroed(100)?, runtime.stream()?);
    runtime.launch(for_each(buffer.view_mut(), add_index(1)).into_root(), &stream)?.wait()?;
    let graph = runtime.capture(for_each(buffer.view_mut(), add_index(10)).into_root())?;
    (0..2).try_for_each(|_| graph.replay(&stream)?.wait())?;
    // SAFETY: nothing else uses the buffer until the stream has been waited for.
    unsafe { runtime.enqueue(for_each(buffer.view_mut(), add_index(100)).into_root(), &stream, None) }?;
    stream.synchronize()?;
    assert_eq!(runtime.check_enqueued()?, 0);
    assert!(buffer.to_vec()?.into_iter().eq((0..100).map(|index| 121 * index)));
    Ok(())
}

fn a_fault_names_its_cause(on: Backend) -> Result<()> {
    let mut runtime = runtime(ROOT_LOOPS, on)?;
    let mut divisors = runtime.upload(&Vec::from_iter((0..1000).map(|index| u32::from(index != 700))))?;
    let fault = fault_of(runtime.run(for_each(divisors.view_mut(), divide(6)).into_root()));
    assert!(matches!(fault.kind, FaultKind::Panic { .. }) && fault.task == "gtap_suite::loops::divide", "{fault}");

    let fault = fault_of(runtime.run(reduce(0..1_i64 << 40, hash_one()).into_root()));
    assert!(matches!(fault.kind, FaultKind::TooManyChildren { count, .. } if count == 1 << 40), "{fault}");
    assert_eq!(fault.task, "gtap_suite::loops::hash_one::loop");

    let mut divisors = runtime.upload(&[1, 2, 3])?;
    let fault = fault_of(runtime.run(for_each(divisors.view_mut(), divide(6).queue(1)).into_root()));
    assert!(matches!(fault.kind, FaultKind::QueueOutOfRange { index: 1, .. }), "{fault}");

    runtime.run(for_each(divisors.view_mut(), divide(6)).into_root())?;
    assert_eq!(divisors.to_vec()?, [6, 3, 2]);
    Ok(())
}

fn blocks_run_the_items(on: Backend) -> Result<()> {
    let (mut runtime, width) = (runtime(BLOCK_ROOT_LOOPS, on)?, 45);
    for rows in [0, 1, 70] {
        let mut matrix = runtime.zeroed(rows * width)?;
        runtime.run(for_each(0..rows, number_row(width, matrix.cells())).into_root())?;
        let expected = Vec::from_iter((0..rows * width).map(|index| (index / width) as u32));
        assert_eq!(matrix.to_vec()?, expected);
        let total = runtime.run(reduce(0..rows, sum_row(width, matrix.view())).into_root())?;
        assert_eq!(total, expected.into_iter().reduce(|a, b| a + b));
    }
    Ok(())
}

fn a_program_that_cannot_run_one_says_what_to_do(on: Backend) -> Result<()> {
    // The first lists the body among other tasks, and the second lists only other bodies.
    for program in [REDUCTIONS, BLOCK_ROOT_LOOPS] {
        let result = runtime(program, on)?.run(reduce(0..4_i64, hash_one()).into_root());
        assert!(matches!(&result, Err(Error::UnlistedLoop { body, .. }) if body == "gtap_suite::loops::hash_one"));
        assert_refused(result, &["only `#[task(each)]` functions", "await the loop in a listed task"]);
    }
    Ok(())
}

#[test]
fn a_program_with_any_other_task_gets_no_root_for_its_loops() {
    program!(TASK_FIRST: sum, term);
    program!(TASK_LAST: term, sum);
    program!(NO_TASK: term);
    assert_eq!([TASK_FIRST, TASK_LAST, NO_TASK].map(|program| program.parts.shape.tasks), [2; 3]);
    assert_eq!(format!("{NO_TASK:?}"), r#"["gtap_suite::loops::term::loop", "gtap_suite::loops::term"]"#);
}

/// Sums the first `len` values twice: by a step, and by a loop of warps.
#[task(each, reduce = |a, b| a + b)]
async fn sum_twice(len: usize, values: View<'_, u32>) -> u32 {
    let by_step = values.slice(..len).par_reduce(|value| *value, |a, b| a + b).await;
    by_step.unwrap_or(0) + reduce(0..len, by_warp(values)).await.unwrap_or(0)
}

#[task(warp, each, reduce = |a, b| a + b)]
async fn by_warp(warp: Warp, index: usize, values: View<'_, u32>) -> u32 {
    warp.reduce(values[index], |a, b| a + b) / warp.size() as u32
}

#[task(each, reduce = Option::or)]
async fn find(number: u32, wanted: u32) -> Option<u32> {
    if number == wanted {
        stop(Some(Some(number)));
    }
    None
}

program!(BODIES: sum_twice, by_warp, find);

fn a_body_can_wait_or_take_a_warp(on: Backend) -> Result<()> {
    let mut runtime = runtime(BODIES, on)?;
    let values = runtime.upload(&[3; 100])?;
    assert_eq!(
        runtime.run(reduce(98..101_usize, sum_twice(values.view())).into_root())?,
        Some(2 * 3 * (98 + 99 + 100))
    );
    assert_eq!(runtime.run(reduce(0..100_usize, by_warp(values.view())).into_root())?, Some(300));
    Ok(())
}

fn a_body_can_stop_the_run(on: Backend) -> Result<()> {
    assert_eq!(runtime(BODIES, on)?.run(reduce(0..1000_u32, find(617)).into_root())?, Some(Some(617)));
    Ok(())
}
