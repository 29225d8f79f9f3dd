//! Runs cargo, and reads what it built from its JSON messages.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use crate::process::Run;
use crate::workspace::{self, Package};

pub fn program() -> PathBuf {
    env::var_os("CARGO").unwrap_or("cargo".into()).into()
}

pub fn command(subcommand: &str) -> Command {
    let mut command = Command::new(program());
    command.current_dir(workspace::root()).arg(subcommand);
    command
}

/// The arguments that select `packages`.
pub fn select(packages: &[&Package]) -> Vec<String> {
    packages.iter().map(|package| format!("--package={}", package.name)).collect()
}

/// The arguments that turn on `features` in each of `packages`.
pub fn enable(packages: &[&Package], features: &[&str]) -> Vec<String> {
    let pairs = packages.iter().flat_map(|package| features.iter().map(|each| (&package.name, each)));
    pairs.map(|(package, feature)| format!("--features={package}/{feature}")).collect()
}

/// A program or a test harness.
pub struct Executable {
    pub path: PathBuf,
    /// The target's name.
    pub name: String,
    /// The target's kind: `lib`, `bin` or `test`.
    pub kind: String,
    pub is_test: bool,
}

/// What a cargo command built, or found already built.
pub struct Built(Vec<Value>);

impl Built {
    pub fn by(command: &mut Command) -> Result<Self> {
        let messages = command.arg("--message-format=json-render-diagnostics").read()?;
        Ok(Self(messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()))
    }

    pub fn executables(&self, package: &Package) -> impl Iterator<Item = Executable> {
        self.about(package).filter_map(|message| {
            Some(Executable {
                path: message["executable"].as_str()?.into(),
                name: text(&message["target"]["name"]).to_owned(),
                kind: text(&message["target"]["kind"][0]).to_owned(),
                is_test: message["profile"]["test"] == true,
            })
        })
    }

    /// The file that `gtap-build` gave the package to embed.
    pub fn ptx(&self, package: &Package) -> Option<PathBuf> {
        let mut variables = self.about(package).flat_map(|message| items(&message["env"]));
        variables.find(|pair| pair[0] == "GTAP_PTX").map(|pair| text(&pair[1]).into())
    }

    fn about(&self, package: &Package) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(|message| message["package_id"] == package.id)
    }
}

/// The elements of a JSON array; none if the field is absent.
pub fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}
