//! The whole suite at its quick sizes. It fails if any row's answer is wrong.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;

fn benches(folder: &Path, arguments: &[&str]) -> Output {
    let program = match env::var_os("GTAP_BIN_DIR") {
        Some(bundled) => Path::new(&bundled).join("gtap-benches"),
        None => PathBuf::from(env!("CARGO_BIN_EXE_gtap-benches")),
    };
    Command::new(program).current_dir(folder).args(arguments).output().unwrap()
}

fn succeed(folder: &Path, arguments: &[&str]) -> String {
    let output = benches(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs the suite, and gives its table and the systems that it measured.
fn quick_run(folder: &Path, arguments: &[&str]) -> (String, Vec<String>) {
    let table = succeed(folder, &[&["--small", "--json=results.json"], arguments].concat());
    let results: Value = serde_json::from_slice(&fs::read(folder.join("results.json")).unwrap()).unwrap();
    let rows = results["rows"].as_array().unwrap().iter().filter(|row| row["measured"]["median_ms"].is_number());
    (table, rows.map(|row| row["system"].as_str().unwrap().to_owned()).collect())
}

#[test]
fn a_run_can_be_printed_again_and_plotted() {
    let folder = tempfile::tempdir().unwrap();
    let (table, systems) = quick_run(folder.path(), &["--backend=cpu", "--workers=2"]);
    assert!(["gtap", "rayon", "chili"].iter().all(|system| systems.iter().any(|measured| measured == system)));
    assert!(table.contains("\n| pagerank-rmat-6 | ") && table.contains("skipped, since it needs a GPU"), "{table}");
    // The settings are read from a `Config`'s debug form, which nothing else holds still.
    assert!(table.contains("| block_size "), "{table}");
    assert_eq!(succeed(folder.path(), &["table", "results.json"]).lines().count(), table.lines().count());
    succeed(folder.path(), &["plot", "results.json", "scaling.svg"]);
    assert_eq!(fs::read_to_string(folder.path().join("scaling.svg")).unwrap().matches("<circle").count(), 5);
}

#[test]
fn a_time_stands_beside_gtaps_its_baselines_and_its_profiled_one() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, profiling: bool, fib: f64| {
        let row = |workload: &str, system: &str, ms: f64| {
            let measured = serde_json::json!({ "median_ms": ms, "min_ms": ms, "max_ms": ms, "runs": 5 });
            serde_json::json!({ "workload": workload, "system": system, "measured": measured })
        };
        let rows = [row("fib-40", "gtap", fib), row("uts-T1XL", "gtap", 31.0), row("uts-T1XL", "flat kernel", 20.0)];
        let results =
            serde_json::json!({ "device": "a", "backend": "cuda", "cores": 1, "profiling": profiling, "rows": rows });
        fs::write(folder.path().join(name), results.to_string()).unwrap();
    };
    write("plain.json", false, 5.0);
    write("profiled.json", true, 6.0);
    let table = succeed(folder.path(), &["table", "plain.json", "--profiled=profiled.json"]);
    for expected in ["| 5.00 to 5.00 | 57.1 | 120.9 |", "| flat kernel 20.0 |", "| 5.00 | 6.00 | 20.0% |"] {
        assert!(table.contains(expected), "{expected} is not in {table}");
    }
}

#[test]
fn a_filter_chooses_rows_and_must_match_some() {
    let list = succeed(Path::new("."), &["--backend=cpu", "--list", "--no-baselines", "sort-1e8"]);
    let names = ["cilksort-1e8", "cilksort-1e8-plain", "mergesort-1e8", "mergesort-1e8-plain"];
    assert_eq!(list, names.map(|name| format!("{name} (gtap)\n")).concat());
    let output = benches(Path::new("."), &["--backend=cpu", "quicksort"]);
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("no workload matches"));
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU"]
fn the_kernels_with_no_scheduler_are_right_on_the_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let (_, systems) = quick_run(folder.path(), &["--backend=cuda", "bfs", "pagerank", "uts", "spin", "loop", "bytes"]);
    assert_eq!(systems.iter().filter(|system| *system != "gtap").count(), 4);
}
