//! Long leaves, large frames, many functions and wide loops.

use anyhow::Result;
use example_common::{check, check_all};
use gtap_benches::spread::{BENCH_SPREAD, f0};
use gtap_benches::{BENCH_HEAVY_FIB, BENCH_LOOPS, BENCH_SPIN, count_rounds, heavy_fib, spin_tree};
use gtap_runtime::Runtime;

use crate::bench::{Bench, Rig};
use crate::results::Measured;
use crate::timing::launches;

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let (depth, n, (items, rounds)) = rig.size((15, 36, (1 << 20, 200)), (3, 12, (1000, 2)));
    let config = || rig.settings.config();
    vec![
        Bench::gtap(&format!("spin-{}-leaves-1ms", 1 << depth), (BENCH_SPIN, config()), move |runtime| {
            launches(runtime, |runtime| check(runtime.run(spin_tree(depth, 1_000_000))?, 1 << depth))
        }),
        Bench::gtap(&format!("fib-{n}-with-256-bytes"), (BENCH_HEAVY_FIB, config()), move |runtime| {
            launches(runtime, |runtime| check(runtime.run(heavy_fib(n))?, fib::reference(n)))
        }),
        Bench::gtap(&format!("fib-{n}-in-32-functions"), (BENCH_SPREAD, config()), move |runtime| {
            launches(runtime, |runtime| check(runtime.run(f0(n))?.into(), fib::reference(n)))
        }),
        Bench::gtap(&format!("loop-{items}-items"), (BENCH_LOOPS, config()), move |runtime| {
            one_loop(runtime, items, rounds)
        }),
    ]
}

/// The time of a run of many loops, divided by their number.
fn one_loop(runtime: &mut Runtime, items: usize, rounds: u32) -> Result<Measured> {
    let (mut counters, mut expected) = (runtime.zeroed(items)?, 0);
    let all = launches(runtime, |runtime| {
        expected += rounds;
        Ok(runtime.run(count_rounds(counters.view_mut(), rounds))?)
    })?;
    check_all(&counters.to_vec()?, &vec![expected; items])?;
    let [median_ms, min_ms, max_ms] = [all.median_ms, all.min_ms, all.max_ms].map(|time| time / f64::from(rounds));
    Ok(Measured { median_ms, min_ms, max_ms, ..all })
}
