//! A loaded program and its memory: what a runtime, its graphs and its runs share.

mod droppers;
mod lent;
mod outcome;
mod pool;
mod progress;
#[cfg(feature = "profiling")]
mod recording;
mod slice;
mod slots;

use std::any::{TypeId, type_name};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
pub use droppers::{Dropper, dropper};
use gtap_kernels::__private::{FunctionInfo, function_name, task_of};
use gtap_kernels::abi::{Launch, Report, Settings, VALUE_WORDS};
use gtap_kernels::{Call, Program, Task};
pub use lent::ReplayReport;
pub use outcome::Stats;
pub use progress::Progress;
pub use slots::CancelFlag;

use self::droppers::OwnedArguments;
use self::progress::Watch;
use self::slice::SliceSlot;
use self::slots::{Slot, Slots};
use crate::backend::{Command, Fence, Kernel, Place, Runnable};
use crate::device::{Allocation, Device, Stream};
use crate::error::{Error, Result};
use crate::memory;
use crate::process::fork;
use crate::process::lock::{BriefLock, Lock};
use crate::settings::{Config, plan};

pub struct Engine {
    pub device: Arc<Device>,
    pub kernel: Box<dyn Kernel>,
    pub functions: Vec<FunctionInfo>,
    pub settings: Settings,
    /// Every run uses it, which is what keeps one runtime's runs from overlapping. It is empty if the
    /// runs borrow their task memory.
    pool: Arc<Allocation>,
    slots: Slots,
    /// The flag in `settings`, which nothing raises. Only a launch in another library's graph polls it.
    _never_raised: CancelFlag,
    last: Lock<Option<Arc<Started>>>,
    /// The flags of the runs that have handles. A start that is held up in the driver does not hold this lock.
    flags: BriefLock<Vec<Weak<CancelFlag>>>,
    watch: BriefLock<Watch>,
    /// What the workers recorded in the last run, which the next one overwrites.
    #[cfg(feature = "profiling")]
    pub recording: Arc<Allocation>,
}

/// A root call that is ready to start: any number of times, unless its arguments need dropping.
pub struct Prepared {
    pub runnable: Arc<dyn Runnable>,
    pub is_captured: bool,
    /// Declared before the buffers, which must outlast the views in it.
    pub arguments: Option<Box<OwnedArguments>>,
    pub buffers: Vec<Arc<Allocation>>,
    pub launch: Launch,
    slice: Option<SliceSlot>,
}

/// One start of a [`Prepared`].
pub struct Started {
    pub id: u64,
    pub fence: Arc<dyn Fence>,
    slot: Slot,
    began: Instant,
    best: Option<Weak<Allocation>>,
    finished: OnceLock<Finished>,
}

pub struct Finished {
    pub report: Report,
    host_time: Duration,
}

impl Started {
    pub fn finish(&self) -> Result<&Finished> {
        if let Some(finished) = self.finished.get() {
            return Ok(finished);
        }
        self.fence.wait()?;
        // A child would wait for ever for a cell that was being filled.
        let _no_fork = fork::hold_off();
        Ok(self.finished.get_or_init(|| Finished {
            host_time: self.began.elapsed(),
            // SAFETY: the copy of the report into the slot has ended.
            report: unsafe { (self.slot.address as *const Report).read() },
        }))
    }
}

/// The error for a root that the program lacks.
fn unlisted<T: Task>() -> Error {
    let task = function_name(type_name::<T::Name>());
    match task.rsplit_once("::") {
        Some((body, _)) if T::IS_ROOT_LOOP => Error::UnlistedLoop { body: body.to_owned() },
        _ => Error::UnlistedRoot { task },
    }
}

impl Engine {
    pub fn new(program: Program, config: &Config) -> Result<Self> {
        let program = program.parts;
        plan::check(config, &program.shape)?;
        let device = Device::open(config, program.ptx)?;
        let _phase = device.phases.enter("load");
        let kernel = device.driver.load(&program, config)?;
        let mut settings = plan::settings(config, &kernel.shape(), &kernel.plan())?;
        let slots = Slots::default();
        let pool = if config.lent_task_memory {
            device.allocate(Place::Device, 0, "task memory")?
        } else {
            pool::allocate(&device, &slots, &mut settings)?
        };
        progress::mark_unused(&pool)?;
        let never_raised = CancelFlag::new(slots.take(&device)?);
        settings.cancel = never_raised.address();
        Ok(Self {
            #[cfg(feature = "profiling")]
            recording: recording::allocate(&device, config, &kernel.shape(), &mut settings)?,
            device,
            kernel,
            functions: (program.functions)(),
            settings,
            pool,
            slots,
            _never_raised: never_raised,
            last: Lock::default(),
            flags: BriefLock::default(),
            watch: BriefLock::default(),
        })
    }

    pub fn prepare<T: Task>(&self, call: Call<T>, captured: bool) -> Result<Arc<Prepared>> {
        self.prepare_in(self.own_pool()?, call, captured, |task, words| memory::encode(&self.device, task, words))
    }

    fn own_pool(&self) -> Result<u64> {
        let limit = "false for a run that lends none: give `Runtime::enqueue` the address of its task memory";
        (self.pool.bytes > 0)
            .then_some(self.pool.address)
            .ok_or_else(|| Error::setting("lent_task_memory", true, limit))
    }

