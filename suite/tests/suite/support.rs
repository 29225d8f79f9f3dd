//! Declaring tests, and the settings that they start from.

use std::env;
use std::process::{Command, Output};
use std::time::Duration;

use gtap_kernels::Program;
use gtap_runtime::{Backend, Config, Error, Fault, Result, Runtime, Stats};

/// Declares tests, from functions of a [`Backend`]: some for both back ends, and some for one.
macro_rules! tests {
    (both: $($both:ident),* $(; cpu: $($cpu:ident),*)? $(; gpu: $($gpu:ident),*)? $(;)?) => {
        mod cpu {
            tests!(@each Cpu, cfg(all()), $($both)* $($($cpu)*)?);
        }
        mod gpu {
            tests!(@each Cuda, ignore = "needs a GPU", $($both)* $($($gpu)*)?);
        }
    };
    (@each $backend:ident, $attribute:meta, $($name:ident)*) => {$(
        #[test]
        #[$attribute]
        fn $name() -> gtap_runtime::Result<()> {
            super::$name(gtap_runtime::Backend::$backend)
        }
    )*};
}

/// Runs `body` with the thread-mode tasks of a module of the suite in scope, then with its block-mode ones.
macro_rules! in_each_mode {
    ($module:ident, $body:block) => {{
        {
            use gtap_suite::$module::thread::*;
            $body
        }
        {
            use gtap_suite::$module::block::*;
            $body
        }
    }};
}

pub fn is_small() -> bool {
    env::var_os("GTAP_TEST_SMALL").is_some_and(|value| value == "1")
}

/// One of three sizes: for a sanitizer, for the CPU and for the GPU.
pub fn size<T>(on: Backend, [small, cpu, gpu]: [T; 3]) -> T {
    match on {
        _ if is_small() => small,
        Backend::Cpu => cpu,
        _ => gpu,
    }
}

/// An argument at which Fibonacci keeps all workers busy.
pub fn busy_fib(on: Backend, is_block_mode: bool) -> u32 {
    size(on, if is_block_mode { [7, 13, 20] } else { [15, 22, 30] })
}

/// Keeps the GPU's context from one runtime to the next: a sanitizer takes seconds to make one.
fn keep_context() {
    #[cfg(feature = "cuda")]
    std::thread::spawn(|| std::mem::forget(gtap_runtime::cust::quick_init())).join().unwrap();
}

/// The defaults, with a timeout that turns a hang into a failure; on the CPU, few and small blocks.
pub fn config(on: Backend) -> Config {
    let config = Config::default().backend(on).timeout(Duration::from_secs(size(on, [120, 120, 10])));
    match on {
        Backend::Cpu => config.workers(3).block_size(32),
        _ if is_small() => {
            keep_context();
            config.workers(4)
        }
        _ => config
            .most_shared_bytes(env::var("GTAP_TEST_SHARED_BYTES").map_or(u32::MAX, |bytes| bytes.parse().unwrap())),
    }
}

pub fn runtime(program: Program, on: Backend) -> Result<Runtime> {
    Runtime::new(program, config(on))
}

#[track_caller]
pub fn stats(runtime: &Runtime) -> Stats {
    runtime.stats().expect("a run has ended")
}

#[track_caller]
pub fn fault_of<T: std::fmt::Debug>(result: Result<T>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, and got {other:?}"),
    }
}

/// Checks that `result` is an error whose message has all of `parts`.
#[track_caller]
pub fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error that mentions {parts:?}") };
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

pub fn fibonacci(n: u32) -> u64 {
    (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0
}

/// The tasks that `fib(n)` starts.
pub fn fib_tasks(n: u32) -> u64 {
    2 * fibonacci(n + 1) - 1
}

/// Runs `body`, a closure written in a test's own function, in a process of its own, and gives that
/// process's output. It never returns in that process.
pub fn in_child<F: FnOnce() -> Result<()>>(on: Backend, variables: &[(&str, &str)], body: F) -> Output {
    const MARK: &str = "GTAP_TEST_CHILD";
    if env::var_os(MARK).is_some() {
        body().unwrap();
        std::process::exit(0);
    }
    let path: Vec<_> = std::any::type_name::<F>().split("::").collect();
    let [_, ref modules @ .., function, _] = path[..] else { panic!("{path:?} is not a closure") };
    let name = format!("{}::{}::{function}", modules.join("::"), if on == Backend::Cpu { "cpu" } else { "gpu" });
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &name, "--include-ignored", "--nocapture"]).env(MARK, "1").envs(variables.iter().copied());
    let output = command.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"), "{name} did not run: {output:?}");
    output
}
