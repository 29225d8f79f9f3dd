//! Unpacks part of a pinned conda-forge package, with no conda client.

use std::env;
use std::fs::{self, File};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::process::Run;

const CHANNEL: &str = "conda-forge";
const CHANNEL_VARIABLE: &str = "GTAP_CONDA_CHANNEL";

pub struct Pinned {
    pub subdir: &'static str,
    /// The file's name, without `.conda`.
    pub name: &'static str,
    pub sha256: &'static str,
    /// The file or folder to unpack.
    pub wanted: &'static str,
}

impl Pinned {
    /// The path of the wanted part, which the first call fetches.
    pub fn fetch(&self) -> Result<PathBuf> {
        let dir = super::dir().join(self.name);
        if !dir.join(self.wanted).exists() {
            self.install(&dir).with_context(|| format!("cannot install {}", dir.display()))?;
        }
        Ok(dir.join(self.wanted))
    }

    /// Unpacks beside `dir` and renames, so that an interrupted fetch never looks finished.
    fn install(&self, dir: &Path) -> Result<()> {
        fs::create_dir_all(super::dir())?;
        let lock = File::create(super::dir().join("lock"))?;
        lock.lock()?;
        if dir.join(self.wanted).exists() {
            return Ok(());
        }
        let partial = super::dir().join("partial");
        super::remove_dir(&partial)?;
        fs::create_dir(&partial)?;
        let archive = self.download(&partial.join("download"))?;
        self.unpack(&archive, &partial)?;
        super::remove_dir(dir)?;
        Ok(fs::rename(partial, dir)?)
    }

    fn download(&self, file: &Path) -> Result<Vec<u8>> {
        let channel = env::var(CHANNEL_VARIABLE).unwrap_or(CHANNEL.to_owned());
        let url = format!("{}/{}/{}.conda", channel.trim_end_matches('/'), self.subdir, self.name);
        eprintln!("fetching {url}");
        Command::new("curl")
            .args(["--fail", "--location", "--silent", "--show-error", "--retry", "3"])
            .args(["--connect-timeout", "20", "--speed-time", "60", "--url", &url, "--output"])
            .arg(file)
            .run()
            .with_context(|| format!("check the network, or set {CHANNEL_VARIABLE} to a mirror"))?;
        let bytes = fs::read(file)?;
        fs::remove_file(file)?;
        Ok(bytes)
    }

    /// A `.conda` file is a zip archive whose `pkg-*` member is a zstd tarball of the files.
    fn unpack(&self, archive: &[u8], into: &Path) -> Result<()> {
        let (found, pinned) = (format!("{:x}", Sha256::digest(archive)), self.sha256);
        ensure!(found == pinned, "the download's SHA-256 is {found}, not the pinned {pinned}");
        let mut zip = zip::ZipArchive::new(Cursor::new(archive))?;
        let tarball = zip.by_name(&format!("pkg-{}.tar.zst", self.name))?;
        for entry in tar::Archive::new(zstd::Decoder::new(tarball)?).entries()? {
            let mut entry = entry?;
            if entry.path()?.starts_with(self.wanted) {
                entry.unpack_in(into)?;
            }
        }
        ensure!(into.join(self.wanted).exists(), "the package has no {}", self.wanted);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_with_another_checksum_is_refused() {
        let pinned = Pinned { subdir: "noarch", name: "a-1-0", sha256: "00", wanted: "bin" };
        let into = tempfile::tempdir().unwrap();
        let error = pinned.unpack(b"something else", into.path()).unwrap_err().to_string();
        assert!(error.contains("not the pinned 00"), "{error}");
    }
}
