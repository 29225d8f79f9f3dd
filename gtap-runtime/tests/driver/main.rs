//! The GPU back end against a mock driver, so no GPU is used.
//!
//! The mock must have every call that the back end declares.

#![cfg(target_os = "linux")]

mod enqueueing;
mod errors;
mod freeing;
mod growing;
mod loading;
mod mock;
mod replays;
mod sharing;

use gtap_kernels::{Program, join, program, task};
use gtap_runtime::{Error, Running, Runtime};

#[task]
async fn leaves(depth: u32) -> u32 {
    if depth == 0 {
        return 1;
    }
    let (a, b) = join(leaves(depth - 1), leaves(depth - 1)).await;
    a + b
}

program!(LEAVES: leaves);

/// The program, with device code for `target`.
fn built_for(target: &str) -> Program {
    let mut program = LEAVES;
    program.parts.ptx = Some(format!("// A comment\n.version 7.0\n.target {target}\n.address_size 64\n").leak());
    program
}

/// A run that lasts until it is cancelled, as all do on the mock.
fn endless(runtime: &mut Runtime) -> Running<u32> {
    let stream = runtime.stream().unwrap();
    runtime.launch(leaves(1), &stream).unwrap()
}

#[track_caller]
fn cancel(running: Running<u32>) {
    running.cancel();
    let result = running.wait();
    assert!(matches!(result, Err(Error::Cancelled)), "{result:?}");
}
