//! Replacing a profile of several files as one, in a directory that may hold other files.
//!
//! 1. The new files are written and synced in a staging directory. A failure here changes nothing.
//! 2. One rename makes that directory [`COMMITTED`]. While it exists, it is the profile: the reader
//!    looks there first.
//! 3. The old files are removed, profile.json first, and the new ones linked in, profile.json last.
//!    A script that knows nothing of step 2 therefore finds a whole profile or no profile.json.
//! 4. One rename retires the committed directory.
//!
//! Step 3 can be repeated, so the next export finishes the work of one that died.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::ExportError;
use crate::format::{COMMITTED, EARLIER_RUNS, FILES};

const STAGING: &str = ".gtap-staging-";

/// Makes the files that `write` puts in a staging directory the profile in `directory`.
pub(super) fn replace(
    directory: &Path,
    overwrite: bool,
    write: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<(), ExportError> {
    // Some file systems cannot lock a directory. Exports to one directory then do not take turns,
    // and a staging directory may be a live one.
    let lock = File::open(directory).and_then(|handle| handle.lock().map(|()| handle));
    check_room(directory, overwrite)?;
    let steps = || {
        if lock.is_ok() {
            remove_abandoned(directory)?;
        }
        finish(directory)?;
        let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(directory)?;
        write(staging.path())?;
        fs::rename(staging.path(), directory.join(COMMITTED))?;
        finish(directory)
    };
    steps().map_err(ExportError::io(directory))
}

fn check_room(directory: &Path, overwrite: bool) -> Result<(), ExportError> {
    let invalid = |reason| Err(ExportError::InvalidDirectory { path: directory.to_owned(), reason });
    if directory.join(EARLIER_RUNS).is_file() {
        return invalid("a file in it is called earlier_runs, which a profile needs as a directory");
    }
    let mut existing = profile_files(directory).map_err(ExportError::io(directory))?;
    if existing.iter().any(|file| directory.join(file).is_dir()) {
        return invalid("a directory in it has the name of a profile's file");
    }
    existing.extend(directory.join(COMMITTED).exists().then(|| COMMITTED.into()));
    match existing.first() {
        Some(file) if !overwrite => Err(ExportError::AlreadyExists { path: directory.join(file) }),
        _ => Ok(()),
    }
}

fn remove_abandoned(directory: &Path) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(STAGING) && entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

/// The profile's files under `root`, relative to it, each run's profile.json before its others.
fn profile_files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut runs = vec![PathBuf::new()];
    if root.join(EARLIER_RUNS).is_dir() {
        for entry in fs::read_dir(root.join(EARLIER_RUNS))? {
            let name = entry?.file_name();
            if name.to_string_lossy().parse::<u64>().is_ok() {
                runs.push(Path::new(EARLIER_RUNS).join(name));
            }
        }
    }
    let files = runs.iter().flat_map(|run| FILES.map(|file| run.join(file)));
    Ok(files.filter(|file| root.join(file).symlink_metadata().is_ok()).collect())
}

/// One change to the directory, between any two of which the process may die.
#[derive(Debug)]
enum Step {
    Remove(PathBuf),
    Link(PathBuf),
    Retire,
}

fn finish(directory: &Path) -> io::Result<()> {
    steps(directory)?.iter().try_for_each(|step| step.take(directory))
}

fn steps(directory: &Path) -> io::Result<Vec<Step>> {
    let committed = directory.join(COMMITTED);
    if !committed.is_dir() {
        return Ok(Vec::new());
    }
    let removals = profile_files(directory)?.into_iter().map(Step::Remove);
    let links = profile_files(&committed)?.into_iter().rev().map(Step::Link);
    Ok(removals.chain(links).chain([Step::Retire]).collect())
}

impl Step {
    fn take(&self, directory: &Path) -> io::Result<()> {
        let committed = directory.join(COMMITTED);
        match self {
            Self::Remove(file) => {
                fs::remove_file(directory.join(file))?;
                // An earlier run's directory goes with its last file; others' files keep it.
                for parent in file.ancestors().skip(1).filter(|parent| *parent != Path::new("")) {
                    let _ = fs::remove_dir(directory.join(parent));
                }
                Ok(())
            }
            Self::Link(file) => {
                let (from, to) = (committed.join(file), directory.join(file));
                fs::create_dir_all(to.parent().unwrap_or(directory))?;
                fs::hard_link(&from, &to).or_else(|error| match error.kind() {
                    io::ErrorKind::AlreadyExists => Err(error),
                    _ => fs::copy(&from, &to).map(drop),
                })
            }
            Self::Retire => {
                let bin = tempfile::Builder::new().prefix(STAGING).tempdir_in(directory)?;
                fs::rename(committed, bin.path().join(COMMITTED))
            }
        }
    }
}

#[cfg(all(test, feature = "analysis"))]
mod tests {
    use super::*;
    use crate::format::METADATA;
    use crate::{ExportOptions, Interval, Mode, Profile, Run, Worker};

    /// Runs that differ in every file from those with other ids.
    fn profile(ids: &[u64]) -> Profile {
        let run = |&id: &u64| {
            let intervals = [Interval::new(0, id, 1)].into_iter().collect();
            Run { id, workers: vec![Worker { intervals, ..Worker::default() }], ..Run::new(Mode::Thread, 1, 32) }
        };
        Profile::new(ids.iter().map(run).collect())
    }

    #[test]
    fn death_after_any_step_leaves_the_new_profile_whole() {
        let (old, new, next) = (profile(&[1, 2, 3]), profile(&[2, 4]), profile(&[5]));
        // Three runs of three files go, two come, and the committed directory is retired.
        for taken in 0..=9 + 6 + 1 {
            let scratch = tempfile::tempdir().unwrap();
            let directory = scratch.path().join("profile");
            old.export(&ExportOptions::new(&directory)).unwrap();
            new.export(&ExportOptions::new(directory.join(COMMITTED))).unwrap();
            let steps = steps(&directory).unwrap();
            assert_eq!(steps.len(), 16);
            steps[..taken].iter().for_each(|step| step.take(&directory).unwrap());
            assert_eq!(Profile::read(&directory).unwrap(), new, "after {taken} steps");

            // What a script sees that knows only the plain files.
            let hidden = scratch.path().join(COMMITTED);
            let committed = fs::rename(directory.join(COMMITTED), &hidden).is_ok();
            match Profile::read(&directory) {
                Ok(seen) => assert_eq!(&seen, if taken == 0 { &old } else { &new }),
                Err(_) => assert!(!directory.join(METADATA).exists()),
            }
            if committed {
                fs::rename(&hidden, directory.join(COMMITTED)).unwrap();
            }

            let options = ExportOptions::new(&directory);
            assert!(matches!(next.export(&options), Err(ExportError::AlreadyExists { .. })));
            next.export(&options.overwrite(true)).unwrap();
            assert_eq!(Profile::read(&directory).unwrap(), next);
            assert_eq!(fs::read_dir(&directory).unwrap().count(), 3);
        }
    }
}
