//! What holds of a span on the CPU's real clock, however the machine delays the workers.

use gtap_runtime::{Backend, Config, Runtime};
use gtap_suite_span::{UNIT_NS, thread};

#[test]
fn the_span_is_within_the_runs_time() {
    let config = Config::default().backend(Backend::Cpu).workers(3).profile_span(true);
    let mut runtime = Runtime::new(thread::PROGRAM, config).unwrap();
    let check = |runtime: &Runtime, least: u64| {
        let run = runtime.profile().unwrap().runs.remove(0);
        let (span, whole) = (run.critical_path.unwrap().length_ns, run.kernel_span_ns.unwrap());
        assert!((least * UNIT_NS * 99 / 100..=whole).contains(&span), "{span} ns, in a run of {whole}");
    };
    runtime.run(thread::chain(499)).unwrap();
    check(&runtime, 1500);
    runtime.run(thread::phases(30, 500, 10)).unwrap();
    check(&runtime, 41);
    runtime.run(thread::scatter(8)).unwrap();
    check(&runtime, 9);
}
