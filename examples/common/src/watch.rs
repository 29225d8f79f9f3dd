//! The thread that attends to the user while runs go on: it shows their progress, and cancels them when interrupted.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use gtap_runtime::{Progress, Runtime};
use indicatif::{HumanCount, ProgressBar};

use crate::interrupt::Interrupt;

const POLL: Duration = Duration::from_millis(10);
const FIRST_SHOWN: Duration = Duration::from_secs(1);
const SHOWN_EVERY: Duration = Duration::from_millis(250);

pub fn watch<T>(runtime: &mut Runtime, interrupt: &Interrupt, runs: impl FnOnce(&mut Runtime) -> T) -> T {
    let (canceller, workers) = (runtime.canceller(), runtime.geometry().workers);
    // It is hidden unless stderr is a terminal.
    let line = if runtime.team().rank() == 0 { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    let monitor = (!line.is_hidden()).then(|| runtime.monitor());
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut show_at = Instant::now() + FIRST_SHOWN;
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                // Cancelling misses a run that is about to start, so it is repeated.
                if interrupt.is_pressed() {
                    canceller.cancel();
                }
                if let Some(monitor) = monitor.as_ref().filter(|_| show_at <= Instant::now()) {
                    monitor.progress().inspect(|progress| line.set_message(describe(progress, workers)));
                    line.tick();
                    show_at = Instant::now() + SHOWN_EVERY;
                }
            }
            line.finish_and_clear();
        });
        let _running = running;
        interrupt.defer(|| runs(runtime))
    })
}

fn describe(progress: &Progress, workers: u32) -> String {
    let (count, unit) = if progress.nodes > 0 { (progress.nodes, "nodes") } else { (progress.tasks, "tasks") };
    let parts = [
        Some(format!("{} s: {} {unit}", progress.elapsed.as_secs(), HumanCount(count))),
        Some(format!("{:.1e}/s", progress.rate)),
        Some(format!("{}/{workers} busy", progress.busy_workers)),
        progress.best.map(|best| format!("best {best}")),
        progress.estimated_share.map(|share| format!("an estimated {:.0}% done", 100.0 * share)),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}
