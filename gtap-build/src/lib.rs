#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod arch;
mod artifacts;
mod audit;
mod cargo;
mod device;
mod device_dir;
mod error;
mod inputs;
mod libm;
mod outer;
mod package;
mod parallel;
mod programs;
mod ptx;
mod renames;
mod rewrite;
mod rust_src;
mod settings;
mod wide_casts;

use std::fs;
use std::path::Path;

use error::{Context, Result};
use outer::Outer;
use settings::Settings;

/// What `cargo xtask` uses. It is not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::ptx::{Uses, words};
}

/// Compiles the package's tasks with the default settings: short for `Build::new().run()`.
///
/// ```no_run
/// // In the `main` of build.rs:
/// gtap_build::compile_tasks();
/// ```
pub fn compile_tasks() {
    Build::new().run();
}

/// Compiles the package's tasks with settings of your own.
///
/// An environment variable wins over the matching method, so that whoever builds the package
/// can change a setting without editing it.
///
/// ```no_run
/// // In the `main` of build.rs:
/// gtap_build::Build::new().arch("sm_90").panic_messages(true).run();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is compiled until `run` is called"]
#[non_exhaustive]
pub struct Build {
    arch: Option<String>,
    machine_code: Vec<String>,
    panic_messages: Option<bool>,
}

impl Build {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the oldest GPU architecture that the tasks must run on (`GTAP_ARCH`).
    ///
    /// The default is `sm_75`, whose PTX the driver also loads on every later GPU.
    pub fn arch(mut self, arch: impl Into<String>) -> Self {
        self.arch = Some(arch.into());
        self
    }

    /// Sets the architectures for which a release build embeds machine code beside the PTX (`GTAP_MACHINE_CODE`).
    ///
    /// A program then loads on those GPUs with no wait for the driver's compiler. It needs the CUDA toolkit's
    /// ptxas; without one, the build warns and embeds only the PTX. The default is none.
    ///
    /// ```no_run
    /// gtap_build::Build::new().machine_code(["sm_80", "sm_90"]).run();
    /// ```
    pub fn machine_code(mut self, archs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.machine_code = archs.into_iter().map(Into::into).collect();
        self
    }

    /// Sets whether a task that panics on the GPU reports its message as well as its file and
    /// line (`GTAP_PANIC_MESSAGES`).
    ///
    /// Formatting costs registers, so by default only debug builds do.
    pub fn panic_messages(mut self, enabled: bool) -> Self {
        self.panic_messages = Some(enabled);
        self
    }

    /// Compiles the package's library to PTX, for `program!` to embed.
    ///
    /// Does nothing unless `gtap`, or `gtap-runtime`, has its `gpu` feature on. On failure it prints the
    /// cause and ends the build script, which fails the build.
    pub fn run(self) {
        if let Err(error) = self.try_run() {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }

    fn try_run(&self) -> Result<()> {
        // A script that names no input is run again after an edit to any file of its package.
        inputs::watch_variable("DEP_GTAP_GPU");
        if outer::targets_the_device() || !outer::runtime_feature(outer::GPU)? {
            return Ok(());
        }
        let outer = Outer::from_env()?;
        let settings = Settings::resolve(self, &outer)?;
        if let Some(marker) = outer::analysis_marker() {
            inputs::watch_variable(marker);
            return embed(&outer, "// No kernels: this build only analyses the code.\n", &[]);
        }
        let compiled = device::compile(&outer, &settings)?;
        audit::check(&compiled.ptx, &compiled.llvm_ir)?;
        compiled.inputs.watch();
        embed(&outer, &rewrite::apply(&compiled.ptx, &compiled.llvm_ir)?, &settings.machine_code)
    }
}

/// Leaves `ptx` in a file, and each program's part of it in a folder beside that, where `program!` finds it.
fn embed(outer: &Outer, ptx: &str, machine_code: &[arch::Arch]) -> Result<()> {
    let path = outer.out_dir.join(format!("{}.ptx", outer.name));
    fs::write(&path, ptx).context(|| format!("cannot write {}", path.display()))?;
    programs::write(&path.with_extension("programs"), ptx, machine_code)?;
    println!("cargo:rustc-env=GTAP_PTX={}", path.display());
    Ok(())
}

fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).context(|| format!("cannot read {}", path.display()))
}
