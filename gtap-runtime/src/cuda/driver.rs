//! A GPU as a [`Driver`].

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use gtap_kernels::__private::Parts;

use super::context::Context;
use super::frees::Garbage;
use super::mapping::Mapping;
use super::submission::{self, Submission};
use super::{api, grid, kernel, memory, module};
use crate::backend::{Command, Driver, Extensible, Fence, Kernel, Place, RawStream};
use crate::error::{Error, Result};
use crate::settings::Config;

pub struct Gpu {
    pub context: Arc<Context>,
    pub target: module::Target,
    pub limits: grid::Limits,
}

impl Driver for Gpu {
    fn check_process(&self) -> Result<()> {
        self.context.check_process()
    }

    fn allocate(&self, place: Place, bytes: usize) -> Result<Option<u64>> {
        self.context.with(|| memory::allocate(&self.context, place, bytes))
    }

    fn allocate_extensible(&self, bytes: usize, most: usize) -> Option<Box<dyn Extensible>> {
        Some(Box::new(self.context.with(|| Mapping::new(&self.context, bytes, most)).ok()?))
    }

    unsafe fn free(&self, place: Place, address: u64, bytes: usize) {
        self.context.discard(Garbage::Memory { place, address, bytes });
    }

    fn free_adopted(&self, owner: Box<dyn Any + Send>, bytes: usize) {
        self.context.discard(Garbage::Adopted { owner: ManuallyDrop::new(owner), bytes });
    }

    fn free_bytes(&self) -> Option<u64> {
        self.context.with(|| memory::free_bytes(&self.context)).ok().map(|free| free as u64)
    }

    fn new_stream(&self) -> Result<(RawStream, Box<dyn Any + Send + Sync>)> {
        let stream = self.context.with(|| self.context.new_stream())?;
        Ok((RawStream(stream.handle), Box::new(stream)))
    }

    unsafe fn submit(
        &self,
        RawStream(stream): RawStream,
        earlier: Vec<Arc<dyn Fence>>,
        commands: Vec<Command>,
    ) -> Result<Arc<dyn Fence>> {
        // SAFETY: the commands' memory is theirs until the fence is done, and the submission is that fence.
        Ok(Arc::new(unsafe { Submission::new(&self.context, stream, &earlier, &commands) }?))
    }

    fn is_capturing(&self, RawStream(stream): RawStream) -> Result<bool> {
        // SAFETY: the context is current, and a `Stream` keeps its handle live.
        self.context.with(|| unsafe { submission::is_capturing(stream) })
    }

    unsafe fn add_to_capture(&self, RawStream(stream): RawStream, commands: &[Command]) -> Result<()> {
        // SAFETY: the context is current, a `Stream` keeps its handle live, and the memory is the commands' in each replay.
        self.context.with(|| commands.iter().try_for_each(|command| unsafe { submission::issue(command, stream) }))
    }

    fn load(&self, program: &Parts, config: &Config) -> Result<Box<dyn Kernel>> {
        let shared_bytes = self.limits.shared_bytes.min(config.most_shared_bytes);
        let load =
            || kernel::load(&self.context, self.target, grid::Limits { shared_bytes, ..self.limits }, program, config);
        match self.context.with(|| memory::retry_after_freeing(&self.context, load)) {
            Ok(kernel) => Ok(Box::new(kernel)),
            Err(Error::Cuda { code: api::OUT_OF_MEMORY, description, .. }) => {
                Err(Error::load(format!("{description}: free some of the GPU's memory")))
            }
            Err(error) => Err(error),
        }
    }
}
