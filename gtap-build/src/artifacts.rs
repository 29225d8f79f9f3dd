//! Finds what the device build made, from cargo's JSON messages.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::cargo::items;
use crate::error::{Context, Result};

pub(crate) struct Artifacts {
    /// The static library, under the name that cargo reports.
    archive: PathBuf,
    /// `deps/<crate>-<hash>`, to which rustc adds an extension for each kind of output.
    stem: PathBuf,
    /// The manifests of the packages that came from a path, and so may be edited.
    pub(crate) manifests: Vec<PathBuf>,
    /// Whether `gtap-kernels` was compiled with its recorder.
    pub(crate) kernels_profile: bool,
}

impl Artifacts {
    pub(crate) fn parse(messages: &str) -> Result<Self> {
        let artifacts: Vec<Value> = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|message| message["reason"] == "compiler-artifact")
            .collect();
        // The package depends on everything else, so it comes last.
        let archive = artifacts.iter().rev().find_map(archive_of);
        let archive = archive.ok_or("cargo reported no library from the device build")?;
        let stem = stem_of(&archive).context(|| format!("cannot find the PTX that goes with {}", archive.display()))?;
        Ok(Self {
            archive,
            stem,
            manifests: artifacts.iter().filter_map(local_manifest).collect(),
            kernels_profile: artifacts.iter().any(is_profiling_kernels),
        })
    }

    /// One of rustc's outputs for the package's own crate.
    pub(crate) fn emitted(&self, extension: &str) -> PathBuf {
        self.stem.with_extension(extension)
    }

    /// Cargo's list of the source files of every package that came from a path.
    pub(crate) fn dep_info(&self) -> PathBuf {
        self.archive.with_extension("d")
    }
}

fn archive_of(artifact: &Value) -> Option<PathBuf> {
    let mut names = items(&artifact["filenames"]).filter_map(Value::as_str);
    names.find(|name| name.ends_with(".a")).map(PathBuf::from)
}

fn local_manifest(artifact: &Value) -> Option<PathBuf> {
    let local = artifact["package_id"].as_str()?.starts_with("path+");
    artifact["manifest_path"].as_str().filter(|_| local).map(PathBuf::from)
}

fn is_profiling_kernels(artifact: &Value) -> bool {
    artifact["target"]["name"] == "gtap_kernels" && items(&artifact["features"]).any(|feature| feature == "profiling")
}

/// `deps` holds a set of outputs for every combination of features and flags built so far, and
/// cargo does not report which is current. It is the set whose archive `archive` is a copy of:
/// an archive's members are named after the hash, so no two are alike.
fn stem_of(archive: &Path) -> io::Result<PathBuf> {
    let bytes = fs::read(archive)?;
    for entry in fs::read_dir(archive.with_file_name("deps"))? {
        let entry = entry?;
        let name = entry.file_name();
        let stem = name.to_str().and_then(|name| name.strip_prefix("lib")?.strip_suffix(".a"));
        if let Some(stem) = stem
            && entry.metadata()?.len() == bytes.len() as u64
            && fs::read(entry.path())? == bytes
        {
            return Ok(entry.path().with_file_name(stem));
        }
    }
    Err(io::ErrorKind::NotFound.into())
}
