//! The workspace's packages, as cargo sees them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cargo::{self, items, text};
use crate::process::Run;

pub const BENCHES: &str = "gtap-benches";
pub const FIB: &str = "fib";
pub const KERNELS: &str = "gtap-kernels";
pub const PROFILE: &str = "gtap-profile";
pub const SPAN: &str = "gtap-suite-span";
pub const SUITE: &str = "gtap-suite";

const DEBUG_LEVEL: &str = "CARGO_PROFILE_DEV_DEBUG";

pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Gives the packages in `dir` this workspace's versions of their dependencies.
pub fn copy_lock_file(dir: &Path) -> Result<()> {
    fs::copy(root().join("Cargo.lock"), dir.join("Cargo.lock")).map(drop).context("cannot copy Cargo.lock")
}

pub struct Workspace {
    pub target_dir: PathBuf,
    pub packages: Vec<Package>,
}

pub struct Package {
    pub id: String,
    pub name: String,
    pub dir: PathBuf,
    /// Whether it has a `cuda` feature and a build script that uses `gtap-build`.
    pub has_tasks: bool,
    dependencies: Vec<String>,
}

impl Workspace {
    pub fn load() -> Result<Self> {
        Self::at(root())
    }

    /// The workspace, or lone package, in `dir`.
    pub fn at(dir: &Path) -> Result<Self> {
        let json = cargo::command("metadata").current_dir(dir).args(["--no-deps", "--format-version=1"]).read()?;
        let metadata: Value = serde_json::from_str(&json)?;
        Ok(Self {
            target_dir: text(&metadata["target_directory"]).into(),
            packages: items(&metadata["packages"]).map(Package::from_json).collect(),
        })
    }

    pub fn package(&self, name: &str) -> Result<&Package> {
        let package = self.packages.iter().find(|package| package.name == name);
        package.with_context(|| format!("the workspace has no package `{name}`"))
    }

    /// A cargo command on the packages in `dir`, which are not members. With this workspace's build
    /// folder, profile and lock file, it reuses most dependencies' builds.
    pub fn cargo_in(&self, dir: &Path, subcommand: &str) -> Command {
        let mut command = cargo::command(subcommand);
        command.current_dir(dir).env("CARGO_BUILD_BUILD_DIR", &self.target_dir);
        // With another level than this workspace is built with, no dependency's build would be shared.
        let debug = env::var_os(DEBUG_LEVEL).unwrap_or("line-tables-only".into());
        command.env("CARGO_TARGET_DIR", dir.join("target")).env(DEBUG_LEVEL, debug);
        command
    }

    pub fn task_packages(&self) -> Vec<&Package> {
        self.packages.iter().filter(|package| package.has_tasks).collect()
    }
}

impl Package {
    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency == name)
    }

    fn from_json(package: &Value) -> Self {
        let uses_gtap_build = items(&package["dependencies"])
            .any(|dependency| dependency["name"] == "gtap-build" && dependency["kind"] == "build");
        Self {
            id: text(&package["id"]).to_owned(),
            name: text(&package["name"]).to_owned(),
            dir: Path::new(text(&package["manifest_path"])).with_file_name(""),
            dependencies: items(&package["dependencies"]).map(|dependency| text(&dependency["name"]).into()).collect(),
            has_tasks: uses_gtap_build && package["features"].get("cuda").is_some(),
        }
    }
}
