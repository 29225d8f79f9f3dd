//! The runtime, as its user sees it.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use gtap_kernels::__private::{Decoder, accumulator_slots};
use gtap_kernels::{BestKey, Call, Data, Goal, Pod, Program, Task};
use gtap_profile::{ExportOptions, Exported};

use super::enqueued::Enqueued;
use super::launcher::Launcher;
use super::monitor::Monitor;
use super::running::{Canceller, Graph, Running};
use crate::backend::DeviceInfo;
use crate::device::{Phase, Stream};
use crate::engine::{Engine, Stats};
use crate::error::Result;
use crate::memory::{AccumulatorBuffer, AppendBuffer, BestBuffer, Buffer, PinnedBuffer, SharedValue};
use crate::settings::plan::Geometry;
use crate::settings::{Backend, Config};
use crate::slices::{Request, Slicer, Team, WalkType};

/// A program loaded on a device, with the memory for its tasks. It runs one root at a time, any
/// number of times.
///
/// On a GPU it works in the device's primary context, and leaves the thread's current one alone.
pub struct Runtime {
    pub(super) enqueued: Enqueued,
    pub(super) launcher: Launcher,
    stream: Stream<'static>,
    slicer: Slicer,
}

impl Runtime {
    /// Loads `program`, sizes its grid and allocates its task memory.
    ///
    /// # Errors
    /// If a setting cannot work, the back end asked for is not there, or the program does not load.
    pub fn new(program: Program, config: Config) -> Result<Self> {
        Self::in_team(program, config, Team::default())
    }

