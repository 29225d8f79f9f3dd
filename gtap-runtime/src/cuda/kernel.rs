//! Loading a program's kernel, and planning its grid.

use std::sync::Arc;

use gtap_kernels::__private::Parts;
use gtap_kernels::abi::{Launch, Shape};

use super::api::{Handle, call, get};
use super::context::{Context, Owned};
use super::grid::{Fitter, Limits};
use super::module::{self, Target};
use super::run::{Function, GpuRun};
use super::symbols::{c_string, read_global};
use crate::backend::{Kernel, Runnable};
use crate::error::{Error, Result};
use crate::settings::Config;
use crate::settings::plan::{self, Plan};

const FUNCTION_REGISTERS: u32 = 4;
const FUNCTION_DYNAMIC_SHARED: u32 = 8;

pub struct GpuKernel {
    module: Arc<Owned>,
    function: Handle,
    shape: Shape,
    plan: Plan,
    stack_bytes: usize,
}

/// The context is current.
pub fn load(
    context: &Arc<Context>,
    target: Target,
    limits: Limits,
    program: &Parts,
    config: &Config,
) -> Result<GpuKernel> {
    let registers = plan::register_limit(config, &program.shape, limits.shared_bytes);
    let module = module::load(context, target, program, registers, config.profile_span)?;
    let (function, shape) = find_kernel(&module, program)?;
    let stack_bytes = super::stack::reserve(&module, function, program.entry, config.stack_size)?;
    // SAFETY: the function is live, and the calls only write their results.
    let registers: i32 = unsafe {
        call!(cuFuncSetAttribute(function, FUNCTION_DYNAMIC_SHARED, limits.shared_bytes as i32))?;
        get!(cuFuncGetAttribute(FUNCTION_REGISTERS, function))?
    };
    // SAFETY: the module keeps the function live, and the call only writes its result. A block that the
    // function cannot have gives an error or zero.
    let occupancy = |threads: u32, shared: u32| unsafe {
        get!(cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads as i32, shared as usize))
            .map_or(0, |blocks: i32| blocks as u32)
    };
    let (registers, local_bytes) = (registers as u32, super::stack::frame_bytes(function)?);
    let budget = config.budget(limits.memory_bytes)?;
    let plan =
        Fitter { config, shape: &shape, limits, budget, registers, local_bytes, occupancy: &occupancy }.plan()?;
    Ok(GpuKernel { module: Arc::new(module), function, shape, plan, stack_bytes })
}

fn find_kernel(module: &Owned, program: &Parts) -> Result<(Handle, Shape)> {
    let shape: Shape = read_global(module, &format!("{}_shape", program.entry))?.ok_or_else(|| {
        Error::load(format!(
            "it has no kernel `{}`: declare the `program!` in the package's library, not in a binary or a test",
            program.entry
        ))
    })?;
    let entry = c_string(program.entry)?;
    // SAFETY: the module is live, and the call only writes its result.
    let function = unsafe { get!(cuModuleGetFunction(module.handle, entry.as_ptr())) }?;
    // A batch's width follows the sizes of frames, which differ on the host.
    let summary = |shape: &Shape| (shape.block_mode, shape.batch == 1, shape.tasks, shape.paths, shape.profiling);
    if summary(&shape) != summary(&program.shape) {
        return Err(Error::load(
            "it lists other tasks, or has other features, than the host's: give both targets the same `program!`, and set `profiling` on gtap-runtime",
        ));
    }
    Ok((function, shape))
}

impl Kernel for GpuKernel {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn plan(&self) -> Plan {
        self.plan
    }

    fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    fn prepare(&self, launch: &Launch, captured: bool) -> Result<Arc<dyn Runnable>> {
        let function = Function { module: self.module.clone(), handle: self.function, geometry: self.plan.geometry };
        Ok(Arc::new(GpuRun::new(function, launch, captured)?))
    }

    #[cfg(feature = "profiling")]
    fn read_clock(&self) -> Result<crate::backend::ClockReading> {
        use gtap_kernels::__private::now_ns;

        let (context, place, bytes) = (&self.module.context, crate::backend::Place::Pinned, size_of::<[u64; 2]>());
        // SAFETY: the kernel writes two numbers to mapped memory, which is read after it has ended.
        context.with(|| unsafe {
            let (function, stream) =
                (get!(cuModuleGetFunction(self.module.handle, c"gtap_read_clock".as_ptr()))?, context.new_stream()?);
            let mut out = super::memory::allocate(context, place, bytes)?
                .ok_or(Error::OutOfMemory { bytes: bytes as u64, purpose: "pinned memory for the clock" })?;
            let mut parameters = [(&raw mut out).cast()];
            let before = now_ns();
            let ran =
                call!(cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, stream.handle, parameters.as_mut_ptr()));
            let read = ran
                .and_then(|()| call!(cuStreamSynchronize(stream.handle)))
                .map(|()| (now_ns(), (out as *const [u64; 2]).read()));
            context.discard(super::frees::Garbage::Memory { place, address: out, bytes });
            read.map(|(after, [device, step])| crate::backend::ClockReading { before, device, after, step })
        })
    }
}
