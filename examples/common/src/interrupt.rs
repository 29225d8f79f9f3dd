//! Ctrl-C: it cancels the runs of a measurement, and at any other time ends the process.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, Result};
use gtap_runtime::Canceller;

/// What shells report for a command that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

static WATCHING: AtomicBool = AtomicBool::new(false);
static PRESSED: AtomicBool = AtomicBool::new(false);

/// Installs the handler. A process can do so once.
pub fn install(canceller: Canceller) -> Result<()> {
    let handler = move || {
        PRESSED.store(true, SeqCst);
        if !WATCHING.load(SeqCst) {
            process::exit(EXIT_CODE.into());
        }
        // A run only stops between segments, so a second Ctrl-C must be able to end a long one.
        WATCHING.store(false, SeqCst);
        let canceller = canceller.clone();
        // Cancelling misses a run that is about to start, so it is repeated.
        thread::spawn(move || {
            loop {
                canceller.cancel();
                thread::sleep(Duration::from_millis(10));
            }
        });
    };
    ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")
}

/// Whether Ctrl-C has been pressed.
pub fn pressed() -> bool {
    PRESSED.load(SeqCst)
}

/// Calls `runs`, during which the first Ctrl-C cancels.
pub fn watch<T>(runs: impl FnOnce() -> T) -> T {
    WATCHING.store(true, SeqCst);
    let outcome = runs();
    WATCHING.store(false, SeqCst);
    outcome
}