    /// The settings of a run whose task memory is at `pool`. Only the engine's own can grow.
    fn settings_in(&self, pool: u64) -> Result<Settings> {
        self.device.driver.check_process()?;
        Ok(if pool == self.settings.pool {
            // SAFETY: the engine keeps its pool, and this is the process that has its pinned memory.
            Settings { pool_granules: unsafe { pool::granules_now(&self.settings) }, ..self.settings }
        } else {
            Settings { pool, growth: 0, most_granules: self.settings.pool_granules, ..self.settings }
        })
    }

    /// `encode` writes the arguments, and gives the buffers that the run is to hold.
    fn prepare_in<T: Task>(
        &self,
        pool: u64,
        call: Call<T>,
        captured: bool,
        encode: impl FnOnce(&T, &mut [u32]) -> Result<Vec<Arc<Allocation>>>,
    ) -> Result<Arc<Prepared>> {
        const {
            assert!(
                T::WORDS <= VALUE_WORDS && <T::Output as gtap_kernels::Data>::WORDS <= VALUE_WORDS,
                "a root task's arguments and its result may each have at most 64 words, counting a word for each small field: put the rest in a buffer"
            );
        }
        let root = self.functions.iter().position(|function| function.id == TypeId::of::<T::Name>());
        let root = root.ok_or_else(unlisted::<T>)? as u32;
        let mut launch = Launch { settings: Settings { root, ..self.settings_in(pool)? }, ..Launch::zeroed() };
        let task = task_of(call);
        let buffers = encode(&task, &mut launch.arguments)?;
        let runnable = self.kernel.prepare(&launch, captured)?;
        // SAFETY: the words were just encoded from it, and `start` takes them before it submits the runnable.
        let arguments = unsafe { OwnedArguments::new(task, &launch.arguments) };
        Ok(Arc::new(Prepared { runnable, is_captured: captured, arguments, buffers, launch, slice: None }))
    }

    /// The caller keeps `prepared`, and what this gives, until the run has ended.
    pub fn start(&self, prepared: &Prepared, stream: &Stream<'_>) -> Result<(Arc<Started>, Arc<CancelFlag>)> {
        let began = Instant::now();
        // The flag is taken first and given back last, so runs that follow each other get the same address.
        let flag = self.new_flag()?;
        let slot = self.slots.take(&self.device)?;
        let mut allocations: Vec<&Allocation> = prepared.buffers.iter().map(|buffer| &**buffer).collect();
        allocations.push(&self.pool);
        #[cfg(feature = "profiling")]
        allocations.push(&self.recording);
        // A run in lent memory is one of its caller's kernels, which are many and short.
        let is_timed = cfg!(feature = "profiling") || prepared.launch.settings.pool == self.settings.pool;
        let mut commands = vec![
            Command::Run { runnable: prepared.runnable.clone(), cancel: flag.address(), is_timed },
            Command::Copy { from: prepared.launch.settings.pool, to: slot.address, bytes: size_of::<Report>() },
        ];
        if let Some([before, after]) = prepared.slice.as_ref().map(|slot| slot.copies(self)) {
            commands.insert(0, before);
            commands.push(after);
        }

        let mut last = self.last.lock()?;
        // SAFETY: tasks reach only the pool, the flag, and the buffers that their views led to; or memory
        // that the caller of `prepare_lent` answers for.
        let submit = || unsafe { self.device.submit(stream, &allocations, commands) };
        let fence = match &prepared.arguments {
            Some(arguments) => arguments.take(submit),
            None => submit(),
        }?;
        let id = last.as_ref().map_or(1, |last| last.id + 1);
        let best = progress::only_best(&prepared.buffers);
        let started = Arc::new(Started { id, fence, slot, began, best, finished: OnceLock::new() });
        *last = Some(started.clone());
        Ok((started, flag))
    }

    /// A flag that [`cancel_all`](Self::cancel_all) raises for as long as it is kept.
    pub fn new_flag(&self) -> Result<Arc<CancelFlag>> {
        let flag = Arc::new(CancelFlag::new(self.slots.take(&self.device)?));
        self.flags.with(|flags| {
            flags.retain(|flag| flag.strong_count() > 0);
            flags.push(Arc::downgrade(&flag));
        });
        Ok(flag)
    }

    pub fn last(&self) -> Option<Arc<Started>> {
        self.last.lock().ok()?.clone()
    }

    pub fn cancel_all(&self) {
        let flags = self.flags.with(|flags| Vec::from_iter(flags.iter().filter_map(Weak::upgrade)));
        flags.iter().for_each(|flag| flag.raise());
    }

    pub fn result<'a>(&self, report: &'a Report) -> Result<&'a [u32; VALUE_WORDS]> {
        outcome::result(report, &self.settings, &self.functions, self.kernel.stack_bytes())
    }

    pub fn stats(&self, started: &Started) -> Result<Stats> {
        let Finished { report, host_time } = started.finish()?;
        Ok(Stats::new(
            started.id,
            report,
            &self.settings_in(self.settings.pool)?,
            *host_time,
            started.fence.device_time(),
        ))
    }

    /// The report that is in the pool now.
    #[cfg(feature = "gpu")]
    pub fn read_report(&self) -> Result<Report> {
        let mut report = [Report::zeroed()];
        self.pool.read(0, &mut report)?;
        Ok(report[0])
    }
}
