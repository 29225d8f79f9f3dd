//! Choosing the rows, preparing their inputs, and running them one by one.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Instant;
use std::{env, thread};

use anyhow::{Result, bail, ensure};
use gtap_runtime::{Backend, Error, Runtime};

use crate::arguments::Run;
use crate::bench::{Bench, Rig};
use crate::results::{GTAP, Results};
use crate::{profiled, report, workloads};

pub fn list(run: &Run) -> Result<String> {
    let (_, rig) = open(run)?;
    Ok(choose(run, &rig)?.iter().map(|bench| format!("{} ({})\n", bench.workload, bench.system)).collect())
}

pub fn run(run: &Run) -> Result<Results> {
    // This runtime keeps the GPU's context alive between rows.
    let (runtime, rig) = open(run)?;
    let mut results = empty_results(&runtime);
    ensure!(run.profile.is_none() || results.profiling, "--profile needs a build with `--features profiling`");
    ensure!(
        run.small || rig.device.backend == Backend::Cuda || !run.choice.filters.is_empty(),
        "the whole suite would take hours on {}: pass --small, or name some workloads",
        rig.device
    );
    let save = |results: &Results| run.json.as_ref().map_or(Ok(()), |path| results.write(path));
    save(&results)?;
    let (benches, start) = (choose(run, &rig)?, Instant::now());
    prepare(&benches, &rig);
    eprintln!("[{:5.1} s] prepared the inputs, on {}", start.elapsed().as_secs_f64(), rig.device);
    for bench in benches {
        let row = bench.run(&rig);
        eprintln!("[{:5.1} s] {}", start.elapsed().as_secs_f64(), report::line(&row));
        results.rows.push(row);
        save(&results)?;
    }
    profiled::add_rows(run, &mut results)?;
    save(&results).map(|()| results)
}

fn open(run: &Run) -> Result<(Runtime, Rig)> {
    let runtime = match Runtime::new(fib::FIB, run.settings.config()) {
        Err(Error::CudaDisabled) => bail!("the GPU's rows need a build with `--features cuda`"),
        runtime => runtime?,
    };
    let (device, full_grid) = (runtime.device().clone(), runtime.geometry().workers);
    Ok((runtime, Rig { device, settings: run.settings, small: run.small, profiles: run.profile.clone(), full_grid }))
}

/// gtap's rows come first, while the CUDA baselines compile.
fn choose(run: &Run, rig: &Rig) -> Result<Vec<Bench>> {
    let mut benches = workloads::all(rig);
    benches.retain(|bench| run.choice.includes(bench));
    ensure!(!benches.is_empty(), "no workload matches {:?}; --list alone names them all", run.choice.filters);
    benches.sort_by_key(|bench| bench.system != GTAP);
    Ok(benches)
}

/// Makes the inputs, and has the driver compile all PTX into its cache.
///
/// The driver compiles one module at a time in a process, so each gets a process of its own.
fn prepare(benches: &[Bench], rig: &Rig) {
    let codes = benches.iter().filter(|_| rig.device.backend == Backend::Cuda).filter_map(|bench| bench.code.as_ref());
    let names = BTreeSet::from_iter(codes.map(|code| &code.name));
    thread::scope(|scope| {
        for preparation in benches.iter().flat_map(|bench| bench.preparations.clone()) {
            scope.spawn(move || preparation());
        }
        for name in names {
            // The row itself reports code that does not load.
            scope.spawn(move || {
                Command::new(env::current_exe()?)
                    .arg(format!("--only-load={name}"))
                    .args(env::args_os().skip(1))
                    .output()
            });
        }
    });
}

/// The work of one such process.
pub fn only_load(run: &Run, name: &str) -> Result<()> {
    let (_runtime, rig) = open(run)?;
    let code = choose(run, &rig)?.into_iter().filter_map(|bench| bench.code).find(|code| code.name == name);
    code.map_or(Ok(()), |code| (code.load)(&rig))
}

fn empty_results(runtime: &Runtime) -> Results {
    let device = runtime.device();
    Results {
        device: device.name.clone(),
        backend: device.backend.to_string(),
        driver: device.ordinal.and_then(|_| driver_version()),
        cuda: device.cuda_version.map(|(major, minor)| format!("{major}.{minor}")),
        cores: rayon::current_num_threads(),
        profiling: !matches!(runtime.profile(), Err(Error::ProfilingDisabled)),
        rows: Vec::new(),
    }
}

fn driver_version() -> Option<String> {
    let query = Command::new("nvidia-smi").args(["--query-gpu=driver_version", "--format=csv,noheader"]).output();
    let output = query.ok().filter(|output| output.status.success())?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)
}
