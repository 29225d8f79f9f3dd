//! What the device build needs to know from the package's manifest.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::cargo::{self, items, stdout_of};
use crate::error::{Context, Result};
use crate::outer::Outer;

pub(crate) const KERNELS: &str = "gtap-kernels";

pub(crate) struct Package {
    /// The name under which it depends on `gtap-kernels`.
    pub(crate) kernels: String,
    pub(crate) workspace_root: PathBuf,
}

impl Package {
    pub(crate) fn read(outer: &Outer) -> Result<Self> {
        let mut command = cargo::command(outer, "metadata");
        let json = stdout_of(command.args(["--no-deps", "--format-version=1"]))?;
        let metadata: Value = serde_json::from_str(&json).context(|| "cannot parse `cargo metadata`".into())?;
        let package = items(&metadata["packages"])
            .find(|package| package["name"] == outer.name)
            .ok_or_else(|| format!("`cargo metadata` does not list {}", outer.name))?;
        require_library(package)?;
        let workspace_root = metadata["workspace_root"].as_str().unwrap_or_default();
        Ok(Self { kernels: kernels_name(package)?, workspace_root: Path::new(workspace_root).into() })
    }
}

fn require_library(package: &Value) -> Result<()> {
    let mut kinds = items(&package["targets"]).flat_map(|target| items(&target["kind"]));
    if kinds.any(|kind| kind.as_str().is_some_and(|kind| kind.ends_with("lib"))) {
        return Ok(());
    }
    Err("this package has no library, and only a library is compiled for the GPU\n\
         help: move the tasks and `program!` to src/lib.rs, and start that file with `#![no_std]`"
        .into())
}

fn kernels_name(package: &Value) -> Result<String> {
    let dependency = items(&package["dependencies"])
        .find(|dependency| dependency["name"] == KERNELS && dependency["kind"].is_null())
        .ok_or(
            "this package does not depend directly on gtap-kernels, which task code needs\n\
             help: add gtap-kernels to Cargo.toml, under [dependencies]",
        )?;
    Ok(dependency["rename"].as_str().unwrap_or(KERNELS).to_owned())
}
