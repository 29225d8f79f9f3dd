//! The export's files and rules.

use std::collections::BTreeSet;
use std::fs;

use gtap_profile::__private::Interval;
use gtap_profile::{ExportError, ExportOptions, Profile};
use serde_json::json;

use crate::scenarios::{block_mode, everything, with_hostile_names};
use crate::support::*;

#[test]
fn a_profile_reads_back_as_it_was() {
    for profile in [everything(), with_hostile_names(), block_mode()] {
        assert_eq!(Profile::read(exported(&profile)).unwrap(), profile);
    }
}

#[test]
fn gtaps_columns_and_keys_come_first_and_unchanged() {
    for name in ["gtap-v2-thread", "gtap-v1-block"] {
        let ours = exported(&Profile::read(fixture(name)).unwrap());
        for file in [INTERVALS, AGGREGATES] {
            let [ours, theirs] = [ours.path(), &fixture(name)].map(|path| fs::read_to_string(path.join(file)).unwrap());
            assert_eq!(ours.lines().count(), theirs.lines().count());
            assert!(
                ours.lines().zip(theirs.lines()).all(|(ours, theirs)| ours.starts_with(&format!("{theirs},"))),
                "{ours}"
            );
        }
        let mut theirs = json_file(fixture(name).join("profile.json"));
        theirs["schema_version"] = json!(2);
        let ours = json_file(ours.path().join("profile.json"));
        assert_within(&theirs, &ours);
        assert_within(&ours["task_execution"], &theirs["task_execution"]);
        assert_eq!(ours.get("label"), theirs.get("label"));
    }
}

#[test]
fn times_count_from_the_earliest_recorded_start() {
    let directory = exported(&everything());
    let intervals = fs::read_to_string(directory.path().join(INTERVALS)).unwrap();
    assert_eq!(intervals.lines().nth(1), Some("0,0,9900,32,1,0,0,1,316800"));
    assert_eq!(json_file(directory.path().join("profile.json"))["gtap_rs"]["kernel_start_ns"], -1100);
}

#[test]
fn no_name_reaches_a_csv_file() {
    let mut files = contents(exported(&with_hostile_names()).path());
    files.retain(|file, _| file.extension().unwrap() == "csv");
    assert_eq!(files.len(), 10);
    for bytes in files.values() {
        assert!(bytes.iter().skip_while(|&&byte| byte != b'\n').all(|byte| b"0123456789,-\n".contains(byte)));
    }
}

#[test]
fn the_result_counts_every_run_and_names_the_files() {
    let (parent, profile) = (scratch(), everything());
    let exported = profile.export(&ExportOptions::new(parent.path().join("a/b")).label("A-z_0.9")).unwrap();
    assert_eq!(exported.recorded_intervals, profile.runs.iter().map(|run| run.recorded_intervals()).sum::<u64>());
    assert_eq!(exported.dropped_intervals, 148);
    assert_eq!(exported.directory, parent.path().join("a/b"));
    assert!(exported.intervals_path.is_file() && exported.aggregates_path.is_file());
    assert_eq!(json_file(exported.metadata_path)["label"], "A-z_0.9");
    assert_eq!(ExportOptions::default(), ExportOptions::new("./profile").overwrite(false));
}

#[test]
fn each_refusal_has_its_own_error_and_writes_nothing() {
    let (parent, good) = (scratch(), block_mode());
    fs::write(parent.path().join("file"), "mine").unwrap();
    let at = |name: &str| ExportOptions::new(parent.path().join(name));
    for label in ["", "two words", "a/b", "é", &"x".repeat(129)] {
        assert!(matches!(good.export(&at("new").label(label)), Err(ExportError::InvalidLabel { .. })), "{label}");
    }
    for options in [ExportOptions::new(""), at("%i/%i"), at("file"), at("file/below"), at("file/%i"), at("a\0b")] {
        assert!(matches!(good.export(&options), Err(ExportError::InvalidDirectory { .. })), "{options:?}");
    }
    assert!(matches!(Profile::default().export(&at("new")), Err(ExportError::NoData)));
    let mut overlapping = good.clone();
    overlapping.runs[0].workers[2].intervals.push(Interval::new(5, 6, 1));
    let error = overlapping.export(&at("new")).unwrap_err();
    assert!(matches!(error, ExportError::Inconsistent { .. }));
    assert_has(&error.to_string(), "block 2: interval 19 overlaps");
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 1);
}

#[test]
fn any_one_existing_file_stops_an_export_that_may_not_overwrite() {
    for file in ["profile.json", INTERVALS, AGGREGATES, "host_phases.csv"] {
        let directory = scratch();
        fs::write(directory.path().join(file), "earlier").unwrap();
        let before = contents(directory.path());
        let error = block_mode().export(&ExportOptions::new(directory.path())).unwrap_err();
        assert!(matches!(error, ExportError::AlreadyExists { path, .. } if path.ends_with(file)));
        assert_eq!(contents(directory.path()), before);
    }
}

#[test]
fn overwriting_removes_all_of_the_old_profile_and_nothing_else() {
    let directory = exported(&everything());
    let mut expected = contents(exported(&block_mode()).path());
    for file in ["notes.txt", "earlier_runs/3/timeline.png"] {
        fs::write(directory.path().join(file), "mine").unwrap();
        expected.insert(file.into(), "mine".into());
    }
    block_mode().export(&ExportOptions::new(directory.path()).overwrite(true)).unwrap();
    assert_eq!(contents(directory.path()), expected);
}

#[test]
fn racing_exports_never_share_a_number() {
    let (parent, profile) = (scratch(), block_mode());
    fs::create_dir(parent.path().join("run-2")).unwrap();
    let options = ExportOptions::new(parent.path().join("run-%i/gpu"));
    let directories: BTreeSet<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(|| profile.export(&options).unwrap().directory)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let expected = [1, 3, 4, 5, 6, 7, 8, 9].map(|number| parent.path().join(format!("run-{number}/gpu")));
    assert_eq!(directories, expected.into());
}

#[cfg(unix)]
#[test]
fn a_reader_sees_one_whole_profile_while_others_overwrite() {
    let profiles = [everything(), block_mode()];
    let directory = exported(&profiles[0]);
    let options = &ExportOptions::new(directory.path()).overwrite(true);
    std::thread::scope(|scope| {
        for profile in &profiles {
            scope.spawn(move || (0..5).for_each(|_| drop(profile.export(options).unwrap())));
        }
        (0..20).for_each(|_| assert!(profiles.contains(&Profile::read(&directory).unwrap())));
    });
}
