//! Runs a video pipeline three ways, and compares its rates with what its stages allow.

#![forbid(unsafe_code)]

mod camera;
mod device;
mod pipeline;
mod reference;
mod stages;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, value_parser};
use example_common::{Context, Options, Result, Runner, check_all, json};
use frames::{BLOCK_SCRATCH, FRAMES};
use gtap_runtime::{Config, Runtime};

use crate::camera::Camera;
use crate::device::Device;
use crate::pipeline::{Pace, Slot};
use crate::stages::Stages;

/// Finds the edges in a stream of generated frames: one at a time, flat out, and at a camera's pace.
///
/// Frames 0, 5, 7 and the last are checked against a sequential version each time. The kernel's
/// time and profile are those of a warm-up frame.
#[derive(Parser)]
struct Arguments {
    /// The number of frames
    #[arg(long, value_name = "N", default_value_t = 900, value_parser = value_parser!(u32).range(1..))]
    frames: u32,
    /// The pixels of a row
    #[arg(long, default_value_t = 1920, value_parser = value_parser!(u16).range(1..=16384))]
    width: u16,
    /// The rows of a frame
    #[arg(long, default_value_t = 1080, value_parser = value_parser!(u16).range(1..=16384))]
    height: u16,
    /// The camera's frames a second
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    rate: u32,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    example_common::main(run)
}

fn run(Arguments { frames, width, height, rate, options }: Arguments) -> Result<()> {
    let camera = Camera::new(width.into(), height.into());
    let checked = [0, 5, 7, frames - 1].into_iter().filter(|&number| number < frames);
    let expected = BTreeMap::from_iter(checked.map(|number| (number, reference::edges(&camera, number))));
    let mut runner = Runner::new(FRAMES, Config::default().block_scratch(BLOCK_SCRATCH), &options)?;
    let (mut device, mut ring) = runner.measure(|runtime| warm_up(runtime, &camera))?;
    let stages = Stages::measure(&camera, &mut device, &mut ring, frames.min(200))?;

    let mut pass = |pace| Pass::run(&camera, &mut device, &mut ring, (frames, pace), &expected);
    let (synchronous, burst) = (pass(Pace::Synchronous)?, pass(Pace::Burst)?);
    let paced = pass(Pace::Every(Duration::from_secs(1) / rate))?;
    let microseconds = |time: Duration| rounded(time.as_secs_f64() * 1e6);
    runner.report(json!({
        "stage_produce_us": microseconds(stages.produce),
        "stage_produce_in_burst_us": microseconds(burst.filling / frames),
        "stage_upload_us": microseconds(stages.upload),
        "stage_compute_us": microseconds(stages.compute),
        "stage_download_us": microseconds(stages.download),
        "rate_ceiling": rounded(stages.ceiling()),
        "rate_synchronous": rounded(synchronous.rate),
        "rate_burst": rounded(burst.rate),
        "rate_paced": rounded(paced.rate),
        "burst_percent_of_ceiling": rounded(100.0 * burst.rate / stages.ceiling()),
        "dropped": frames - paced.delivered,
        "checked": { "synchronous": synchronous.checked, "burst": burst.checked, "paced": paced.checked },
    }))
}

/// Allocates all that the pipeline needs, and sends a frame through each set of buffers.
fn warm_up(runtime: &mut Runtime, camera: &Camera) -> gtap_runtime::Result<(Device, Vec<Slot>)> {
    let (mut device, mut ring) = (Device::new(runtime, camera)?, Slot::ring(runtime, camera)?);
    pipeline::stream((camera, &mut device), &mut ring, (2, Pace::Synchronous), |_, _| ())?;
    Ok((device, ring))
}

/// What came of one pass over all frames.
struct Pass {
    delivered: u32,
    /// Frames delivered a second.
    rate: f64,
    filling: Duration,
    /// The frames that were compared with the reference.
    checked: Vec<u32>,
}

impl Pass {
    fn run(
        camera: &Camera,
        device: &mut Device,
        ring: &mut [Slot],
        schedule: (u32, Pace),
        expected: &BTreeMap<u32, Vec<u8>>,
    ) -> Result<Self> {
        let (mut delivered, mut checked, mut wrong) = (0, Vec::new(), None);
        let times = pipeline::stream((camera, device), ring, schedule, |number, edges| {
            delivered += 1;
            let Some(expected) = expected.get(&number) else { return };
            checked.push(number);
            if edges != expected {
                wrong.get_or_insert((number, edges.to_vec()));
            }
        })?;
        if let Some((number, edges)) = wrong {
            check_all(&edges, &expected[&number]).with_context(|| format!("in frame {number}"))?;
        }
        Ok(Self { delivered, rate: f64::from(delivered) / times.total.as_secs_f64(), filling: times.filling, checked })
    }
}

fn rounded(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
