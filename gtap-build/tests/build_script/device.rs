//! Real device builds. `cargo xtask test` fetches rust-src and runs them.

use crate::fixture::{Fixture, scratch};

#[test]
#[ignore = "needs rust-src"]
fn features_reach_the_device_and_switch_back() {
    let expression = "7000 + cfg!(feature = \"usual\") as u32 + 10 * cfg!(feature = \"extra\") as u32";
    let fixture = Fixture::new("features", expression);
    let plain = fixture.run_with_cuda(&[]);
    for text in [".version 7.0", ".target sm_75", ".entry gtap_features", "7001"] {
        plain.assert_ptx_has(text);
    }
    assert!(!plain.ptx().contains("with profiling"));

    let other = fixture.cargo("run --no-default-features --features=cuda,profiling,extra", &[]);
    other.assert_ptx_has("7010");
    other.assert_ptx_has("with profiling");
    // The build script runs again, and finds a device build that is fresh but not the latest.
    let again = fixture.run_with_cuda(&[("GTAP_ARCH", "sm_75")]);
    assert!(again.ran_build_script());
    assert_eq!(again.ptx(), plain.ptx());

    let lopsided = fixture.cargo("run --features=cuda,kernels/profiling,extra", &[]);
    assert!(!lopsided.ptx().contains("with profiling"));
    fixture.edit("app/Cargo.toml", "extra = []", "extra = ['kernels/profiling']");
    let lopsided = fixture.cargo("run --features=cuda,extra", &[]);
    lopsided.assert_fails_with(&["turn it on for gtap-runtime only"]);
}

#[test]
#[ignore = "needs rust-src"]
fn panic_messages_follow_the_profile_then_the_builder_then_the_environment() {
    let fixture = Fixture::new("messages", "1");
    let on = |line, variables| fixture.cargo(line, variables).ptx().contains("with panic-messages");
    assert!(on("run --features=cuda", &[]));
    assert!(!on("run --features=cuda --release", &[]));
    fixture.edit("app/build.rs", "compile_tasks()", "Build::new().panic_messages(false).run()");
    assert!(!on("run --features=cuda", &[]));
    assert!(on("run --features=cuda", &[("GTAP_PANIC_MESSAGES", "1")]));
}

#[test]
#[ignore = "needs rust-src"]
fn the_architecture_and_flags_can_be_chosen() {
    let fixture = Fixture::new("flags", "if cfg!(tuned) { 7002 } else { 7001 }");
    fixture.edit("app/build.rs", "compile_tasks()", "Build::new().arch(\"sm_90\").run()");
    fixture.run_with_cuda(&[]).assert_ptx_has(".version 7.8\n.target sm_90");
    let chosen = [("GTAP_ARCH", "sm_75"), ("GTAP_DEVICE_RUSTFLAGS", "--cfg tuned")];
    let chosen = fixture.run_with_cuda(&chosen);
    chosen.assert_ptx_has(".target sm_75");
    chosen.assert_ptx_has("7002");
}

#[test]
#[ignore = "needs rust-src"]
fn it_rebuilds_when_and_only_when_task_code_changes() {
    let expression = "helper::N + option_env!(\"WORD\").map_or(0, str::len) as u32";
    let fixture = Fixture::new("rebuilds", expression);
    fixture.write("helper/Cargo.toml", "[package]\nname = 'helper'\nedition = '2024'\n");
    fixture.write("helper/src/lib.rs", "#![no_std]\npub const N: u32 = 7000;");
    fixture.edit("app/Cargo.toml", "kernels = {", "helper.path = '../helper'\nkernels = {");
    fixture.run_with_cuda(&[]).assert_ptx_has("7000");
    assert!(!fixture.run_with_cuda(&[]).ran_build_script());

    fixture.edit("app/src/main.rs", "fn main", "// The host only.\nfn main");
    fixture.write("app/notes.txt", "");
    assert!(!fixture.run_with_cuda(&[]).ran_build_script());

    fixture.edit("app/src/lib.rs", "helper::N", "helper::N + 10");
    fixture.run_with_cuda(&[]).assert_ptx_has("7010");
    fixture.edit("helper/src/lib.rs", "7000", "8000");
    fixture.run_with_cuda(&[]).assert_ptx_has("8010");
    fixture.run_with_cuda(&[("WORD", "abc")]).assert_ptx_has("8013");
}

#[test]
#[ignore = "needs rust-src"]
fn a_task_package_can_depend_on_another_in_one_parallel_build() {
    let fixture = Fixture::new("outer", "{ use inner as _; 7001 }");
    fixture.add_package("inner", "inner", "7002");
    fixture.edit("app/Cargo.toml", "kernels = {", "inner.path = '../inner'\nkernels = {");
    let built = fixture.run_with_cuda(&[]);
    built.assert_ptx_has(".entry gtap_outer");
    built.assert_ptx_has(".entry gtap_inner");
}

