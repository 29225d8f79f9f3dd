//! Turning the path that the user gave into a directory that exists.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::ExportError;

const NUMBER: &str = "%i";

/// An output path, perhaps with `%i` in one of its components.
pub(super) struct Pattern<'a> {
    path: &'a Path,
    /// The position and the text of that component.
    numbered: Option<(usize, &'a str)>,
}

impl<'a> Pattern<'a> {
    pub fn new(path: &'a Path) -> Result<Self, ExportError> {
        let invalid = |reason| Err(ExportError::InvalidDirectory { path: path.to_owned(), reason });
        let numbered = path.iter().enumerate().find_map(|(position, part)| {
            part.to_str().filter(|part| part.contains(NUMBER)).map(|part| (position, part))
        });
        match path.to_string_lossy().matches(NUMBER).count() {
            0 if path.as_os_str().is_empty() => invalid("it is empty; use \".\" for the current one"),
            1 if numbered.is_none() => invalid("the name that holds %i must be UTF-8"),
            0 | 1 => Ok(Self { path, numbered }),
            _ => invalid("it may hold %i only once"),
        }
    }

    /// Creates the directory. A number belongs to whoever created its directory, and only one
    /// `mkdir` of a name succeeds, so exports that race never share one.
    pub fn create(&self) -> Result<PathBuf, ExportError> {
        let Some((position, name)) = self.numbered else {
            fs::create_dir_all(self.path).map_err(|error| self.refusal(error))?;
            return Ok(self.path.to_owned());
        };
        let parent: PathBuf = self.path.iter().take(position).collect();
        fs::create_dir_all(&parent).map_err(|error| self.refusal(error))?;
        let mut number = 1_u64;
        let mut directory = loop {
            let candidate = parent.join(name.replace(NUMBER, &number.to_string()));
            match fs::create_dir(&candidate) {
                Ok(()) => break candidate,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(self.refusal(error)),
            }
        };
        directory.extend(self.path.iter().skip(position + 1));
        fs::create_dir_all(&directory).map_err(|error| self.refusal(error))?;
        Ok(directory)
    }

    /// Frees the number of an export that failed, if its directories are empty.
    pub fn release(&self, directory: &Path) {
        if let Some((position, _)) = self.numbered {
            for created in directory.ancestors().take(self.path.iter().count() - position) {
                let _ = fs::remove_dir(created);
            }
        }
    }

    fn refusal(&self, error: io::Error) -> ExportError {
        let reason = match error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory => "it, or a parent of it, is a file",
            ErrorKind::InvalidInput | ErrorKind::InvalidFilename => "the file system does not allow this name",
            _ => return ExportError::io(self.path)(error),
        };
        ExportError::InvalidDirectory { path: self.path.to_owned(), reason }
    }
}
