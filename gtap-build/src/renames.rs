//! Files that tell a pass of LLVM's to rename functions, so that their callers reach those of `gtap-kernels`.
//!
//! The pass runs on each crate after that is optimised, and before the crates are linked.

use std::env;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};

/// The rustc flag that runs the pass. It does nothing in a crate that is given no file.
pub(crate) const PASS: &str = "-Cpasses=rewrite-symbols";

/// A file of renames, which lasts as long as this value.
pub(crate) struct Renames(PathBuf);

impl Renames {
    /// `None` if no folder suits it. The caller holds the lock on `device_dir`.
    pub(crate) fn write(device_dir: &Path, renames: &str) -> Result<Option<Self>> {
        // The name is in the crates' flags, so `core` is compiled again whenever it changes.
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((device_dir, renames));
        let paths = [device_dir, &env::temp_dir()].map(|dir| dir.join(format!("gtap-renames-{hash:x}.yaml")));
        let Some(path) = paths.into_iter().find(|path| survives_rustc(path)) else { return Ok(None) };
        // Only a file that we have just made is used, since others can write to the temporary folder.
        let _ = fs::remove_file(&path);
        let written = File::create_new(&path).and_then(|mut file| file.write_all(renames.as_bytes()));
        written.context(|| format!("cannot write {}", path.display()))?;
        Ok(Some(Self(path)))
    }

    /// The rustc flag that gives it to the pass.
    pub(crate) fn flag(&self) -> String {
        format!("-Cllvm-args=-rewrite-map-file={}", self.0.display())
    }
}

impl Drop for Renames {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// rustc splits LLVM's arguments at white space, and runs in a different folder for each package.
fn survives_rustc(path: &Path) -> bool {
    path.is_absolute() && path.to_str().is_some_and(|path| !path.contains(char::is_whitespace))
}
