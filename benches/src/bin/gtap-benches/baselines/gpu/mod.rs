//! Launching this crate's ordinary kernels through `cust`.

mod bfs;
mod kdtree;
mod limits;
mod pagerank;

use anyhow::Result;
use gtap_runtime::cust;
use gtap_runtime::cust::memory::{AsyncCopyDestination, DeviceCopy, DeviceSlice, LockedBuffer};
use gtap_runtime::cust::prelude::*;

use super::NO_GPU;
use crate::bench::{Bench, Code, Rig};
use crate::results::Measured;
use crate::timing::repeat;

pub fn row(workload: &str, system: &'static str, measure: impl Fn(&Gpu) -> Result<Measured> + 'static) -> Bench {
    let mut bench = Bench::baseline(workload, system, move |rig| measure(&Gpu::open(rig)?));
    bench.code = Some(Code { name: "baselines".into(), load: Box::new(|rig| Gpu::open(rig).map(drop)) });
    bench
}

/// The fields are in the order in which they must be dropped.
pub struct Gpu {
    stream: Stream,
    module: Module,
    _context: Context,
}

impl Gpu {
    fn open(rig: &Rig) -> Result<Self> {
        let ordinal = rig.device.ordinal.ok_or(NO_GPU)?;
        cust::init(CudaFlags::empty())?;
        let context = Context::new(Device::get_device(ordinal)?)?;
        let module = Module::from_ptx(include_str!(env!("GTAP_PTX")), &[])?;
        // A blocking stream, so that it waits for the uploads on the default one.
        Ok(Self { stream: Stream::new(StreamFlags::DEFAULT, None)?, module, _context: context })
    }

    /// Repeats `run`, and times what it puts on the stream by events.
    fn time(&self, mut run: impl FnMut() -> Result<()>) -> Result<Measured> {
        let (start, end) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        repeat(|| {
            start.record(&self.stream)?;
            run()?;
            end.record(&self.stream)?;
            end.synchronize()?;
            Ok(end.elapsed(&start)?)
        })
    }

    /// Reads a step's stop test, through pinned memory.
    fn read<T: DeviceCopy>(&self, from: &DeviceSlice<T>, pinned: &mut LockedBuffer<T>) -> Result<()> {
        // SAFETY: both sides are borrowed until the stream has finished.
        unsafe { from.async_copy_to(pinned, &self.stream) }?;
        Ok(self.stream.synchronize()?)
    }
}
