//! Misuse that types can see does not compile, and the message says what to do.
//!
//! In each file of `refused/`, a line that ends in `//~ TEXT` must be shown by an error that says
//! `TEXT`; a comment alone on its line may be said by any error. Whole snapshots would also pin
//! rustc's wording and the source of `gtap-kernels`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const MARK: &str = "//~ ";

/// A package in which a case can be built: constant checks do not run in a mere `cargo check`.
fn scratch_package(root: &Path) -> PathBuf {
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("refused");
    fs::create_dir_all(package.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'refused'\nedition = '2024'\n[workspace]\n[dependencies]\ngtap-kernels.path = {:?}\n",
        root.join("../gtap-kernels")
    );
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();
    package
}

/// The expectations of `case` that its errors do not meet, and those errors.
fn unmet(package: &Path, case: &str) -> (Vec<String>, String) {
    let lines = Vec::from_iter(case.lines().map(|line| line.split_once(MARK).unwrap_or((line, ""))));
    fs::write(package.join("src/main.rs"), String::from_iter(lines.iter().flat_map(|(code, _)| [code, "\n"]))).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.args(["build", "--offline", "--color=never", "--target-dir=target"]).current_dir(package).output();
    let log = String::from_utf8(output.unwrap().stderr).unwrap();
    let is_met = |code: &str, text: &str| {
        log.split("\nerror").skip(1).any(|error| error.contains(text) && error.contains(code.trim()))
    };
    let unmet = lines.iter().filter(|(code, text)| !text.is_empty() && !is_met(code, text));
    (unmet.map(|(code, text)| format!("{}: {text}", code.trim())).collect(), log)
}

#[test]
fn misuse_is_refused_with_advice() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (package, mut failures) = (scratch_package(root), Vec::new());
    for entry in fs::read_dir(root.join("tests/refused")).unwrap() {
        let path = entry.unwrap().path();
        let case = fs::read_to_string(&path).unwrap();
        assert!(case.contains(MARK), "{} expects nothing", path.display());
        let (unmet, log) = unmet(&package, &case);
        if !unmet.is_empty() {
            failures.push(format!("{} lacks {unmet:#?} in:\n{log}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
