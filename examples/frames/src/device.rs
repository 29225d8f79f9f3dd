//! The device's half of the pipeline: three streams over two sets of buffers.
//!
//! Nothing here waits or names an event. The runtime orders the work on each buffer with events of
//! its own, so while one set computes, the other can download one frame and upload the next.

use frames::{Frame, find_edges};
use gtap_runtime::{Buffer, Graph, PinnedBuffer, Result, Running, Runtime, Stream};

use crate::camera::Camera;

/// The device's buffers for one frame, and the run captured over them.
struct Set {
    pixels: Buffer<u8>,
    edges: Buffer<u8>,
    run: Graph<()>,
}

impl Set {
    fn new(runtime: &mut Runtime, camera: &Camera) -> Result<Self> {
        let (pixels, mut edges) = (runtime.zeroed(camera.frame_len())?, runtime.zeroed(camera.frame_len())?);
        let (width, height) = (camera.width as u32, camera.height as u32);
        let frame = Frame { width, height, pixels: pixels.view(), edges: edges.cells() };
        let run = runtime.capture(find_edges(frame, frame.whole()))?;
        Ok(Self { pixels, edges, run })
    }
}

/// Each step starts on its own stream and returns at once. Frames take the sets in turn.
pub struct Device {
    sets: [Set; 2],
    uploads: Stream<'static>,
    runs: Stream<'static>,
    downloads: Stream<'static>,
}

impl Device {
    pub fn new(runtime: &mut Runtime, camera: &Camera) -> Result<Self> {
        Ok(Self {
            sets: [Set::new(runtime, camera)?, Set::new(runtime, camera)?],
            uploads: runtime.stream()?,
            runs: runtime.stream()?,
            downloads: runtime.stream()?,
        })
    }

    pub fn upload(&mut self, number: u32, pixels: &PinnedBuffer<u8>) -> Result<()> {
        self.sets[number as usize % 2].pixels.copy_from_async(pixels, &self.uploads)
    }

    pub fn compute(&self, number: u32) -> Result<Running<()>> {
        self.sets[number as usize % 2].run.replay(&self.runs)
    }

    pub fn download(&self, number: u32, edges: &mut PinnedBuffer<u8>) -> Result<()> {
        self.sets[number as usize % 2].edges.copy_to_async(edges, &self.downloads)
    }

    pub fn synchronize(&self) -> Result<()> {
        [&self.uploads, &self.runs, &self.downloads].into_iter().try_for_each(Stream::synchronize)
    }
}
