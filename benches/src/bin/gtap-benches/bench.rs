//! One row of the suite: what it needs, and how it is measured.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use gtap_kernels::Program;
use gtap_runtime::{Config, DeviceInfo, ExportOptions, Runtime};

use crate::arguments::Settings;
use crate::results::{GTAP, Measured, Outcome, Row, Series, Usage};

/// An input that is made once, and only if a chosen row needs it.
pub type Input<T> = Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>;

pub fn input<T>(make: impl FnOnce() -> T + Send + 'static) -> Input<T> {
    Arc::new(LazyLock::new(Box::new(make)))
}

/// Where the suite runs.
pub struct Rig {
    pub device: DeviceInfo,
    pub settings: Settings,
    /// Whether every workload has its quick size.
    pub small: bool,
    /// The folder for each gtap row's profile.
    pub profiles: Option<PathBuf>,
    /// The workers that Fibonacci gets.
    pub full_grid: u32,
}

impl Rig {
    /// The real size of a workload, or its quick one.
    pub fn size<T>(&self, real: T, small: T) -> T {
        if self.small { small } else { real }
    }
}

/// The error of a row that cannot run here, and why. It is not a failure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Skip(pub &'static str);

/// PTX that the driver must compile before a row can run.
pub struct Code {
    /// The same for rows that share it.
    pub name: String,
    pub load: Load,
}

type Load = Box<dyn Fn(&Rig) -> Result<()>>;
type Measure = Box<dyn Fn(&Rig) -> Result<Measured>>;

pub struct Bench {
    pub workload: String,
    pub system: &'static str,
    pub series: Option<Series>,
    /// Work to do in parallel, before anything is timed.
    pub preparations: Vec<Arc<dyn Fn() + Send + Sync>>,
    pub code: Option<Code>,
    measure: Measure,
}

impl Bench {
    pub fn baseline(
        workload: &str,
        system: &'static str,
        measure: impl Fn(&Rig) -> Result<Measured> + 'static,
    ) -> Self {
        let (workload, measure) = (workload.into(), Box::new(measure));
        Self { workload, system, series: None, preparations: Vec::new(), code: None, measure }
    }

    /// A row of gtap's. `measure` gets a fresh runtime, and checks the answer.
    pub fn gtap(
        workload: &str,
        (program, config): (Program, Config),
        measure: impl Fn(&mut Runtime) -> Result<Measured> + 'static,
    ) -> Self {
        let (folder, same) = (workload.to_owned(), config.clone());
        let load = Box::new(move |_: &Rig| Ok(Runtime::new(program, same.clone()).map(drop)?));
        let measure = move |rig: &Rig| {
            let mut runtime = Runtime::new(program, config.clone())?;
            let measured = measure(&mut runtime)?;
            if let Some(profiles) = &rig.profiles {
                runtime.export_profile(ExportOptions::new(profiles.join(&folder)).overwrite(true))?;
            }
            Ok(Measured { usage: Some(usage(&runtime, changed(&config, &rig.settings.config()))?), ..measured })
        };
        Self { code: Some(Code { name: format!("{program:?}"), load }), ..Self::baseline(workload, GTAP, measure) }
    }

    pub fn needs<T: Send + Sync + 'static>(mut self, input: &Input<T>) -> Self {
        let input = input.clone();
        self.preparations.push(Arc::new(move || _ = LazyLock::force(&input)));
        self
    }

    pub fn in_series(mut self, series: Series) -> Self {
        self.series = Some(series);
        self
    }

    pub fn run(&self, rig: &Rig) -> Row {
        let outcome = match (self.measure)(rig) {
            Ok(measured) => Outcome::Measured(measured),
            Err(error) if error.is::<Skip>() => Outcome::Skipped(error.to_string()),
            Err(error) => Outcome::Failed(format!("{error:#}")),
        };
        Row { workload: self.workload.clone(), system: self.system.into(), series: self.series, outcome }
    }
}

/// The settings in which `config` differs from `plain`. A `Config` shows them only in its debug form.
fn changed(config: &Config, plain: &Config) -> Vec<String> {
    let [config, plain] = [config, plain].map(|config| format!("{config:?}"));
    let differing =
        config.split([',', '{', '}']).zip(plain.split([',', '{', '}'])).filter(|(ours, plain)| ours != plain);
    differing.map(|(setting, _)| setting.trim().replace("Some(", "").replace([':', ')'], "")).collect()
}

fn usage(runtime: &Runtime, settings: Vec<String>) -> Result<Usage> {
    let (geometry, stats) = (runtime.geometry(), runtime.stats().context("no task ran")?);
    Ok(Usage {
        settings,
        workers: geometry.workers,
        registers: geometry.registers,
        shared_bytes_per_block: geometry.shared_bytes,
        used_bytes: stats.used_bytes,
        runtime_bytes: stats.runtime_bytes,
        tasks: stats.tasks,
        batches: stats.batches,
        steals: stats.steals,
        overflows: stats.overflows,
    })
}
