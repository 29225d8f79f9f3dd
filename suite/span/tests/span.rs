//! Work and span against their closed forms, and the cause that the report then names.
//!
//! On the CPU each worker has a clock of its own, which moves only when it is read, so no result depends on the
//! machine's load.

use std::cell::Cell;
use std::time::Duration;

use gtap_kernels::__private::TEST_CLOCK;
use gtap_kernels::{Call, Program, Task};
use gtap_profile::__private::{CriticalPath, Run};
use gtap_profile::{Analysis, Cause, Profile};
use gtap_runtime::{Backend, Config, Error, ExportOptions, Runtime};
use gtap_suite_span::{UNIT_NS, block, thread, warp};

/// Declares a test for each back end from each function of one.
macro_rules! on_both {
    ($($name:ident),*) => {
        mod cpu {
            $(#[test] fn $name() { super::$name(super::Backend::Cpu) })*
        }
        mod gpu {
            $(#[test] #[ignore = "needs a GPU"] fn $name() { super::$name(super::Backend::Cuda) })*
        }
    };
}

on_both!(
    fib,
    a_chain,
    a_loop,
    a_group,
    detached_tasks,
    block_mode,
    warp_tasks,
    walks,
    a_run_that_does_not_measure_has_no_span
);

fn counting_clock() -> u64 {
    thread_local!(static NOW: Cell<u64> = const { Cell::new(0) });
    NOW.set(NOW.get() + 100);
    NOW.get()
}

fn config(on: Backend) -> Config {
    let config = Config::default().backend(on).profile_span(true);
    if on == Backend::Cuda {
        return config.timeout(Duration::from_secs(20));
    }
    TEST_CLOCK.get_or_init(|| counting_clock);
    config.workers(4).block_size(32).memory_budget(16 << 20)
}

/// The profile of one run, as it reads back from its files.
fn profile<T: Task>(program: Program, config: Config, root: Call<T>) -> Profile {
    let (mut runtime, directory) = (Runtime::new(program, config).unwrap(), tempfile::tempdir().unwrap());
    runtime.run(root).unwrap();
    runtime.export_profile(ExportOptions::new(directory.path())).unwrap();
    Profile::read(directory.path()).unwrap()
}

#[track_caller]
fn assert_near(what: &str, ns: u64, units: u32) {
    let found = ns as f64 / UNIT_NS as f64;
    assert!((found / f64::from(units) - 1.0).abs() <= 0.1, "{what} is {found:.2} units, not {units}");
}

/// Checks the work and the span, in units, with a roomy tier and with one that sends most frames through the pool.
#[track_caller]
fn assert_measures<T: Task>(
    on: Backend,
    program: Program,
    root: impl Fn() -> Call<T>,
    [work, span]: [u32; 2],
) -> [Run; 2] {
    let runs = [config(on), config(on).tier(0, 0, 0)].map(|config| profile(program, config, root()).runs.remove(0));
    for run in &runs {
        assert_near("the work", path(run).work_ns, work);
        assert_near("the span", path(run).length_ns, span);
        assert_eq!(path(run).legs.iter().map(|leg| leg.ns).sum::<u64>(), path(run).length_ns);
        // The workers' own clocks give a run no time. `real_clock` checks that on the CPU.
        assert!(on == Backend::Cpu || path(run).length_ns <= run.kernel_span_ns.unwrap());
    }
    runs
}

fn path(run: &Run) -> &CriticalPath {
    run.critical_path.as_ref().expect("the run measured its span")
}

/// Checks the path's units in a function: up to its waits, and up to its return.
#[track_caller]
fn assert_legs(run: &Run, function: &str, units: [u32; 2]) {
    let legs = || path(run).legs.iter().filter(|leg| run.function_names[usize::from(leg.function)].ends_with(function));
    for (waits, units) in [true, false].into_iter().zip(units).filter(|&(_, units)| units > 0) {
        assert_near(function, legs().filter(|leg| leg.line.is_some() == waits).map(|leg| leg.ns).sum(), units);
    }
}

/// The work and span of `fib(n)`: one unit in a leaf, and two in any other task.
fn of_fib(n: u32) -> [u32; 2] {
    let leaves = (0..n).fold((1, 1), |(a, b), _| (b, a + b)).0;
    [3 * leaves - 2, 2 * n - 1]
}

fn fib(on: Backend) {
    for run in assert_measures(on, thread::FIB, || thread::fib(18), of_fib(18)) {
        assert_legs(&run, "fib", [17, 18]);
    }
}

fn a_chain(on: Backend) {
    for run in assert_measures(on, thread::PROGRAM, || thread::chain(999), [3000, 3000]) {
        assert_legs(&run, "chain", [999, 2001]);
        let wait = path(&run).legs.iter().find(|leg| leg.line.is_some()).unwrap();
        assert_eq!(wait.line, Some(thread::CHAIN_LINE));
        assert!(wait.file.as_ref().unwrap().ends_with("lib.rs"), "{wait:?}");
    }
}

/// No more items than the workers have lanes, so that each is a task.
fn a_loop(on: Backend) {
    for run in assert_measures(on, thread::PROGRAM, || thread::phases(30, 128, 10), [168, 41]) {
        assert_legs(&run, "phases", [30, 10]);
    }
    assert_measures(on, thread::PROGRAM, || thread::phases(3, 0, 4), [7, 7]);
}

/// Lanes that take different branches hold each other up on a GPU, so there such a program's figures are only lower bounds.
#[track_caller]
fn assert_at_least<T: Task>(root: Call<T>, units: [u32; 2]) {
    let run = profile(thread::PROGRAM, config(Backend::Cuda), root).runs.remove(0);
    let (CriticalPath { work_ns, length_ns, .. }, [work, span]) =
        (path(&run), units.map(|units| u64::from(units) * UNIT_NS * 9 / 10));
    assert!(*work_ns >= work, "{work_ns}");
    assert!((span..=run.kernel_span_ns.unwrap()).contains(length_ns), "{length_ns}");
}

fn a_group(on: Backend) {
    let (count, work) = (100, 3 * 100 * 101 / 2);
    if on == Backend::Cuda {
        return assert_at_least(thread::chains(count), [work, 3 * count]);
    }
    for run in assert_measures(on, thread::PROGRAM, || thread::chains(count), [work, 3 * count]) {
        assert_legs(&run, "chain", [count - 1, 2 * count + 1]);
    }
}

fn detached_tasks(on: Backend) {
    if on == Backend::Cuda {
        return assert_at_least(thread::scatter(10), [2047, 11]);
    }
    for run in assert_measures(on, thread::PROGRAM, || thread::scatter(10), [2047, 11]) {
        assert_legs(&run, "scatter", [0, 11]);
    }
}

fn block_mode(on: Backend) {
    // A CPU worker's threads take turns, so a block's segment takes as long as all of them.
    let threads = if on == Backend::Cpu { 32 } else { 1 };
    assert_measures(on, block::PROGRAM, || block::fib(10), of_fib(10).map(|units| units * threads));
    for run in assert_measures(on, block::PROGRAM, || block::phases(30, 300, 10), [340 * threads, 41 * threads]) {
        assert_legs(&run, "phases", [30 * threads, 10 * threads]);
    }
    assert_measures(on, block::PROGRAM, || block::phases(3, 0, 4), [7 * threads; 2]);
}

/// A warp's work is that of all its lanes. On the CPU they take turns, which lengthens the span too.
fn warp_tasks(on: Backend) {
    let turns = if on == Backend::Cpu { 32 } else { 1 };
    let of_warps = |[work, span]: [u32; 2]| [32 * work, turns * span];
    assert_measures(on, warp::PROGRAM, || warp::before_fib(9, 10), of_warps(of_fib(10).map(|units| 9 + units)));
    assert_measures(on, warp::PROGRAM, || warp::phases(30, 300, 10), of_warps([340, 41]));
    assert_measures(on, warp::PROGRAM, || warp::phases(3, 0, 4), of_warps([7, 7]));
    for run in
        assert_measures(on, warp::PROGRAM, || warp::around_a_step(10), of_warps([10, 10]).map(|units| 20 + units))
    {
        assert_legs(&run, "around_a_step", [10, 10]);
        assert_legs(&run, "around_a_step::par", [0, 10 * turns]);
    }
}

/// The chains are short enough for no walk to be set aside.
fn walks(on: Backend) {
    for run in assert_measures(on, thread::WALKS, || thread::around_a_walk(2, 4), [9, 9]) {
        assert_legs(&run, "tree", [0, 5]);
    }
    assert_measures(on, thread::WALKS, || thread::before_a_walk(3, 4, 1), [8, 8]);
    assert_measures(on, thread::WALKS, || thread::tree(4, 1, true), [5 + 1023, 5 + 10]);

    // A bushy walk has far more work than span, which never exceeds the longest path of any schedule.
    let run = profile(thread::WALKS, config(on), thread::before_a_walk(3, 13, 2)).runs.remove(0);
    assert_near("the work", path(&run).work_ns, 3 + 16_383);
    assert!((3 * UNIT_NS..100 * UNIT_NS).contains(&path(&run).length_ns), "{:?}", path(&run));
}

fn a_run_that_does_not_measure_has_no_span(on: Backend) {
    let run = profile(thread::PROGRAM, config(on).profile_span(false), thread::chain(3)).runs.remove(0);
    assert_eq!(run.critical_path, None);
    let waits = Vec::from_iter(run.kernel.unwrap().future_bytes.iter().map(Option::is_some));
    assert_eq!(waits, [true, false, true, true, false]);
}

#[test]
fn a_run_that_ends_early_has_no_span_and_leaves_none_to_the_next() {
    let mut runtime = Runtime::new(thread::PROGRAM, config(Backend::Cpu).timeout(Duration::from_secs(1))).unwrap();
    assert!(matches!(runtime.run(thread::scatter(30)), Err(Error::TimedOut { .. })));
    assert_eq!(runtime.profile().unwrap().runs[0].critical_path, None);
    runtime.run(thread::chain(1)).unwrap();
    assert_near("the span", path(&runtime.profile().unwrap().runs[0]).length_ns, 6);
}

#[test]
fn a_delay_is_refused() {
    let config = config(Backend::Cpu).profile_delay(Duration::from_millis(1));
    let error = Runtime::new(thread::FIB, config).unwrap_err().to_string();
    assert!(error.contains("profile_delay") && error.contains("profile_span"), "{error}");
}

#[test]
fn the_report_blames_the_path_only_where_it_is_long() {
    let report = |profile: Profile| Analysis::new(&profile).unwrap().report();
    let on_cpu = || config(Backend::Cpu);
    for (report, function) in [
        (report(profile(thread::PROGRAM, on_cpu(), thread::chain(999))), "thread::chain` has"),
        (report(profile(thread::PROGRAM, on_cpu(), thread::phases(1000, 128, 0))), "thread::phases` has"),
    ] {
        assert_eq!(report.causes().next().unwrap().0, Cause::CriticalPath, "{report}");
        assert!(report.to_string().contains(function), "{report}");
    }
    let balanced = report(profile(thread::FIB, on_cpu(), thread::fib(18)));
    assert!(balanced.causes().all(|(cause, _)| cause != Cause::CriticalPath), "{balanced}");
}
