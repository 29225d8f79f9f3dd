//! `cargo xtask bundle`: binaries and a run script for a GPU node that has no Rust.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::cargo::{self, Built};
use crate::gpu::{self, Variant};
use crate::libtest::Tests;
use crate::process::Run;
use crate::workspace::{self, PROFILE, Package, Workspace};
use crate::{tools, wheel};

const MAX_BYTES: u64 = 50_000_000;
const ARCHIVE: &str = "programs.tar";

/// The package of random programs. It is large, so only its plain runner is bundled.
const GENERATED: &str = "gtap-generated";
const SEEDS_VARIABLE: &str = "GTAP_GENERATED_SEEDS";
const DEFAULT_SEEDS: &str = "0..160";

#[derive(Args)]
pub struct Options {
    /// Bundle only these packages
    #[arg(long, value_name = "PACKAGE,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the GPU tests
    #[arg(long)]
    no_tests: bool,
    /// Leave out the builds with `profiling`
    #[arg(long)]
    no_profiling: bool,
}

impl Options {
    fn variants(&self) -> &'static [Variant] {
        if self.no_profiling { &[Variant::Plain] } else { &Variant::ALL }
    }

    fn packages<'a>(&self, workspace: &'a Workspace) -> Result<Vec<&'a Package>> {
        let mut packages = workspace.task_packages();
        packages.extend([workspace.package(PROFILE)?, workspace.package(wheel::PACKAGE)?]);
        let known = Vec::from_iter(packages.iter().map(|package| short(&package.name)));
        for name in &self.only {
            let choices = known.join(", ");
            ensure!(known.contains(&short(name)), "cannot bundle `{name}`; choose from {choices}");
        }
        let named = |package: &Package| self.only.iter().any(|n| short(n) == short(&package.name));
        packages.retain(|package| self.only.is_empty() || named(package));
        Ok(packages)
    }
}

fn short(name: &str) -> &str {
    name.strip_prefix("gtap-").unwrap_or(name)
}

pub fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::load()?;
    let (tasks, host_only): (Vec<_>, Vec<_>) =
        options.packages(&workspace)?.into_iter().partition(|package| package.has_tasks);
    let dir = workspace::root().join("bundle");
    tools::remove_dir(&dir)?;

    let mut bytes = 0;
    for &variant in options.variants() {
        let mut tasks = tasks.clone();
        tasks.retain(|package| matches!(variant, Variant::Plain) || package.name != GENERATED);
        if !tasks.is_empty() {
            bytes += add_tasks(&dir.join(variant.name()), &tasks, variant, !options.no_tests)?;
        }
    }
    // Built apart, or its plotting features would spread to every program that exports a profile.
    for package in host_only {
        if package.name == wheel::PACKAGE {
            for &variant in options.variants() {
                bytes += wheel::bundle(package, variant, &dir.join(variant.name()).join("python"))?;
            }
            continue;
        }
        let mut build = cargo::command("build");
        build.args(["--release", "--bins"]).args(cargo::select(&[package]));
        bytes += add_programs(&dir, &Built::by(&mut build)?, package)?;
    }
    if bytes >= MAX_BYTES {
        bytes = compress(&dir)?;
    }
    let size = format!("{:.1} MB", bytes as f64 / 1e6);
    ensure!(bytes < MAX_BYTES, "the bundle is {size}, over the 50 MB limit; use --only");
    fs::copy(workspace::root().join("xtask/run.sh"), dir.join("run.sh"))?;
    println!("{} holds {size}; start with ./run.sh help", dir.display());
    Ok(())
}

/// Replaces the contents of `dir` by an archive that the run script unpacks, and returns its size.
fn compress(dir: &Path) -> Result<u64> {
    let archive = tools::dir().join(ARCHIVE);
    // Every node has gzip. xz is slower and rarer, but finds what the programs have in common.
    for compressor in ["gzip", "xz -T0 --lzma2=preset=6,dict=96MiB"] {
        Command::new("tar").args(["-I", compressor, "-cf"]).arg(&archive).arg("-C").arg(dir).arg(".").run()?;
        if fs::metadata(&archive)?.len() < MAX_BYTES {
            break;
        }
    }
    tools::remove_dir(dir)?;
    fs::create_dir(dir)?;
    fs::rename(archive, dir.join(ARCHIVE))?;
    Ok(fs::metadata(dir.join(ARCHIVE))?.len())
}

/// Adds the programs and GPU tests of `packages`, and returns their size.
fn add_tasks(dir: &Path, packages: &[&Package], variant: Variant, tests: bool) -> Result<u64> {
    let mut build = variant.build(packages)?;
    build.env(SEEDS_VARIABLE, env::var_os(SEEDS_VARIABLE).unwrap_or(DEFAULT_SEEDS.into()));
    let built = Built::by(build.args(["--lib", "--bins"]).args(tests.then_some("--tests")))?;
    let env = vec![("LD_LIBRARY_PATH", tools::cuda::stub_driver_dir()?.into())];
    let gpu_tests = Tests { args: gpu::TESTS, env };
    let mut bytes = 0;
    for package in packages {
        bytes += add_programs(&dir.join("bin"), &built, package)?;
        // A second copy of every example's tests would pass the size limit.
        if matches!(variant, Variant::Profiling) && !package.depends_on(PROFILE) || package.name == GENERATED {
            continue;
        }
        for harness in gpu_tests.harnesses(&built, package)? {
            let name = format!("{}-{}-{}", package.name, harness.kind, harness.name);
            bytes += add_stripped(&harness.path, &dir.join("tests"), &name)?;
        }
    }
    Ok(bytes)
}

fn add_programs(dir: &Path, built: &Built, package: &Package) -> Result<u64> {
    let programs = built.executables(package).filter(|executable| !executable.is_test);
    programs.map(|program| add_stripped(&program.path, dir, &program.name)).sum()
}

fn add_stripped(executable: &Path, dir: &Path, name: &str) -> Result<u64> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    let copy = dir.join(name);
    Command::new("strip").arg("-o").arg(&copy).arg(executable).run()?;
    Ok(fs::metadata(copy)?.len())
}
