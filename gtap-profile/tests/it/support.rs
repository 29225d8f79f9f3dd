//! Helpers for directories and for the command.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gtap_profile::{Analysis, ExportOptions, Profile};
use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_gtap-profile");
pub const INTERVALS: &str = "task_execution_intervals.csv";
pub const AGGREGATES: &str = "task_execution_aggregates.csv";

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn scratch() -> TempDir {
    tempfile::tempdir().unwrap()
}

pub fn exported(profile: &Profile) -> TempDir {
    let directory = scratch();
    profile.export(&ExportOptions::new(directory.path())).unwrap();
    directory
}

pub fn copy_of(name: &str) -> TempDir {
    let directory = scratch();
    for (file, bytes) in contents(&fixture(name)) {
        fs::write(directory.path().join(file), bytes).unwrap();
    }
    directory
}

/// Every file under a directory, by its relative path.
pub fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let (name, path) = (PathBuf::from(entry.file_name()), entry.path());
        if path.is_dir() {
            files.extend(contents(&path).into_iter().map(|(file, bytes)| (name.join(file), bytes)));
        } else {
            files.insert(name, fs::read(path).unwrap());
        }
    }
    files
}

pub fn edit(directory: &TempDir, file: &str, change: impl FnOnce(&str) -> String) {
    let path = directory.path().join(file);
    fs::write(&path, change(&fs::read_to_string(&path).unwrap())).unwrap();
}

pub fn analysis(profile: &Profile) -> Analysis<'_> {
    Analysis::new(profile).unwrap()
}

pub fn json(value: impl serde::Serialize) -> Value {
    serde_json::to_value(value).unwrap()
}

pub fn json_file(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The path of every key in `value`, after `prefix`. The items of a list share their paths.
pub fn keys(prefix: &str, value: &Value) -> BTreeSet<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| keys(&format!("{prefix}/{key}"), value)).collect()
        }
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(|item| keys(prefix, item)).collect(),
        _ => [prefix.to_owned()].into(),
    }
}

/// Runs the command in a directory, with arguments that are parted by spaces.
pub fn run(directory: &TempDir, arguments: &str) -> Output {
    Command::new(PROGRAM).current_dir(directory).args(arguments.split(' ')).output().unwrap()
}

#[track_caller]
pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Asserts that all of `expected` is in `actual`, reals to the six decimals that GTaP may print.
#[track_caller]
pub fn assert_within(expected: &Value, actual: &Value) {
    if let Some(difference) = difference(expected, actual) {
        panic!("at {difference}");
    }
}

fn difference(expected: &Value, actual: &Value) -> Option<String> {
    let inside = |key: &dyn std::fmt::Display, a, b| difference(a, b).map(|rest| format!("/{key}{rest}"));
    match (expected, actual) {
        (Value::Object(keys), Value::Object(found)) => keys.iter().find_map(|(key, value)| match found.get(key) {
            Some(found) => inside(key, value, found),
            None => Some(format!("/{key}: missing")),
        }),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => (0..a.len()).find_map(|i| inside(&i, &a[i], &b[i])),
        _ => {
            let close = |(a, b): (f64, f64)| (a - b).abs() <= 1e-6 + 1e-9 * a.abs();
            let same = expected == actual || expected.as_f64().zip(actual.as_f64()).is_some_and(close);
            (!same).then(|| format!(": expected {expected}, found {actual}"))
        }
    }
}