    /// Loads `program` for one rank of a team, whose ranks share each `#[walk(resumable)]` that they [run](Self::run).
    ///
    /// Every rank makes the same calls of those, on its own copy of the inputs, and gets the whole result. The ranks of
    /// one machine take its GPUs in turn, from [`Config::device`] on.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn in_team(program: Program, mut config: Config, team: Team) -> Result<Self> {
        config.local_rank = team.local_rank;
        let launcher = Launcher::new(program, &config)?;
        let slicer = Slicer::new(&config, &launcher.engine, team);
        Ok(Self { enqueued: Enqueued::default(), stream: launcher.engine.device.new_stream()?, launcher, slicer })
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.launcher.engine
    }

    /// The back end that runs the tasks, and why it was chosen.
    pub fn device(&self) -> &DeviceInfo {
        &self.engine().device.info
    }

    /// The grid that each run launches.
    pub fn geometry(&self) -> Geometry {
        self.engine().kernel.plan().geometry
    }

    /// Runs `root` and every task that comes of it, and gives its result.
    ///
    /// A `#[walk(resumable)]` runs as a series of launches, each as long as [`Config::slice`].
    /// A loop becomes a root with [`into_root`](gtap_kernels::Taskwait::into_root).
    ///
    /// # Errors
    /// If a task faults, task memory runs out, or the run is cancelled or times out. Buffers then
    /// hold whatever had been written, and the runtime can run again. Also if an [enqueued](Self::enqueue) run has failed.
    pub fn run<T: Task>(&mut self, root: Call<T>) -> Result<T::Output> {
        self.run_saving_to(root, None)
    }

    /// Runs a `#[walk(resumable)]`, from the checkpoint at `path` if there is one, and keeps that up to date: at every
    /// [`Config::checkpoint_interval`], when the run is cancelled or times out, and at its end.
    ///
    /// The checkpoint also holds the buffers that the walk may write, and resuming puts those back. It resumes on any
    /// back end. That of a walk that has ended gives the result at once.
    ///
    /// # Errors
    /// As for [`run`](Self::run); and [`Error::Checkpoint`](crate::Error::Checkpoint) if the file cannot be read or
    /// written, is damaged, or is of another walk or other inputs. A file that is refused is left as it was.
    pub fn run_with_checkpoint<T: Task>(&mut self, root: Call<T>, path: impl AsRef<Path>) -> Result<T::Output> {
        const { assert!(T::RESUMABLE, "only a `#[walk(resumable)]` can have a checkpoint") };
        self.run_saving_to(root, Some(path.as_ref()))
    }

    fn run_saving_to<T: Task>(&mut self, root: Call<T>, checkpoint: Option<&Path>) -> Result<T::Output> {
        let _phase = self.phase("run");
        self.check_enqueued()?;
        let call = self.engine().prepare(root, false)?;
        let Self { launcher, stream, slicer, .. } = self;
        let Some(walk) = WalkType::of::<T>() else { return Running::start(launcher, call, stream)?.wait() };
        let (engine, start) = (&*launcher.engine, &|slice: &_| launcher.start(slice, stream));
        let total = slicer.run(&Request { engine, stream, start, walk, call: &call, words: T::WORDS, checkpoint })?;
        // SAFETY: a resumable walk's result is plain and `Copy`, so any words decode to a valid one.
        Ok(unsafe { Decoder::read(&total, 0) })
    }

    /// Starts `root` on `stream`, and returns at once.
    ///
    /// # Errors
    /// If the program does not list it, a view or the stream is of another device, or an enqueued run has failed.
    pub fn launch<T: Task>(&mut self, root: Call<T>, stream: &Stream<'_>) -> Result<Running<T::Output>> {
        let _phase = self.phase("launch");
        self.check_enqueued()?;
        Running::start(&self.launcher, self.engine().prepare(root, false)?, stream)
    }

    /// Captures a run of `root` as a CUDA graph, without running it.
    ///
    /// The views in `root` are borrowed only for this call: the graph shares the ownership of their
    /// buffers, which stay free to upload to and download from between replays.
    ///
    /// If the arguments need dropping, the first replay takes them and later ones are refused. A graph
    /// that is never replayed drops them.
    ///
    /// # Errors
    /// If the program does not list it, or a view is of another device.
    pub fn capture<T: Task>(&mut self, root: Call<T>) -> Result<Graph<T::Output>> {
        Ok(Graph { launcher: self.launcher.clone(), prepared: self.engine().prepare(root, true)?, result: PhantomData })
    }

    /// The statistics of the last run, once it has ended; `None` before the first, or if the device failed.
    ///
    /// For a walk in slices they cover all its launches, and have the last one's number.
    pub fn stats(&self) -> Option<Stats> {
        let last = self.engine().last();
        let sliced = self.slicer.stats.clone().filter(|stats| stats.id == last.as_ref().map_or(0, |last| last.id));
        sliced.or_else(|| self.engine().stats(&*last?).ok())
    }

    /// Its place in its team, which is a team of one unless it was made [in another](Self::in_team).
    pub fn team(&self) -> &Team {
        &self.slicer.team
    }

    /// A handle with which another thread can read the progress of this runtime's runs.
    pub fn monitor(&self) -> Monitor {
        self.launcher.engine.note_monitor();
        Monitor(Arc::downgrade(&self.launcher.engine))
    }

    /// A handle with which another thread can cancel this runtime's runs.
    pub fn canceller(&self) -> Canceller {
        Canceller(Arc::downgrade(&self.launcher.engine))
    }

    /// A new stream on this runtime's device.
    ///
    /// # Errors
    /// If the device fails.
    pub fn stream(&self) -> Result<Stream<'static>> {
        self.engine().device.new_stream()
    }

    /// Names the host's time from here to the end of the scope, in the profile and as an NVTX range.
    ///
    /// Phases nest. The runtime names its own: load, upload, run, launch, enqueue, download and export.
    pub fn phase(&self, name: &str) -> Phase {
        self.engine().device.phases.enter(name)
    }

    /// Writes the last run's profile, or every run's with [`Config::profile_every_run`].
    ///
    /// # Errors
    /// [`Error::ProfilingDisabled`](crate::Error::ProfilingDisabled) without the `profiling` feature,
    /// and [`Error::Export`](crate::Error::Export) if there is no data or it cannot be written.
    pub fn export_profile(&self, options: ExportOptions) -> Result<Exported> {
        let _phase = self.phase("export");
        Ok(self.profile()?.export(&options)?)
    }

    /// What [`export_profile`](Self::export_profile) would write, for the `gtap-profile` library.
    ///
    /// # Errors
    /// [`Error::ProfilingDisabled`](crate::Error::ProfilingDisabled) without the `profiling` feature.
    pub fn profile(&self) -> Result<gtap_profile::Profile> {
        #[cfg(feature = "profiling")]
        return self.launcher.recordings.profile(self.engine());
        #[cfg(not(feature = "profiling"))]
        Err(crate::error::Error::ProfilingDisabled)
    }

    /// Forgets the runs and phases recorded so far.
    pub fn reset_profile(&mut self) {
        #[cfg(feature = "profiling")]
        self.launcher.recordings.reset(self.engine());
    }
}

