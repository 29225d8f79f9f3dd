//! The standard library's source, at exactly the version of the rustc in use.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::conda::Pinned;
use crate::process::{self, Run};
use crate::workspace;

/// Where `gtap-build` looks first.
pub const VARIABLE: &str = "GTAP_RUST_SRC";
const LIBRARY: &str = "lib/rustlib/src/rust/library";
const RUSTUP_SECONDS: u32 = 120;

/// Packages that leave the toolchain as it is. Without one, or a client for it, rustup adds the source.
const PINNED: &[&str] = &["rust-src-1.95.0-unix_1", "rust-src-1.96.0-unix_0"];

/// The `library` folder.
pub fn library() -> Result<PathBuf> {
    // A value from an earlier `cargo xtask env` may be for another rustc, so it is found anew.
    let chosen = env::var_os(VARIABLE).map(PathBuf::from).filter(|dir| is_users_choice(dir));
    if let Some(chosen) = chosen {
        return Ok(Some(chosen.join(LIBRARY)).filter(|dir| dir.is_dir()).unwrap_or(chosen));
    }
    let installed = Path::new(rustc("--print=sysroot")?.trim_end()).join(LIBRARY);
    if installed.join("core").is_dir() {
        return Ok(installed);
    }
    let version = rustc("--version")?;
    match pinned(&version).filter(Pinned::is_within_reach) {
        Some(package) => package.fetch(),
        None => add_with_rustup(version.trim_end()).map(|()| installed),
    }
}

fn is_users_choice(dir: &Path) -> bool {
    !dir.as_os_str().is_empty() && !dir.starts_with(super::dir())
}

/// The package for what `rustc --version` printed.
fn pinned(version: &str) -> Option<Pinned> {
    let prefix = format!("rust-src-{}-unix", version.split_whitespace().nth(1)?);
    let name = PINNED.iter().find(|name| name.starts_with(&prefix))?;
    Some(Pinned { name, wanted: LIBRARY })
}

fn add_with_rustup(version: &str) -> Result<()> {
    let mut rustup = process::limited("rustup", RUSTUP_SECONDS);
    rustup.current_dir(workspace::root()).args(["component", "add", "rust-src"]);
    rustup
        .read()
        .map(drop)
        .with_context(|| format!("cannot get rust-src for {version}; install it, or set {VARIABLE} to its `library`"))
}

fn rustc(arg: &str) -> Result<String> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    Command::new(rustc).current_dir(workspace::root()).arg(arg).read()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_release_is_taken() {
        let name = |version| pinned(version).map(|package| package.name);
        assert_eq!(name("rustc 1.96.0 (0 2026-05-25)"), Some("rust-src-1.96.0-unix_0"));
        assert_eq!(name("rustc 1.96.0-nightly (0 2026-03-01)"), None);
        assert_eq!(name("rustc 1.95.1 (0 2026-05-01)"), None);
    }
}
