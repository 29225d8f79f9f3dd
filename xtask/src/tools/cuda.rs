//! The two pieces of the CUDA toolkit in use: ptxas, and a libcuda to link against.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::conda::Pinned;
use crate::process;

/// Where `cust`'s build script looks for a toolkit.
pub const VARIABLE: &str = "CUDA_LIBRARY_PATH";

/// The folders of a toolkit that `cust` adds to the link path.
const LIBRARY_DIRS: &[&str] = &["lib64", "lib64/stubs", "targets/x86_64-linux/lib/stubs"];

const PTXAS: Pinned = Pinned {
    subdir: "linux-64",
    name: "cuda-nvcc-tools-13.0.88-he02047a_0",
    sha256: "b9cd738b3bb8eeba112c423acc3a922a6526ed6b7c72d1857cf3ade55073dc76",
    wanted: "bin/ptxas",
};

const STUB: Pinned = Pinned {
    subdir: "noarch",
    name: "cuda-driver-dev_linux-64-13.0.96-h376f20c_0",
    sha256: "00baf846f6e109df717f8b1602118ad1c46e3ba9b1864d676e420e3544d416ac",
    wanted: "targets/x86_64-linux/lib/stubs/libcuda.so",
};

/// Why this platform cannot build with the `cuda` feature, if it cannot.
pub fn unavailable() -> Option<String> {
    (!fetchable() && installed_prefix().is_none()).then(|| NOT_FETCHABLE.to_owned())
}

const NOT_FETCHABLE: &str = "the CUDA tools are fetched only on x86-64 Linux; install the toolkit and set CUDA_PATH";

fn fetchable() -> bool {
    cfg!(all(target_os = "linux", target_arch = "x86_64"))
}

fn fetch(package: &Pinned) -> Result<PathBuf> {
    ensure!(fetchable(), NOT_FETCHABLE);
    package.fetch()
}

fn toolkits() -> impl Iterator<Item = PathBuf> {
    let lists = [VARIABLE, "CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os);
    let named = lists.flat_map(|list| Vec::from_iter(env::split_paths(&list)));
    named.chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from))
}

pub fn ptxas() -> Result<PathBuf> {
    let in_toolkit = || toolkits().map(|dir| dir.join("bin/ptxas")).find(|file| file.is_file());
    process::on_path("ptxas").or_else(in_toolkit).map_or_else(|| fetch(&PTXAS), Ok)
}

fn libcuda_in(prefix: &Path) -> Option<PathBuf> {
    let mut files = LIBRARY_DIRS.iter().map(|dir| prefix.join(dir).join("libcuda.so"));
    files.find(|file| file.is_file())
}

fn installed_prefix() -> Option<PathBuf> {
    toolkits().find(|prefix| libcuda_in(prefix).is_some())
}

/// A folder in which `cust` finds a libcuda to link against.
pub fn link_prefix() -> Result<PathBuf> {
    if let Some(prefix) = installed_prefix() {
        return Ok(prefix);
    }
    let prefix = super::dir().join("cuda");
    copy_once(&fetch(&STUB)?, &prefix.join("lib64/stubs/libcuda.so"))?;
    Ok(prefix)
}

/// A folder for `LD_LIBRARY_PATH`, with which a `cuda` build starts where there is no driver.
pub fn stub_driver_dir() -> Result<PathBuf> {
    let libcuda = libcuda_in(&link_prefix()?).context("the CUDA toolkit has no libcuda.so")?;
    let dir = super::dir().join("stub-driver");
    copy_once(&libcuda, &dir.join("libcuda.so.1"))?;
    Ok(dir)
}

fn copy_once(from: &Path, to: &Path) -> Result<()> {
    if to.is_file() {
        return Ok(());
    }
    let partial = to.with_extension(std::process::id().to_string());
    fs::create_dir_all(to.with_file_name(""))
        .and_then(|()| fs::copy(from, &partial))
        .and_then(|_| fs::rename(&partial, to))
        .with_context(|| format!("cannot write {}", to.display()))
}
