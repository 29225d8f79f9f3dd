//! Writes the programs of the chosen seeds, and compiles them for the GPU.

use std::path::Path;
use std::{env, fs};

use gtap_generator::{Program, Seeds};

const VARIABLE: &str = "GTAP_GENERATED_SEEDS";
const DEFAULT_SEEDS: &str = "1,105,123,141";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-env-changed={VARIABLE}");
    let seeds = env::var(VARIABLE).unwrap_or(DEFAULT_SEEDS.into());
    let Seeds(seeds) = seeds.parse().map_err(|error| format!("{VARIABLE}: {error}"))?;

    let modules = String::from_iter(seeds.iter().map(|&seed| Program::new(seed).source()));
    let cases = String::from_iter(seeds.iter().map(|seed| format!("seed_{seed}::CASE, ")));
    let list = format!("#[cfg(not(target_os = \"cuda\"))]\npub static CASES: &[crate::Case] = &[{cases}];\n");
    fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), modules + &list)?;
    gtap_build::compile_tasks();
    Ok(())
}