#[test]
#[ignore = "needs rust-src"]
fn rustc_reports_errors_in_the_users_file() {
    let fixture = Fixture::new("errors", "\"text\"");
    fixture.run_with_cuda(&[]).assert_fails_with(&["mismatched types", "app/src/lib.rs:6:15"]);
    fixture.edit("app/src/lib.rs", "#![no_std]", "");
    fixture.run_with_cuda(&[]).assert_fails_with(&["must be `#![no_std]`"]);
}

#[test]
#[ignore = "needs rust-src"]
fn code_that_cannot_work_on_the_gpu_is_rejected_all_at_once() {
    let expression = "unsafe {
        use core::sync::atomic::{AtomicU32, Ordering::AcqRel};
        unsafe extern \"C\" { fn rand() -> u32; }
        static HITS: AtomicU32 = AtomicU32::new(0);
        static mut TOTAL: u32 = 0;
        TOTAL += input;
        rand() + HITS.fetch_add(1, AcqRel) + TOTAL
    }";
    Fixture::new("rejected", expression).run_with_cuda(&[]).assert_fails_with(&[
        "calls `rand`, which nothing defines",
        "`fetch_add` of `core::sync::atomic` (in `gtap_rejected`",
        "writable static `rejected::gtap_rejected::HITS`",
        "writable static `rejected::gtap_rejected::TOTAL`",
    ]);
}

#[test]
#[ignore = "needs rust-src"]
fn constant_statics_printing_and_unreached_host_code_are_accepted() {
    let expression = "{
        unsafe extern \"C\" { fn vprintf(format: *const u8, values: *const u8) -> i32; }
        static TABLE: [u32; 5] = [3, 1, 4, 1, 5];
        unsafe { vprintf(c\"a global word\".as_ptr().cast(), core::ptr::null()) };
        TABLE[input as usize]
    }";
    let fixture = Fixture::new("accepted", expression);
    let host_only = "#![no_std]
        pub static CALLS: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(0);
        pub fn count() { CALLS.fetch_add(1, core::sync::atomic::Ordering::AcqRel); }";
    fixture.edit("app/src/lib.rs", "#![no_std]", host_only);
    let built = fixture.run_with_cuda(&[]);
    for text in ["TABLE", "vprintf", "red.relaxed.gpu"] {
        built.assert_ptx_has(text);
    }
}

#[test]
#[ignore = "needs rust-src"]
fn a_dependency_can_cast_between_floats_and_the_widest_integers() {
    let fixture = Fixture::new("wide", "(helper::halve(u128::from(input).pow(4)) >> 40) as u32");
    fixture.write("helper/Cargo.toml", "[package]\nname = 'helper'\nedition = '2024'\n");
    let halve = "#![no_std]\n#[inline(never)] pub fn halve(n: u128) -> u128 { (n as f64 / 2.0) as u128 }";
    fixture.write("helper/src/lib.rs", halve);
    fixture.edit("app/Cargo.toml", "kernels = {", "helper.path = '../helper'\nkernels = {");
    // Once in the function itself, and once where it was inlined.
    assert_eq!(fixture.run_with_cuda(&[]).ptx().matches("// a wide cast").count(), 2);

    fixture.edit("helper/src/lib.rs", "2.0", "4.0");
    let spaced = fixture.run_with_cuda(&[("TMPDIR", scratch().to_str().unwrap())]);
    spaced.assert_fails_with(&["a cast from a float to `u128`", "no spaces in its path"]);
}

#[test]
#[ignore = "needs rust-src"]
fn libms_exact_functions_become_instructions() {
    // Half of the calls are a dependency's, and half the package's own.
    let expression = "{
        use libm::*;
        let x = f32::from_bits(input);
        helper::all(fmaf(sqrtf(x), floorf(x), ceilf(x)).into(), (truncf(x) / rintf(x)).into()) as u32
    }";
    let helper = "#![no_std]
        use libm::*;
        pub fn all(x: f64, y: f64) -> f64 { fma(sqrt(x), floor(x), ceil(x)) + trunc(y) / rint(x) }";
    let fixture = Fixture::new("exact", expression);
    fixture.write("helper/Cargo.toml", "[package]\nname = 'helper'\nedition = '2024'\n[dependencies]\nlibm = '0.2'\n");
    fixture.write("helper/src/lib.rs", helper);
    fixture.edit("app/Cargo.toml", "kernels = {", "helper.path = '../helper'\nlibm = '0.2'\nkernels = {");
    let built = fixture.run_with_cuda(&[]);
    let kernel = built.ptx().split_once(".entry gtap_exact").unwrap().1.split_once("\n}\n").unwrap().0;
    for float in ["f32", "f64"] {
        let roundings = ["rmi", "rpi", "rzi", "rni"].map(|rounding| format!("cvt.{rounding}.{float}"));
        for operation in ["sqrt.rn", "fma.rn"].into_iter().chain(roundings.iter().map(String::as_str)) {
            assert!(kernel.contains(&format!("{operation}.{float} ")), "no {operation}.{float} in:\n{kernel}");
        }
    }
    assert!(!built.ptx().contains("4libm4math"), "a routine or a table of libm's is left in:\n{}", built.ptx());
}
