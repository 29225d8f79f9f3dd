//! Times the export of a large made-up profile, and the commands on it.
//!
//! `cargo bench -p gtap-profile -- [MILLIONS_OF_INTERVALS [WORKERS [DIRECTORY_TO_KEEP]]]`

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/simulation.rs"]
mod simulation;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gtap_profile::{ExportOptions, Profile};
use simulation::{Batch, Recorder};

const MEAN_CYCLE_NS: u64 = 700;

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo test --all-targets` runs this too, unoptimised and without `--bench`.
    let (flags, values): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let millions: f64 = values.first().map_or(Ok(20.0), |value| value.parse())?;
    let workers: usize = values.get(1).map_or(Ok(1584), |value| value.parse())?;
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let directory = values.get(2).map_or(scratch.path().to_owned(), PathBuf::from);

    let profile = made_up((millions * 1e6) as u64, workers);
    let started = Instant::now();
    let exported = profile.export(&ExportOptions::new(&directory))?;
    let seconds = started.elapsed().as_secs_f64();
    drop(profile);
    let megabytes = exported.intervals_path.metadata()?.len() / 1_000_000;
    println!("{} intervals of {workers} workers, {megabytes} MB", exported.recorded_intervals);
    println!("{:10}{seconds:6.2} s", "export");
    ["summary", "plot", "report"].iter().try_for_each(|command| measure(command, &directory))
}

/// Short batches of irregular lengths and sizes, as a fine-grained recursion gives.
fn made_up(intervals: u64, workers: usize) -> Profile {
    let each = intervals.div_ceil(workers as u64);
    let span_ns = each * MEAN_CYCLE_NS * 11 / 10 + 50_000;
    let mut random = fastrand::Rng::with_seed(1);
    let recorder = Recorder { capacity: each as usize, ..Recorder::new(workers, span_ns) };
    let run = recorder.record(|_, worker| {
        worker.idle_until(random.u64(..span_ns / 25));
        for _ in 0..each {
            let tasks = if random.u8(..4) == 0 { random.u8(1..32) } else { 32 };
            let batch = Batch::new(random.u16(..3), random.u64(100..900), tasks);
            worker.run(Batch { scheduling_ns: random.u64(100..300), ..batch });
        }
    });
    Profile::new(vec![run])
}

fn measure(command: &str, directory: &Path) -> Result<(), Box<dyn Error>> {
    let started = Instant::now();
    let mut child =
        Command::new(env!("CARGO_BIN_EXE_gtap-profile")).arg(command).arg(directory).stdout(Stdio::null()).spawn()?;
    let mut peak = None;
    while child.try_wait()?.is_none() {
        peak = peak_megabytes(child.id()).or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    if !child.wait()?.success() {
        return Err(format!("{command} failed").into());
    }
    let peak = peak.map_or(String::new(), |megabytes| format!("{megabytes:6} MB"));
    println!("{command:10}{:6.2} s{peak}", started.elapsed().as_secs_f64());
    Ok(())
}

/// The most memory that a process has had resident so far, on Linux.
fn peak_megabytes(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let kibibytes: u64 = status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024 / 1_000_000)
}
