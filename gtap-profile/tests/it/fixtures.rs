//! The profiles that every version must open. `tests/fixtures/README.md` says how to add one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use gtap_profile::{PlotOptions, Profile, Region};
use serde_json::{Value, json};

use crate::scenarios::everything;
use crate::support::*;

fn fixtures() -> Vec<PathBuf> {
    let entries = fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path());
    let directories: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(directories.len() >= 5);
    directories
}

#[test]
fn every_fixture_opens_and_gives_its_pinned_values() {
    for directory in fixtures() {
        println!("{}", directory.display());
        check(&directory);
    }
}

/// Whatever the reader passed over or misread would be missing from a new export, or differ.
#[test]
fn every_fixture_of_gtaps_own_opens_whole() {
    let is_ours = |directory: &PathBuf| json_file(directory.join("profile.json")).get("gtap_rs").is_some();
    for directory in fixtures().into_iter().filter(is_ours) {
        let again = parsed(exported(&Profile::read(&directory).unwrap()).path());
        for (file, stated) in parsed(&directory) {
            println!("{}", directory.join(&file).display());
            assert_within(&stated, &again[&file]);
        }
    }
}

#[test]
fn the_fixtures_hold_every_file_column_and_key_of_the_format() {
    let parts = |directory: &Path| {
        let name = |file: &Path| file.file_name().unwrap().display().to_string();
        Vec::from_iter(parsed(directory).iter().flat_map(|(file, value)| keys(&name(file), value)))
    };
    let covered = BTreeSet::from_iter(fixtures().iter().flat_map(|directory| parts(directory)));
    let mut written = parts(exported(&everything()).path());
    written.retain(|part| !covered.contains(part));
    assert!(written.is_empty(), "add a fixture that has {written:?}");
}

#[test]
fn a_profile_names_its_label_and_its_runs() {
    let profile = Profile::read(fixture("cpu-every-file")).unwrap();
    assert_eq!((profile.label(), Vec::from_iter(profile.run_ids())), (Some("every-file"), vec![1, 2, 3]));
}

/// Each file of a profile. A CSV file becomes its columns, by name.
fn parsed(directory: &Path) -> BTreeMap<PathBuf, Value> {
    let parse = |text: &str| match serde_json::from_str::<Value>(text) {
        Ok(mut metadata) => {
            // A checksum is of the last column, so it changes when one is added.
            let files = metadata.pointer_mut("/gtap_rs/files").and_then(Value::as_object_mut);
            files.into_iter().flatten().for_each(|(_, check)| check["last_column_sum"] = Value::Null);
            metadata
        }
        Err(_) => {
            let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))));
            let column = |index: usize| Value::from_iter(rows[1..].iter().map(|row| row[index]));
            rows[0].iter().enumerate().map(|(index, &name)| (name, column(index))).collect()
        }
    };
    let files = contents(directory).into_iter().filter(|(file, _)| !file.ends_with("expected.json"));
    files.map(|(file, bytes)| (file, parse(str::from_utf8(&bytes).unwrap()))).collect()
}

fn check(directory: &Path) {
    let profile = Profile::read(directory).unwrap();
    profile.check().unwrap();
    let analysis = analysis(&profile);
    let found = json!({
        "first_cause": analysis.report().causes().next().unwrap().0,
        "summary": analysis.summary(),
    });

    let mut stated = json_file(directory.join("profile.json"));
    stated.as_object_mut().unwrap().retain(|key, _| key != "gtap_rs" && key != "schema_version");
    assert_within(&stated, &found["summary"]);

    let pinned = directory.join("expected.json");
    if !pinned.exists() {
        assert!(std::env::var_os("GTAP_PIN").is_some(), "no expected.json: run once with GTAP_PIN=1");
        fs::write(&pinned, format!("{found:#}\n")).unwrap();
    }
    assert_within(&json_file(pinned), &found);

    assert_eq!(analysis.plot(scratch(), &PlotOptions::default()).unwrap().len(), 3);
    analysis.write_html(&Region::default(), std::io::sink()).unwrap();
    profile.write_perfetto(&Region::default(), std::io::sink()).unwrap();
}
