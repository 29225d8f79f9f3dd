//! The cost of profiling: a few rows again, from this program's other build.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::arguments::Run;
use crate::report::PROFILING_COSTS;
use crate::results::{GTAP, Results};

/// Adds the rows of the profiling build, if there is one, for the workloads that `results` has.
pub fn add_rows(run: &Run, results: &mut Results) -> Result<()> {
    let names = PROFILING_COSTS.iter().map(|cost| cost.workload);
    let workloads = Vec::from_iter(names.filter(|workload| results.median_ms(workload, GTAP).is_some()));
    let wanted = !(workloads.is_empty() || results.profiling);
    let Some(program) = run.profiling_build.clone().or_else(in_the_bundle).filter(|_| wanted) else { return Ok(()) };

    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let json = folder.path().join("profiled.json");
    let mut command = Command::new(&program);
    command.args(workloads).args(["--exact", "--no-baselines", "--backend", &results.backend, "--json"]).arg(&json);
    command.args(run.settings.workers.map(|count| format!("--workers={count}")));
    command.args(run.settings.timeout.map(|seconds| format!("--timeout={seconds}")));
    // Its failures come back as rows.
    command.stdout(Stdio::null()).status().with_context(|| format!("cannot run {}", program.display()))?;
    let profiled = Results::read(&json).with_context(|| format!("{} gave no results", program.display()))?;
    ensure!(profiled.profiling, "{} was built without `--features profiling`", program.display());
    results.add_profiled(profiled);
    Ok(())
}

/// A bundle has `plain/bin` and `profiling/bin`.
fn in_the_bundle() -> Option<PathBuf> {
    let this = env::current_exe().ok()?;
    Some(this.ancestors().nth(3)?.join("profiling/bin").join(this.file_name()?)).filter(|other| other.is_file())
}
