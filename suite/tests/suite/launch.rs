//! Launches that do not block, streams, pinned copies and graphs.

use std::{mem, thread};

use gtap_kernels::Lasting;
use gtap_runtime::{Backend, Error, Result};
use gtap_suite::memory::{VIEWS, number, sort, sort_halves};
use gtap_suite::trouble::thread::{PROGRAM as TROUBLE, patient};

use crate::memory::{random_numbers, sorted};
use crate::support::*;

tests! {
    both: a_launch_can_be_polled, a_leaked_or_dropped_handle_is_safe, a_run_outlives_its_runtime_and_buffers,
        work_on_one_buffer_is_ordered_across_streams, a_graph_sees_new_data_at_each_replay,
        a_replay_cannot_hand_out_a_view, waiting_for_one_run_holds_up_no_other;
}

fn a_launch_can_be_polled(on: Backend) -> Result<()> {
    use gtap_suite::fib::thread::{PROGRAM, fib};

    let mut runtime = runtime(PROGRAM, on)?;
    let stream = runtime.stream()?;
    let runs = Result::<Vec<_>>::from_iter((0..40).map(|n| runtime.launch(fib(n / 2), &stream)))?;
    while !runs[39].is_finished() {
        thread::yield_now();
    }
    for (n, running) in (0..).zip(runs) {
        let stats = running.stats()?;
        assert_eq!((stats.id, stats.tasks, running.wait()?), (u64::from(n) + 1, fib_tasks(n / 2), fibonacci(n / 2)));
    }
    Ok(())
}

fn a_leaked_or_dropped_handle_is_safe(on: Backend) -> Result<()> {
    let (mut runtime, values) = (runtime(VIEWS, on)?, random_numbers(2_000));
    let (mut buffer, stream) = (runtime.upload(&values)?, runtime.stream()?);
    mem::forget(runtime.launch(sort(buffer.view_mut()), &stream)?);
    assert_eq!(buffer.to_vec()?, sorted(values.clone()));
    mem::forget(runtime.launch(number(Lasting::new(buffer.view_mut().slice(..1)), 1), &stream)?);
    buffer.copy_from(&values)?;
    drop(runtime.launch(sort(buffer.view_mut()), &stream)?);
    assert_eq!(buffer.to_vec()?, sorted(values));
    Ok(())
}

fn a_run_outlives_its_runtime_and_buffers(on: Backend) -> Result<()> {
    let mut runtime = runtime(VIEWS, on)?;
    let (mut buffer, stream) = (runtime.upload(&random_numbers(2_000))?, runtime.stream()?);
    let running = runtime.launch(sort(buffer.view_mut()), &stream)?;
    drop((runtime, buffer, stream));
    assert_eq!(running.stats()?.tasks, 3_999);
    running.wait()
}

fn work_on_one_buffer_is_ordered_across_streams(on: Backend) -> Result<()> {
    let (mut runtime, values) = (runtime(VIEWS, on)?, random_numbers(2_000));
    let [up, compute, down] = [runtime.stream()?, runtime.stream()?, runtime.stream()?];
    let (mut from, mut to) = (runtime.pinned(values.len())?, runtime.pinned(values.len())?);
    let mut buffer = runtime.zeroed(values.len())?;
    from.as_mut_slice()?.copy_from_slice(&values);
    buffer.copy_from_async(&from, &up)?;
    let running = runtime.launch(sort(buffer.view_mut()), &compute)?;
    buffer.copy_to_async(&mut to, &down)?;
    assert_eq!(to.as_slice()?, sorted(values));
    down.synchronize()?;
    assert!(running.is_finished());
    assert_refused(buffer.copy_from_async(&runtime.pinned(1)?, &up), &["1 elements into 2000"]);
    running.wait()
}

fn a_graph_sees_new_data_at_each_replay(on: Backend) -> Result<()> {
    let mut runtime = runtime(VIEWS, on)?;
    let (mut buffer, stream) = (runtime.zeroed(100)?, runtime.stream()?);
    let graph = runtime.capture(number(Lasting::new(buffer.view_mut()), 0))?;
    assert_eq!((buffer.to_vec()?, runtime.stats()), (vec![0; 100], None));
    drop(runtime);
    for base in [7, 1_000] {
        buffer.copy_from(&[base; 100])?;
        let (first, second) = (graph.replay(&stream)?, graph.replay(&stream)?);
        assert!(buffer.to_vec()?.into_iter().eq((0..100).map(|index| base + 2 * index)));
        first.wait().and(second.wait())?;
    }
    Ok(())
}

/// Two replays would give two exclusive views of the same elements.
fn a_replay_cannot_hand_out_a_view(on: Backend) -> Result<()> {
    let mut runtime = runtime(VIEWS, on)?;
    let (mut buffer, stream) = (runtime.zeroed(4)?, runtime.stream()?);
    let graph = runtime.capture(sort_halves(buffer.view_mut()))?;
    assert_refused(graph.replay(&stream)?.wait(), &["a view", "return indices"]);
    Ok(())
}

fn waiting_for_one_run_holds_up_no_other(on: Backend) -> Result<()> {
    use gtap_suite::trouble::Misstep;
    use gtap_suite::trouble::thread::leaves;

    let new = || gtap_runtime::Runtime::new(TROUBLE, config(on).workers(1));
    let (mut busy, mut other) = (new()?, new()?);
    let (mut held, mut free, stream) = (busy.zeroed(1)?, other.zeroed(1)?, busy.stream()?);
    other.run(leaves(0, Misstep::None, free.cells()))?;
    let endless = busy.launch(patient(), &stream)?;
    let queued = busy.launch(leaves(0, Misstep::Stop(1), held.cells()), &stream)?;
    thread::scope(|scope| {
        let download = scope.spawn(|| held.to_vec());
        thread::sleep(std::time::Duration::from_millis(20));
        let result = other.run(leaves(3, Misstep::None, free.cells()));
        let overtook = !endless.is_finished();
        endless.cancel();
        assert_eq!((result?, overtook, download.join().unwrap()?), (8, true, vec![77]));
        assert!(matches!(endless.wait(), Err(Error::Cancelled)));
        queued.wait().map(drop)
    })
}
