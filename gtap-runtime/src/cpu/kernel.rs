//! Running a program on threads, one for each worker.

use std::sync::{Arc, OnceLock};
use std::{io, thread};

use gtap_kernels::__private::{Parts, set_fiber_stack};
use gtap_kernels::abi::{Launch, Settings, Shape, control};

use crate::backend::{Kernel, Runnable};
use crate::error::{Error, Result};
use crate::settings::Config;
use crate::settings::plan::{self, Geometry, Plan, WorkerLimit};

const STACK_BYTES: usize = 8 << 20;
/// The machine's memory, for the default budget. Only the pages that a run touches are taken.
const ASSUMED_MEMORY: u64 = 16 << 30;
const MAX_THREADS: u32 = 4096;
/// The threads of all blocks together. Each one's stack takes two of the 65,530 mappings that Linux allows by default.
const MOST_FIBERS: u32 = 16_384;

pub fn cores() -> u32 {
    thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

#[derive(Clone, Copy)]
pub struct CpuKernel {
    program: Parts,
    plan: Plan,
    stack_bytes: usize,
}

impl CpuKernel {
    pub fn load(program: &Parts, config: &Config) -> Result<Self> {
        let most_by_default = MOST_FIBERS / plan::block_threads(config, &program.shape).max(1);
        let (shape, workers) = (&program.shape, config.workers.unwrap_or(cores().min(most_by_default)));
        if workers > MAX_THREADS {
            return Err(Error::setting("workers", workers, format!("at most {MAX_THREADS} on the CPU")));
        }
        let capacity = plan::capacity(config, shape, 2 * plan::FULL_DEPTH);
        let (block_size, shared_bytes) =
            (plan::block_threads(config, shape).max(32), plan::shared_bytes(config, shape, capacity, 1));
        let limited_by = if config.workers.is_some() { WorkerLimit::Setting } else { WorkerLimit::Hardware };
        let (registers, local_bytes) = (None, None);
        let geometry =
            Geometry { workers, grid_size: workers, block_size, shared_bytes, registers, local_bytes, limited_by };
        let stack_bytes = config.stack_size.unwrap_or(0).max(STACK_BYTES);
        Ok(Self {
            program: *program,
            plan: Plan { geometry, capacity, budget: config.budget(ASSUMED_MEMORY)?, sms: None },
            stack_bytes,
        })
    }
}

impl Kernel for CpuKernel {
    fn shape(&self) -> Shape {
        self.program.shape
    }

    fn plan(&self) -> Plan {
        self.plan
    }

    fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    fn prepare(&self, launch: &Launch, _captured: bool) -> Result<Arc<dyn Runnable>> {
        Ok(Arc::new(CpuRun { kernel: *self, launch: *launch }))
    }

    #[cfg(feature = "profiling")]
    fn read_clock(&self) -> Result<crate::backend::ClockReading> {
        let times = [(); 16].map(|()| gtap_kernels::__private::now_ns());
        let step = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0).min().unwrap_or(1);
        Ok(crate::backend::ClockReading { before: times[0], device: times[0], after: times[0], step })
    }
}

pub struct CpuRun {
    kernel: CpuKernel,
    launch: Launch,
}

impl Runnable for CpuRun {}

impl CpuRun {
    /// # Safety
    /// The launch's memory and the flag at `cancel` are valid, and not otherwise in use.
    pub unsafe fn run(&self, cancel: u64) -> io::Result<()> {
        let (kernel, launch) =
            (&self.kernel, &Launch { settings: Settings { cancel, ..self.launch.settings }, ..self.launch });
        // SAFETY: `plan::settings` refuses a pool with no room for its control words, and no worker runs yet.
        super::peek::unseen(|| unsafe {
            (launch.settings.pool as *mut u32).write_bytes(0, control::words(launch.settings.ring_slots) as usize)
        });
        // A run needs all of its workers, so none starts until all exist.
        let all_exist = OnceLock::<bool>::new();
        thread::scope(|scope| {
            let spawned = (0..launch.settings.workers).try_for_each(|worker| {
                let all_exist = &all_exist;
                // Rust aborts on a stack overflow, printing only the thread's name.
                let thread = thread::Builder::new()
                    .name("gtap worker, whose stack is Config::stack_size".into())
                    .stack_size(kernel.stack_bytes);
                let work = move || {
                    set_fiber_stack(kernel.stack_bytes);
                    #[cfg(target_os = "linux")]
                    if kernel.program.shape.has_joint_tasks() {
                        super::overrun::explain_on_this_thread();
                    }
                    // SAFETY: the launch's memory is this run's until `run` returns, which is after the scope has
                    // joined this thread. Each worker's number has one thread, and all of them exist.
                    all_exist.wait().then(|| unsafe { kernel.program.work(launch, worker, None) })
                };
                thread.spawn_scoped(scope, work).map(drop)
            });
            all_exist.get_or_init(|| spawned.is_ok());
            spawned
        })
    }
}
