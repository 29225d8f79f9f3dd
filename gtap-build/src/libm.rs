//! Turns calls of the `libm` crate's exact functions into the GPU's instructions.
//!
//! `libm` has no option for this target, and linking inlines its routines, so the PTX is too late. Instead every
//! other crate has its calls renamed to functions of `gtap-kernels`, which linking then inlines. `libm` itself must
//! keep its names, or both would define them; only a profile can give one package flags of its own.

use std::fs;
use std::path::Path;

use crate::error::Result;
use crate::renames::Renames;

/// Matches both of rustc's manglings, and any module of `libm::math`, since releases move the functions about.
const RENAMES: &str = r"function:
  source: '^(_ZN|_RNvNtNtC[0-9A-Za-z]+_)4libm4math[0-9]+[a-z_]+[0-9]((sqrt|fma|floor|ceil|trunc|rint)f?)(17h[0-9a-f]+E)?$'
  transform: '__gtap_libm_\2'
";

/// Keeps rustc from copying a small routine into its callers, which would leave them no call to rename.
const NO_COPIES: &str = "-Zcross-crate-inline-threshold=never";

/// The file of renames. With none, `libm`'s own routines run.
pub(crate) struct Libm(Option<Renames>);

impl Libm {
    /// The caller holds the lock on `device_dir`.
    pub(crate) fn prepare(device_dir: &Path, workspace_root: &Path) -> Result<Self> {
        // LLVM crashes if two functions in one crate get the same name.
        if fs::read_to_string(workspace_root.join("Cargo.lock")).is_ok_and(|lock| has_several(&lock)) {
            return Ok(Self(None));
        }
        Renames::write(device_dir, RENAMES).map(Self)
    }

    /// The arguments for cargo.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let Some(renames) = &self.0 else { return Vec::new() };
        let flag = renames.flag().replace('\\', r"\\").replace('"', r#"\""#);
        vec![
            "-Zprofile-rustflags".to_owned(),
            format!("--config=profile.release.rustflags=[\"{flag}\"]"),
            format!("--config=profile.release.package.libm.rustflags=[\"{NO_COPIES}\"]"),
        ]
    }
}

/// Whether a lock file has more than one package called `libm`.
fn has_several(lock: &str) -> bool {
    lock.lines().filter(|&line| line == r#"name = "libm""#).count() > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_renamed_beside_a_second_libm() {
        let dir = tempfile::tempdir().unwrap();
        let renames_with = |names: [&str; 2]| {
            let packages =
                names.map(|name| format!("[[package]]\nname = \"{name}\"\ndependencies = [\n \"libm\",\n]\n"));
            fs::write(dir.path().join("Cargo.lock"), packages.concat()).unwrap();
            !Libm::prepare(dir.path(), dir.path()).unwrap().arguments().is_empty()
        };
        assert!(renames_with(["libm", "libmimalloc"]));
        assert!(!renames_with(["libm", "libm"]));
    }
}
