//! The integral against its closed form, and bit for bit against plain recursion.

use example_common::check_all;
use gtap_kernels::Lasting;
use gtap_runtime::{Backend, Config, Runtime};
use integrate::{INTEGRATE, Interval, exact, host, integrate, mesh, tabulate};

fn assert_every_run_is_right(config: Config, tolerance: f64) {
    let expected = host::area(Interval::whole(), tolerance);
    assert!((expected - exact(1.0)).abs() < tolerance, "{expected} is not {}", exact(1.0));
    let mut runtime = Runtime::new(INTEGRATE, config).unwrap();
    for _ in 0..2 {
        assert_eq!(runtime.run(integrate(Interval::whole(), tolerance)).unwrap().to_bits(), expected.to_bits());
    }
}

fn assert_lists_are_right(config: Config, tolerance: f64) {
    let mut runtime = Runtime::new(INTEGRATE, config).unwrap();

    let mut table = runtime.zeroed(37).unwrap();
    runtime.run(tabulate(table.view_mut(), tolerance)).unwrap();
    let table = table.to_vec().unwrap();
    check_all(&table, &host::table(37, tolerance)).unwrap();
    for (end, entry) in (1..).zip(table) {
        assert!((entry - exact(f64::from(end) / 37.0)).abs() < tolerance, "entry {end} is {entry}");
    }

    let expected = host::cuts(Interval::whole(), tolerance);
    assert!(expected.contains(&0.5) && expected.is_sorted());
    let mut cuts = runtime.append_buffer(expected.len() + 10).unwrap();
    runtime.run(mesh(Interval::whole(), tolerance, Lasting::new(cuts.append()))).unwrap();
    let mut cuts = cuts.to_vec().unwrap();
    cuts.sort_by(f64::total_cmp);
    check_all(&cuts, &expected).unwrap();
}

#[test]
fn the_table_and_the_mesh_are_the_hosts() {
    assert_lists_are_right(Config::default().backend(Backend::Cpu).workers(3), 1e-6);
}

#[test]
fn every_run_gives_the_same_bits() {
    assert_every_run_is_right(Config::default().backend(Backend::Cpu).workers(3), 1e-6);
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn gpu_gives_the_bits_that_the_host_does() {
    assert_every_run_is_right(Config::default().backend(Backend::Cuda), 1e-11);
    assert_lists_are_right(Config::default().backend(Backend::Cuda), 1e-11);
}
