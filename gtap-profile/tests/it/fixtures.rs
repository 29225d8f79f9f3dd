//! The profiles that every version must open. `tests/fixtures/README.md` says how to add one.

use std::fs;
use std::path::Path;

use gtap_profile::{PlotOptions, Profile, Region};
use serde_json::json;

use crate::support::*;

#[test]
fn every_fixture_opens_and_gives_its_pinned_values() {
    let entries = fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path());
    let directories: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(directories.len() >= 2);
    for directory in directories {
        println!("{}", directory.display());
        check(&directory);
    }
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
