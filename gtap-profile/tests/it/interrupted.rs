//! Exports that run out of room, or die, partway through a file.

#![cfg(unix)]

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};

use gtap_profile::{ExportError, ExportOptions, Profile};

use crate::scenarios::{MS, block_mode, everything, serial_tail};
use crate::simulation::Recorder;
use crate::support::*;

const TARGET: &str = "GTAP_TEST_EXPORT_TO";

/// Runs the test below again, in a process whose files may not pass 16 KiB. The system kills it at
/// that size, or fails the write as a full disk would if the signal is ignored.
fn export_with_little_room(target: &Path, survive: bool) -> Output {
    let trap = if survive { "trap '' XFSZ;" } else { "" };
    Command::new("sh")
        .args(["-c", &format!("{trap} ulimit -c 0; ulimit -f 32; exec \"$0\" \"$@\"")])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", "interrupted::a_failed_write_changes_nothing"])
        .env(TARGET, target)
        .output()
        .unwrap()
}

#[test]
fn a_failed_write_changes_nothing() {
    if let Some(target) = std::env::var_os(TARGET) {
        let large = Profile::new(vec![serial_tail(&Recorder::new(200, MS))]);
        let result = large.export(&ExportOptions::new(target).overwrite(true));
        return assert!(matches!(result, Err(ExportError::Io { .. })), "{result:?}");
    }
    let directory = exported(&everything());
    let before = contents(directory.path());
    for target in [directory.path(), &directory.path().join("run-%i")] {
        assert_has(&stdout(export_with_little_room(target, true)), "1 passed");
    }
    assert_eq!(contents(directory.path()), before);
    assert!(!directory.path().join("run-1").exists());
}

#[test]
fn death_while_writing_keeps_the_old_profile_and_the_next_export_tidies_up() {
    let directory = exported(&everything());
    let files = contents(directory.path()).len();
    assert!(export_with_little_room(directory.path(), false).status.signal().is_some());
    assert!(contents(directory.path()).len() > files, "the export died before it wrote");
    assert_eq!(Profile::read(&directory).unwrap(), everything());

    block_mode().export(&ExportOptions::new(directory.path()).overwrite(true)).unwrap();
    assert_eq!(contents(directory.path()), contents(exported(&block_mode()).path()));
}

#[test]
fn death_in_a_first_export_leaves_no_profile() {
    let directory = scratch();
    assert!(export_with_little_room(directory.path(), false).status.signal().is_some());
    assert_has(&Profile::read(&directory).unwrap_err().to_string(), "holds no profile");
}
