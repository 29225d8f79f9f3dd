//! The device build: the package's library and `core`, compiled and linked into one PTX module.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::artifacts::Artifacts;
use crate::error::{Context, Result};
use crate::inputs::{self, Inputs};
use crate::libm::Libm;
use crate::outer::Outer;
use crate::package::{KERNELS, Package};
use crate::settings::Settings;
use crate::wide_casts::WideCasts;
use crate::{cargo, device_dir, read_text, renames, rust_src};

/// Overrides of the release profile. Fat LTO stands in for a linker, which this target lacks.
const PROFILE: &[&str] =
    &["opt-level=3", "lto='fat'", "codegen-units=1", "panic='abort'", "debug=false", "incremental=false"];

pub(crate) struct Compiled {
    pub(crate) ptx: String,
    pub(crate) llvm_ir: String,
    pub(crate) inputs: Inputs,
}

pub(crate) fn compile(outer: &Outer, settings: &Settings) -> Result<Compiled> {
    let package = Package::read(outer)?;
    let library = rust_src::locate(&outer.rustc, settings.rust_src.as_deref())?;
    let device_dir = device_dir::choose(&outer.out_dir, &package.build_dir);
    let _lock = lock(&device_dir)?;
    let wide_casts = WideCasts::prepare(&device_dir)?;
    let libm = Libm::prepare(&device_dir, &package.workspace_root)?;
    let mut command = command(outer, &package, settings, &libm, &library, &device_dir);
    let messages = cargo::stdout_of(command.env("CARGO_ENCODED_RUSTFLAGS", rustflags(settings, &wide_casts)));
    let messages = messages.map_err(|cause| explain_failure(cause) + wide_casts.note())?;
    let artifacts = Artifacts::parse(&messages, &device_dir)?;
    check_profiling(outer, &artifacts)?;

    let mut inputs = inputs_of(&artifacts, &device_dir)?;
    let workspace_files = ["Cargo.toml", "Cargo.lock"];
    inputs.files.extend(workspace_files.map(|name| package.workspace_root.join(name)));
    inputs.files.retain(|file| !file.starts_with(&library) && !file.starts_with(&device_dir));
    let (ptx, llvm_ir) = (read_text(&artifacts.emitted("s"))?, read_text(&artifacts.emitted("ll"))?);
    Ok(Compiled { ptx, llvm_ir, inputs })
}

/// Cargo's own lock ends when it exits; this one lasts until its output has been read.
fn lock(device_dir: &Path) -> Result<File> {
    let path = device_dir.join("gtap-build.lock");
    let file = fs::create_dir_all(device_dir).and_then(|()| File::create(&path));
    let locked = file.and_then(|file| file.lock().map(|()| file));
    locked.context(|| format!("cannot lock {}", path.display()))
}

fn command(
    outer: &Outer,
    package: &Package,
    settings: &Settings,
    libm: &Libm,
    library: &Path,
    device_dir: &Path,
) -> Command {
    let mut command = cargo::command(outer, "rustc");
    command
        .arg(format!("--package={}@{}", outer.name, outer.version))
        .args(["--lib", "--crate-type=staticlib", "--release"])
        .args(["--target=nvptx64-nvidia-cuda", "-Zbuild-std=core"])
        .args(["--quiet", "--message-format=json-render-diagnostics"])
        .arg("--no-default-features")
        .arg(format!("--features={}", features(outer, package, settings)))
        .args(PROFILE.iter().map(|setting| format!("--config=profile.release.{setting}")))
        .args(libm.arguments())
        .args(["--", "--emit=asm,llvm-ir", crate::rewrite::FLAG])
        .args(&settings.rustflags)
        .env("CARGO_TARGET_DIR", device_dir)
        .env("CARGO_BUILD_BUILD_DIR", device_dir)
        // A configured base cannot be unset, only replaced by one that `inputs_of` knows.
        .env("CARGO_BUILD_DEP_INFO_BASEDIR", device_dir)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
    command
}

fn features(outer: &Outer, package: &Package, settings: &Settings) -> String {
    let of_kernels = [("profiling", outer.profiling), ("panic-messages", settings.panic_messages)];
    let mut features = outer.features.clone();
    for (feature, _) in of_kernels.iter().filter(|(_, enabled)| *enabled) {
        features += &format!(",{}/{feature}", package.kernels);
    }
    features
}

/// Flags for every crate. A dependency may hold a `program!` too, so all get the kernel ABI.
/// Warnings are the host build's to report: here they would only bury an error.
fn rustflags(settings: &Settings, wide_casts: &WideCasts) -> String {
    // Unlike the profile's, this level also holds against a manifest's overrides for dependencies.
    let fixed = ["-Copt-level=3", "-Zcrate-attr=feature(abi_ptx)", "-Awarnings", renames::PASS].map(str::to_owned);
    [&settings.arch.flags()[..], &fixed, &wide_casts.flags()].concat().join("\x1f")
}

fn explain_failure(cause: String) -> String {
    format!(
        "the tasks did not compile for the GPU: {cause}\n\
         note: the library must be `#![no_std]`, with host-only code under \
         `#[cfg(not(target_os = \"cuda\"))]` and host-only dependencies under \
         [target.'cfg(not(target_os = \"cuda\"))'.dependencies]"
    )
}

/// The host and the kernel must agree on whether there is a recorder.
fn check_profiling(outer: &Outer, artifacts: &Artifacts) -> Result<()> {
    if artifacts.kernels_profile && !outer.profiling {
        return Err(format!(
            "`profiling` is on for {KERNELS} but off for gtap-runtime\n\
             help: turn it on for gtap-runtime only, and {KERNELS} will follow"
        ));
    }
    Ok(())
}

fn inputs_of(artifacts: &Artifacts, device_dir: &Path) -> Result<Inputs> {
    let sources = inputs::files_in(&read_text(&artifacts.cargo_dep_info())?);
    let files = sources.iter().map(|source| device_dir.join(source)).chain(artifacts.manifests());
    let mut inputs = Inputs { files: files.collect(), ..Inputs::default() };
    for dep_info in artifacts.rustc_dep_infos() {
        let dep_info = read_text(&dep_info)?;
        let variables = inputs::variables_in(&dep_info).filter(|name| !cargo::belongs_to_host(name));
        inputs.variables.extend(variables.map(str::to_owned));
    }
    Ok(inputs)
}