/// Memory. Each of these fails if the device has too little.
#[allow(clippy::missing_errors_doc)]
impl Runtime {
    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::from_slice(&self.engine().device, values)
    }

    /// A buffer of `len` zeros.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(&self.engine().device, len)
    }

    /// An empty list with room for `capacity` items, for tasks to push to.
    pub fn append_buffer<T: Pod>(&self, capacity: usize) -> Result<AppendBuffer<T>> {
        AppendBuffer::new(&self.engine().device, capacity)
    }

    /// A best-so-far that has had no offer, for tasks and walks to improve.
    pub fn best_buffer<K: BestKey, T: Data + Copy + 'static>(&self, goal: Goal<K>) -> Result<BestBuffer<K, T>> {
        BestBuffer::new(&self.engine().device, goal)
    }

    /// A total for this runtime's tasks to update. Each lane's copy starts as `identity`, such as 0 for a sum.
    pub fn accumulator_buffer<T: Pod>(&self, identity: T) -> Result<AccumulatorBuffer<T>> {
        let slots = accumulator_slots(&self.engine().settings, self.device().backend != Backend::Cpu);
        AccumulatorBuffer::new(&self.engine().device, slots, identity)
    }

    /// Uploads a value that every task can read without holding a copy. It may hold views.
    pub fn share<T: Data + Copy>(&self, value: T) -> Result<SharedValue<T>> {
        SharedValue::new(&self.engine().device, value)
    }

    /// Page-locked host memory of `len` zeros, for asynchronous copies.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        PinnedBuffer::zeroed(&self.engine().device, len)
    }

    /// Takes over a `cust` buffer of this runtime's GPU, with no copy. [`Buffer::into_cust`] gives it back.
    ///
    /// Work of your own on it must have ended, or be earlier on the stream of the run that uses it.
    ///
    /// # Errors
    /// If it is of another GPU, or this runtime is on the CPU. The error has the buffer.
    #[cfg(feature = "cuda")]
    pub fn adopt<T: Pod + Send + cust::memory::DeviceCopy>(
        &self,
        buffer: cust::memory::DeviceBuffer<T>,
    ) -> Result<Buffer<T>, crate::memory::HandoverError<cust::memory::DeviceBuffer<T>>> {
        Buffer::adopt(&self.engine().device, buffer)
    }

    /// A buffer over device memory from anywhere, with no copy. It never frees the memory.
    ///
    /// # Safety
    /// `address` is aligned, and `len` initialised elements there are in this runtime's GPU. They
    /// stay valid until the buffer and every run and graph that uses it are gone, are in no other
    /// buffer, and are not otherwise used while gtap is using them.
    #[cfg(feature = "gpu")]
    pub unsafe fn adopt_raw<T: Pod>(&self, address: u64, len: usize) -> Result<Buffer<T>> {
        Buffer::adopt_raw(&self.engine().device, address, len)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime")
            .field("device", self.device())
            .field("geometry", &self.geometry())
            .finish_non_exhaustive()
    }
}
