//! The time that each stage takes for a frame, when it runs alone and back to back.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use gtap_runtime::{Result, Running};

use crate::camera::Camera;
use crate::device::Device;
use crate::pipeline::{SLOTS, Slot};

pub struct Stages {
    pub produce: Duration,
    pub upload: Duration,
    pub compute: Duration,
    pub download: Duration,
}

impl Stages {
    /// Each time is the mean over `frames`.
    pub fn measure(camera: &Camera, device: &mut Device, ring: &mut [Slot], frames: u32) -> Result<Self> {
        let mut time = |step: &mut dyn FnMut(&mut Device, u32, &mut Slot) -> Result<()>| {
            let start = Instant::now();
            (0..frames).try_for_each(|number| step(device, number, &mut ring[number as usize % SLOTS]))?;
            device.synchronize().map(|()| start.elapsed() / frames)
        };
        let mut runs = VecDeque::new();
        let stages = Self {
            produce: time(&mut |_, number, slot| slot.pixels.as_mut_slice().map(|to| camera.shoot(number, to)))?,
            upload: time(&mut |device, number, slot| device.upload(number, &slot.pixels))?,
            compute: time(&mut |device, number, _| {
                runs.push_back(device.compute(number)?);
                runs.drain(..runs.len().saturating_sub(SLOTS)).try_for_each(Running::wait)
            })?,
            download: time(&mut |device, number, slot| device.download(number, &mut slot.edges))?,
        };
        runs.into_iter().try_for_each(Running::wait).map(|()| stages)
    }

    /// The frames a second if all stages overlap perfectly, which the slowest decides.
    pub fn ceiling(&self) -> f64 {
        1.0 / self.produce.max(self.upload).max(self.compute).max(self.download).as_secs_f64()
    }
}
