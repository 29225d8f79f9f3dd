//! `cargo xtask test`: every test that this machine can run.

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Built};
use crate::gpu::{self, Variant};
use crate::libtest::Tests;
use crate::process::Run;
use crate::steps::{Outcome, Step};
use crate::workspace::{PROFILE, SPAN, SUITE, Workspace};
use crate::{install, mpi, newest, ptx, releases, tools, viewers, wheel};

pub const STEPS: &[Step] = &[
    Step { name: "host", about: "the workspace's tests, loom's among them, with no features", run: host },
    Step { name: "profiling", about: "the suite with `profiling`, which changes no schedule", run: profiling },
    Step { name: "build", about: "gtap-build's tests that compile for the GPU", run: build },
    Step { name: "ptx", about: "every task package's PTX", run: ptx::check },
    Step { name: "driver", about: "the GPU back end against a mock, and with no driver", run: driver },
    Step { name: "install", about: "the tutorial, from a git URL and from the packaged crates", run: install::check },
    Step { name: "releases", about: "each release's examples and tutorial, on today's crates", run: releases::check },
    Step { name: "newest", about: "the tutorial, with the newest Rust, in both build layouts", run: newest::check },
    Step { name: "viewers", about: "profiles in Chromium, Firefox and Python", run: viewers },
    Step { name: "wheel", about: "the example wheel, with NumPy", run: wheel::check },
    Step { name: "mpi", about: "searches on 1 to 8 ranks, and on one that dies", run: mpi::check },
    Step { name: "gpu", about: "the GPU tests, with and without `profiling`", run: gpu },
];

/// The steps that mostly compile for the GPU, and use nothing that the others build.
pub const BESIDE: &[&str] = &["ptx", "newest"];

fn host(_: &Workspace) -> Result<Outcome> {
    cargo::command("test").args(["--workspace", "--no-fail-fast"]).run()?;
    Ok(Outcome::Passed)
}

fn profiling(workspace: &Workspace) -> Result<Outcome> {
    let (plain, recording) =
        (&["--workspace"][..], &["--package", SUITE, "--package", SPAN, "--features=profiling"][..]);
    // The step `host` has tried the simulation's full number of seeds, and below this one compares its schedules.
    cargo::command("test").args(recording).env("GTAP_SEEDS", "20").run()?;
    let (plain, recording) = (schedules(workspace, plain)?, schedules(workspace, recording)?);
    ensure!(plain == recording, "the recorder changes the scheduler's decisions:\n{plain}\n{recording}");
    Ok(Outcome::Passed)
}

/// The counts of some simulated runs, in the build of the suite that `selection` gives.
fn schedules(workspace: &Workspace, selection: &[&str]) -> Result<String> {
    let built = Built::by(cargo::command("test").args(selection).args(["--no-run", "--quiet"]))?;
    let replay = Tests { args: &["a_seed_replays_exactly", "--nocapture"], env: Vec::new() };
    let output = replay.read(&built, workspace.package(SUITE)?)?;
    let counts = output.lines().find_map(|line| line.split_once("schedules: "));
    Ok(counts.context("the simulation printed no schedules")?.1.to_owned())
}

fn build(workspace: &Workspace) -> Result<Outcome> {
    let env = vec![(tools::rust_src::VARIABLE, tools::rust_src::library()?.into())];
    run_prebuilt(workspace, "gtap-build", &Tests { args: &["--ignored"], env })
}

fn driver(_: &Workspace) -> Result<Outcome> {
    if let Some(reason) = tools::cuda::unavailable() {
        return Ok(Outcome::Skipped(reason));
    }
    let mut test = cargo::command("test");
    test.args(["--package=gtap-runtime", "--features=cuda", "--lib", "--test=driver", "--test=no_driver"]);
    test.envs(tools::cuda_env()?).env("GTAP_STUB_DRIVER", tools::cuda::stub_driver_dir()?);
    test.args(["--", "--include-ignored"]).args(tools::cuda::has_driver().then_some("--skip=with_no_driver")).run()?;
    Ok(Outcome::Passed)
}

fn viewers(workspace: &Workspace) -> Result<Outcome> {
    if let Some(reason) = viewers::unavailable() {
        return Ok(Outcome::Skipped(reason));
    }
    let env = vec![(viewers::PYTHON, viewers::python(workspace.package(PROFILE)?)?.into())];
    run_prebuilt(workspace, PROFILE, &Tests { args: &["--ignored"], env })
}

/// Runs one package's tests from the `host` step's build. Selecting just that package would
/// change its dependencies' features, and compile them again.
fn run_prebuilt(workspace: &Workspace, package: &str, tests: &Tests) -> Result<Outcome> {
    let built = Built::by(cargo::command("test").args(["--workspace", "--no-run", "--quiet"]))?;
    tests.run(&built, &[workspace.package(package)?])?;
    Ok(Outcome::Passed)
}

fn gpu(workspace: &Workspace) -> Result<Outcome> {
    if !gpu::present() {
        return Ok(Outcome::Skipped(format!("{}, so no GPU test ran", gpu::ABSENT)));
    }
    let packages = workspace.task_packages();
    for variant in Variant::ALL {
        let built = Built::by(variant.build(&packages)?.arg("--tests"))?;
        Tests { args: gpu::TESTS, env: Vec::new() }.run(&built, &packages)?;
    }
    Ok(Outcome::Passed)
}
