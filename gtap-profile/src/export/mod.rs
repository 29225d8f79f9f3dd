//! Writing a profile to a directory.

mod directory;
mod files;
mod install;
mod table;

use std::io;
use std::path::{Path, PathBuf};

use crate::format::{AGGREGATES, INTERVALS, METADATA};
use crate::{Profile, Run};

/// Where and how to export. The default is `./profile`, no label, and no overwriting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExportOptions {
    directory: PathBuf,
    label: Option<String>,
    overwrite: bool,
}

impl ExportOptions {
    /// Exports into `directory`, which is created with its parents. One `%i` in it becomes the
    /// first unused number from 1.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), label: None, overwrite: false }
    }

    /// Names the profile, with 1 to 128 of `A-Z a-z 0-9 . _ -`.
    #[must_use]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Whether to replace a profile that is already in the directory. Other files there are never
    /// touched.
    #[must_use]
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.overwrite = overwrite;
        self
    }
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self::new("./profile")
    }
}

/// What an export wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// Intervals written, over all runs.
    pub recorded_intervals: u64,
    /// Intervals that found their worker's buffer full, over all runs.
    pub dropped_intervals: u64,
    /// The directory, with any `%i` filled in.
    pub directory: PathBuf,
    /// Its `profile.json`.
    pub metadata_path: PathBuf,
    /// Its `task_execution_intervals.csv`.
    pub intervals_path: PathBuf,
    /// Its `task_execution_aggregates.csv`.
    pub aggregates_path: PathBuf,
}

/// Why a profile was not exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The label is empty, too long, or has a character that is not allowed.
    #[error("invalid profile label {label:?}: use 1 to 128 of A-Z a-z 0-9 . _ -")]
    #[non_exhaustive]
    InvalidLabel {
        /// The label as it was given.
        label: String,
    },
    /// The path cannot name a directory.
    #[error("invalid profile directory {path:?}: {reason}")]
    #[non_exhaustive]
    InvalidDirectory {
        /// The path as it was given.
        path: PathBuf,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A file of an earlier profile is in the way.
    #[error("{} already exists: allow overwriting, choose another directory, or put %i in its name", path.display())]
    #[non_exhaustive]
    AlreadyExists {
        /// That file.
        path: PathBuf,
    },
    /// No interval was recorded.
    #[error("no profile data to export: run a task first, with any recording delay shorter than the run")]
    NoData,
    /// The recording contradicts itself, so its files could not be read back.
    #[error("the profile is inconsistent: {reason}")]
    #[non_exhaustive]
    Inconsistent {
        /// Where, and how.
        reason: String,
    },
    /// The file system refused.
    #[error("cannot write {}: {error}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was being written.
        path: PathBuf,
        /// The system's error.
        error: io::Error,
    },
}

impl ExportError {
    fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io { path: path.to_owned(), error }
    }
}

impl Profile {
    /// Writes the profile's files: the last run in the directory itself, and each earlier one in
    /// `earlier_runs/ID`.
    ///
    /// If the disk fills or the process dies, the directory reads as the earlier profile or as the
    /// new one, never as a mixture.
    ///
    /// ```
    /// # #[cfg(feature = "analysis")] {
    /// use gtap_profile::{ExportOptions, Profile};
    ///
    /// let scratch = tempfile::tempdir()?;
    /// let options = ExportOptions::new(scratch.path().join("fib-%i")).label("fib");
    /// let exported = Profile::read("tests/fixtures/gtap-v2-thread")?.export(&options)?;
    /// assert!(exported.directory.ends_with("fib-1"));
    /// assert_eq!(exported.recorded_intervals, 5);
    /// # }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn export(&self, options: &ExportOptions) -> Result<Exported, ExportError> {
        let label = options.label.as_deref().or(self.label.as_deref());
        label.map(check_label).transpose()?;
        let pattern = directory::Pattern::new(&options.directory)?;
        let recorded_intervals = self.runs.iter().map(Run::recorded_intervals).sum();
        if recorded_intervals == 0 {
            return Err(ExportError::NoData);
        }
        self.check().map_err(|reason| ExportError::Inconsistent { reason })?;

        let directory = pattern.create()?;
        install::replace(&directory, options.overwrite, |staging| files::write(self, label, staging))
            .inspect_err(|_| pattern.release(&directory))?;
        Ok(Exported {
            recorded_intervals,
            dropped_intervals: self.runs.iter().map(Run::dropped_intervals).fold(0, u64::saturating_add),
            metadata_path: directory.join(METADATA),
            intervals_path: directory.join(INTERVALS.file),
            aggregates_path: directory.join(AGGREGATES.file),
            directory,
        })
    }
}

fn check_label(label: &str) -> Result<(), ExportError> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if (1..=128).contains(&label.len()) && label.bytes().all(allowed) {
        return Ok(());
    }
    Err(ExportError::InvalidLabel { label: label.to_owned() })
}
