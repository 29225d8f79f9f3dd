//! Long runs, many runs, and many runtimes.

use std::sync::Barrier;
use std::thread;

use gtap_runtime::{Backend, Result};

use crate::support::*;

tests! {
    both: parents_see_the_plain_writes_of_children_elsewhere, two_runtimes_run_on_two_threads;
    gpu: more_than_four_billion_tasks_run;
}

fn parents_see_the_plain_writes_of_children_elsewhere(on: Backend) -> Result<()> {
    in_each_mode!(waits, {
        let (mut runtime, runs) = (runtime(PROGRAM, on)?, size(on, [2, 20, 10_000]));
        let (mut cells, mut steals) = (runtime.zeroed(if IS_BLOCK_MODE { 100 } else { 3_000 })?, 0);
        for stamp in 1..=runs {
            assert_eq!(runtime.run(stamp_all(cells.cells(), stamp))?, 0, "stale values in run {stamp}");
            assert!(stats(&runtime).steals > 0, "run {stamp} stayed on one worker");
            steals += stats(&runtime).steals;
        }
        println!("{runs} runs stole {steals} times");
        assert!(cells.to_vec()?.iter().all(|&value| value == runs));
    });
    Ok(())
}

/// One runtime is dropped while the other goes on running: each in turn.
fn two_runtimes_run_on_two_threads(on: Backend) -> Result<()> {
    use gtap_suite::fib::{block, thread as lanes};

    for [first_runs, second_runs] in [[5, 20], [20, 5]] {
        let start = Barrier::new(2);
        let work = |program, runs, run: fn(&mut gtap_runtime::Runtime) -> Result<u64>| {
            let runtime = runtime(program, on);
            start.wait();
            let mut runtime = runtime?;
            Result::<Vec<_>>::from_iter((0..runs).map(|_| run(&mut runtime)))
        };
        let (first, second) = thread::scope(|scope| {
            let first = scope.spawn(|| work(lanes::PROGRAM, first_runs, |runtime| runtime.run(lanes::fib(20))));
            let second = work(block::PROGRAM, second_runs, |runtime| runtime.run(block::fib(10)));
            (first.join().unwrap(), second)
        });
        assert_eq!((first?, second?), (vec![fibonacci(20); first_runs], vec![55; second_runs]));
    }
    Ok(())
}

fn more_than_four_billion_tasks_run(on: Backend) -> Result<()> {
    use gtap_suite::fib::thread::{PROGRAM, fib};

    let mut runtime = runtime(PROGRAM, on)?;
    assert_eq!(runtime.run(fib(46))?, fibonacci(46));
    println!("{:?}", stats(&runtime));
    assert!(stats(&runtime).tasks == fib_tasks(46) && fib_tasks(46) > 1 << 32);
    Ok(())
}
