//! Wherever cargo is told to put its files, the kernel is found, and is never stale.

use crate::fixture::{Fixture, scratch};

/// Builds with cargo's `options` and `variables`, then changes each kind of input in turn.
fn follows_every_edit(fixture: &Fixture, options: &str, variables: &[(&str, &str)]) {
    // The fixtures share a build folder, where cargo would take one's helper for another's of the same name.
    let helper = format!("{}_helper", fixture.name);
    fixture.write("helper/Cargo.toml", &format!("[package]\nname = '{helper}'\nedition = '2024'\n"));
    fixture.write("helper/src/lib.rs", "#![no_std]\npub mod inner;");
    let constant = "pub const N: u32 = 7000 + if option_env!(\"WORD\").is_some() { 3 } else { 0 };";
    fixture.write("helper/src/inner.rs", constant);
    fixture.write("app/number.txt", "10");
    fixture.edit(
        "app/Cargo.toml",
        "kernels = {",
        &format!("helper = {{ package = '{helper}', path = '../helper' }}\nkernels = {{"),
    );
    let line = format!("run --features=cuda {options}");
    let run = || fixture.cargo(line.trim_end(), variables);
    let first = run();
    first.assert_ptx_has("7010");
    assert!(first.ran_build_script());
    assert!(!run().ran_build_script());

    fixture.edit("app/src/lib.rs", "helper::inner::N", "helper::inner::N + 100");
    run().assert_ptx_has("7110");
    fixture.write("app/number.txt", "20");
    run().assert_ptx_has("7120");
    fixture.edit("helper/src/inner.rs", "7000", "8000");
    run().assert_ptx_has("8120");
    fixture.cargo(line.trim_end(), &[variables, &[("WORD", "")]].concat()).assert_ptx_has("8123");
}

fn fixture(name: &'static str) -> Fixture {
    Fixture::new(name, "helper::inner::N + include!(\"../number.txt\")")
}

/// The other tests have cargo's default layout.
#[test]
#[ignore = "needs rust-src"]
fn the_new_layout_of_the_build_folder_works() {
    // In the shared folder, a test without `RUSTC_BOOTSTRAP` would make dependencies' build scripts run again.
    let folder = scratch().join("new layout folder");
    let own_folder = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, folder.to_str().unwrap()));
    let layout = [("RUSTC_BOOTSTRAP", "1"), ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true")];
    follows_every_edit(&fixture("new_layout"), "", &[layout, own_folder].concat());
    assert!(folder.join("debug").is_dir() && !folder.join("debug/deps").exists(), "cargo kept to the old layout");
}

#[test]
#[ignore = "needs rust-src"]
fn a_base_for_dep_info_hides_no_edit() {
    let in_file = fixture("base_in_file");
    in_file.write(".cargo/config.toml", "build.dep-info-basedir = '.'");
    follows_every_edit(&in_file, "", &[]);
    let base = scratch();
    follows_every_edit(&fixture("base_in_variable"), "", &[("CARGO_BUILD_DEP_INFO_BASEDIR", base.to_str().unwrap())]);
}

#[test]
#[ignore = "needs rust-src"]
fn a_separate_build_folder_a_named_target_and_a_custom_profile_work() {
    let fixture = fixture("custom");
    // The profile is named like one of cargo's own folders.
    fixture.edit("Cargo.toml", "[workspace]", "[profile.out]\ninherits = 'dev'\n[workspace]");
    let finals = scratch().join("final artifacts");
    follows_every_edit(
        &fixture,
        "--target=host-tuple --profile=out",
        &[("CARGO_TARGET_DIR", finals.to_str().unwrap())],
    );
    assert!(!finals.join("gtap-device").exists());
    let targets = scratch().join("target folder").read_dir().unwrap();
    assert!(!targets.flatten().any(|entry| entry.path().join("gtap-device").exists()));
}

#[test]
#[ignore = "needs rust-src"]
fn a_folder_that_only_the_command_line_names_is_shared_too() {
    let fixture = Fixture::new("unreported", "7001");
    let (chosen, reported) = (scratch().join("target folder"), scratch().join("unused folder"));
    fixture.write("chosen.toml", &format!("build.build-dir = '{}'", chosen.display()));
    let variables = [("CARGO_BUILD_BUILD_DIR", reported.to_str().unwrap())];
    let built = fixture.cargo("run --features=cuda --config=chosen.toml", &variables);
    built.assert_ptx_has("7001");
    assert!(!reported.exists());
    let mut files = walkdir::WalkDir::new(chosen.join("gtap-device")).into_iter().flatten();
    assert!(files.any(|file| file.file_name() == "libunreported.a"));
}
