//! Installs a pinned conda-forge package, through whichever conda client is on `PATH`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{self, Run};

const NO_CLIENT: &str = "there is no micromamba, mamba or conda to fetch it with";

pub struct Pinned {
    /// The package's name, version and build, joined by hyphens.
    pub name: &'static str,
    /// The file or folder that is needed.
    pub wanted: &'static str,
}

fn client() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].into_iter().find_map(process::on_path)
}

impl Pinned {
    /// Whether [`Pinned::fetch`] has, or could get, the package.
    pub fn is_within_reach(&self) -> bool {
        super::dir().join(self.name).join(self.wanted).exists() || client().is_some()
    }

    /// The path of the wanted part, which the first call fetches.
    pub fn fetch(&self) -> Result<PathBuf> {
        let dir = super::dir().join(self.name);
        if !dir.join(self.wanted).exists() {
            self.install(&dir).with_context(|| format!("cannot install {}", self.name))?;
        }
        Ok(dir.join(self.wanted))
    }

    /// The package as a client's command line names it.
    fn specification(&self) -> String {
        let mut parts = Vec::from_iter(self.name.rsplitn(3, '-'));
        parts.reverse();
        parts.join("=")
    }

    /// Installs beside `dir` and renames, so that an interrupted fetch never looks finished.
    fn install(&self, dir: &Path) -> Result<()> {
        fs::create_dir_all(super::dir())?;
        let lock = File::create(super::dir().join("lock"))?;
        lock.lock()?;
        if dir.join(self.wanted).exists() {
            return Ok(());
        }
        let partial = super::dir().join("partial");
        super::remove_dir(&partial)?;
        eprintln!("fetching {} from conda-forge", self.name);
        Command::new(client().context(NO_CLIENT)?)
            .args([
                "create",
                "--yes",
                "--quiet",
                "--no-deps",
                "--override-channels",
                "--channel=conda-forge",
                "--prefix",
            ])
            .arg(&partial)
            .arg(self.specification())
            .read()?;
        ensure!(partial.join(self.wanted).exists(), "the package has no {}", self.wanted);
        super::remove_dir(dir)?;
        Ok(fs::rename(partial, dir)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hyphens_in_a_name_are_not_separators() {
        let pinned = Pinned { name: "cuda-driver-dev_linux-64-13.0.96-h376f20c_0", wanted: "lib" };
        assert_eq!(pinned.specification(), "cuda-driver-dev_linux-64=13.0.96=h376f20c_0");
    }
}
