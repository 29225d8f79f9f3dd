//! The main table, task memory, and the cost of profiling.

use super::figures::{self, GTAP_MEMORY, ORIGINS, PROFILING_COSTS, ProfilingCost};
use super::number;
use crate::results::{GTAP, PROFILED, Results, Row};

pub fn table(results: &Results) -> String {
    let header = [
        "Workload",
        "gtap, ms",
        "Range",
        "GTaP published",
        "GTaP measured",
        "Baselines, ms",
        "Settings",
        "Registers",
        "Task memory, MiB",
    ];
    let rows = results.rows.iter().filter(|row| row.system == GTAP && row.series.is_none());
    let note = format!(
        "Each time is the median of runs after a warm-up, with their range. The GPU's are between CUDA events around \
         one launch; `to-host` and `cpu` rows are by the host's clock. Baselines ran in the same command. {ORIGINS}"
    );
    super::table(header, rows.map(|row| cells(results, row)), &note)
}

fn cells(results: &Results, row: &Row) -> [String; 9] {
    let (published, measured) = figures::of(&row.workload);
    let ours = row.measured();
    let usage = ours.and_then(|ours| ours.usage.as_ref());
    [
        row.workload.clone(),
        ours.map_or("failed".into(), |ours| number(ours.median_ms)),
        ours.map_or(String::new(), |ours| format!("{} to {}", number(ours.min_ms), number(ours.max_ms))),
        published.into(),
        measured.into(),
        baselines(results, &row.workload),
        usage.map_or(String::new(), |usage| usage.settings.join(", ")),
        usage.and_then(|usage| usage.registers).map_or(String::new(), |registers| registers.to_string()),
        usage.map_or(String::new(), |usage| format!("{:.1}", mebibytes(usage.used_bytes))),
    ]
}

fn baselines(results: &Results, workload: &str) -> String {
    let rows = results.rows.iter().filter(|row| row.workload == workload && ![GTAP, PROFILED].contains(&&*row.system));
    Vec::from_iter(rows.filter_map(|row| Some(format!("{} {}", row.system, number(row.measured()?.median_ms)))))
        .join("; ")
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

pub fn memory(results: &Results) -> String {
    let usages = results.rows.iter().filter_map(|row| Some((&row.workload, row.measured()?.usage.as_ref()?)));
    let Some((workload, most)) = usages.max_by_key(|(_, usage)| usage.used_bytes) else { return String::new() };
    format!(
        "Task memory: {workload} touched the most, {:.1} MiB of the {:.0} that its runtime held. \
         {GTAP_MEMORY}.\n",
        mebibytes(most.used_bytes),
        mebibytes(most.runtime_bytes),
    )
}

pub fn profiling(results: &Results) -> String {
    let rows = results.rows.iter().filter(|row| row.system == PROFILED).filter_map(|row| {
        let (plain, profiled) = (results.median_ms(&row.workload, GTAP)?, row.measured()?.median_ms);
        let (percent, known) = (100.0 * (profiled / plain - 1.0), cost_of(&row.workload));
        Some([
            row.workload.clone(),
            number(plain),
            number(profiled),
            format!("{percent:.1}%"),
            known.map_or("", |known| known.gtap_measured).into(),
        ])
    });
    let header = ["Workload", "Plain, ms", "Profiling, ms", "Cost", "GTaP measured"];
    super::table(header, rows, "The cost of profiling compares two builds of the suite, with the feature off and on.")
}

fn cost_of(workload: &str) -> Option<&'static ProfilingCost> {
    PROFILING_COSTS.iter().find(|cost| cost.workload == workload)
}
