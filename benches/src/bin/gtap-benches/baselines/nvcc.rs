//! The baselines in CUDA C++, which nvcc builds in the background where it is found.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use example_common::check;
use tempfile::TempDir;

use super::NO_GPU;
use crate::bench::{Bench, Input, Rig, Skip, input};
use crate::results::Measured;

const TIMING: &str = include_str!("../../../../cuda/timing.cuh");
const SORT: &str = include_str!("../../../../cuda/sort.cu");
const STEPS: &str = include_str!("../../../../cuda/steps.cu");
const QUEENS: &str = include_str!("../../../../cuda/nqueens.cu");
const PROGRAM: &str = "baseline";

/// The folder that holds a built program.
type Built = Input<Result<TempDir>>;

pub fn queens(rig: &Rig, workload: &str, n: u32, expected: u64) -> Bench {
    let built = build(rig, QUEENS, &["-rdc=true", "-lcudadevrt"]);
    row(workload, "CUDA dynamic parallelism", built, vec![n.to_string()], move || expected)
}

/// `expected` gives the [`checksum`] of the sorted keys.
pub fn sorts(rig: &Rig, workload: &str, count: usize, expected: impl Fn() -> u64 + Clone + 'static) -> [Bench; 2] {
    let built = build(rig, SORT, &[]);
    [("CUB merge sort", "merge"), ("CUB radix sort", "radix")].map(|(system, kind)| {
        row(workload, system, built.clone(), vec![kind.into(), count.to_string()], expected.clone())
    })
}

/// Makes the rows of `steps.cu`, from a workload's name, its step, and what gives the [`checksum`] of its result.
pub fn steps(rig: &Rig, count: usize) -> impl Fn(&str, &str, Box<dyn Fn() -> u64>) -> Bench {
    let built = build(rig, STEPS, &[]);
    move |workload, step, expected| {
        let system = if step == "axpy" { "plain kernel" } else { "CUB" };
        row(workload, system, built.clone(), vec![step.into(), count.to_string()], expected)
    }
}

/// The answer that `timing.cuh` prints.
pub fn checksum(keys: &[u32]) -> u64 {
    (1..).zip(keys).fold(0, |sum, (place, &key)| sum.wrapping_add(place * u64::from(key)))
}

fn row(
    workload: &str,
    system: &'static str,
    built: Built,
    arguments: Vec<String>,
    expected: impl Fn() -> u64 + 'static,
) -> Bench {
    let early = built.clone();
    let mut bench = Bench::baseline(workload, system, move |_| {
        let folder = LazyLock::force(&built).as_ref().map_err(|error| match error.downcast_ref() {
            Some(&Skip(reason)) => Skip(reason).into(),
            None => anyhow!("{error:#}"),
        })?;
        let printed = output_of(Command::new(folder.path().join(PROGRAM)).args(&arguments))?;
        let (times, answer) = printed.trim().rsplit_once(' ').context("the baseline printed no times")?;
        check(answer.parse()?, expected())?;
        Ok(Measured::of(times.split(' ').map(str::parse).collect::<Result<_, _>>()?))
    });
    bench.preparations.push(Arc::new(move || {
        let built = early.clone();
        thread::spawn(move || _ = LazyLock::force(&built));
    }));
    bench
}

fn build(rig: &Rig, source: &'static str, flags: &'static [&str]) -> Built {
    let capability = rig.device.compute_capability;
    input(move || {
        let (major, minor) = capability.ok_or(NO_GPU)?;
        let mut nvcc = Command::new(find_nvcc().ok_or(Skip("nvcc is not on PATH or under CUDA_PATH"))?);
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        fs::write(folder.path().join("timing.cuh"), TIMING)?;
        fs::write(folder.path().join("baseline.cu"), source)?;
        nvcc.current_dir(folder.path()).args(["-O3", "-std=c++17", "baseline.cu", "-o", PROGRAM]);
        output_of(nvcc.arg(format!("-arch=sm_{major}{minor}")).args(flags)).map(|_| folder)
    })
}

fn find_nvcc() -> Option<PathBuf> {
    let toolkit = env::var_os("CUDA_PATH").unwrap_or("/usr/local/cuda".into());
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain([Path::new(&toolkit).join("bin")]);
    folders.filter_map(|folder| std::path::absolute(folder.join("nvcc")).ok()).find(|nvcc| nvcc.is_file())
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} ended with {}: {}", output.status, errors.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
