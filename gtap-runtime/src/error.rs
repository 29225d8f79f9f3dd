//! Everything that can go wrong, each with its cause and its fix.

use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;
use gtap_profile::ExportError;

/// A result whose error is gtap's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. After any error but [`Error::ContextLost`] and [`Error::Forked`], the runtime can run again.
///
/// Match on the variant. The wording of a message, and of the fields that it is made from, may change.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// A setting was refused before any launch.
    #[error("{name} cannot be {value}: it must be {limit}")]
    #[non_exhaustive]
    Setting { name: &'static str, value: String, limit: String },

    /// The GPU back end was asked for, but is not built in.
    #[error("the GPU back end is not built in: turn on the `gpu` feature of gtap or gtap-runtime")]
    CudaDisabled,

    /// There is no GPU that can run the program, or its driver cannot be used.
    #[error("no GPU can be used: {reason}")]
    #[non_exhaustive]
    NoGpu { reason: String },

    /// The program has no device code, or the driver refused it.
    #[error("the program's device code did not load: {reason}{}{log}", if log.is_empty() { "" } else { "\nthe driver's log:\n" })]
    #[non_exhaustive]
    Load { reason: String, log: String },

    /// A call of the CUDA driver failed.
    #[error("{call} failed with CUDA error {code}: {description}")]
    #[non_exhaustive]
    Cuda { call: &'static str, code: i32, description: String },

    /// The GPU stopped a kernel, and every later CUDA call in this process will fail.
    #[error(
        "the CUDA context is lost (error {code}: {description}), so the process must restart; {}",
        cause_of_loss(*code).unwrap_or_default()
    )]
    #[non_exhaustive]
    ContextLost { code: i32, description: String },

    /// A buffer, or the runtime's own memory, could not be allocated.
    #[error("there is not enough memory for {} of {purpose}: free some, or ask for less", ByteSize(*bytes))]
    #[non_exhaustive]
    OutOfMemory { bytes: u64, purpose: &'static str },

    /// Tasks, their frames and their scratch outgrew the budget. `task` is the function that seems to fill
    /// it: the one with most waiting tasks, or else the one that was running.
    #[error(
        "task memory ran out, filled by `{task}`: {} more was needed with {} of the budget of {} in use; \
         raise `memory_budget` or GTAP_MEMORY_BUDGET (such as 512MiB), or look for recursion that never ends",
        ByteSize(*requested), ByteSize(*used), ByteSize(*budget)
    )]
    #[non_exhaustive]
    TaskMemory { budget: u64, used: u64, requested: u64, task: String },

    /// A task panicked, or broke a rule that types cannot see.
    #[error(transparent)]
    Fault(Box<Fault>),

    /// An earlier run, which was enqueued, failed with `error`. The call that reports it started nothing.
    #[error("an earlier run, which was enqueued, failed: {error}")]
    #[non_exhaustive]
    Enqueued { error: Box<Error> },

    /// The run was cancelled.
    #[error("the run was cancelled")]
    Cancelled,

    /// The run outlasted its timeout.
    #[error("the run was stopped after {limit:?}: raise `timeout`, or give it less to do")]
    #[non_exhaustive]
    TimedOut { limit: Duration },

    /// Every worker went idle before the root had finished.
    #[error(
        "the run ended without the root's result: unless `unsafe` code wrote out of bounds, this is a bug in gtap, so please report it"
    )]
    Unfinished,

    /// The root is not one of the program's tasks.
    #[error("the program does not list the task `{task}`: add it to the `program!`")]
    #[non_exhaustive]
    UnlistedRoot { task: String },

    /// The root is a loop, and the program lacks its body, or has a function that is not a loop's body.
    #[error(
        "the program cannot have a loop over `{body}` for its root: list that in a `program!` of only `#[task(each)]` \
         functions, or await the loop in a listed task and run that"
    )]
    #[non_exhaustive]
    UnlistedLoop { body: String },

    /// A buffer, view or stream belongs to another device or back end.
    #[error("a {what} belongs to another device or back end: make it with this runtime, or one on the same device")]
    #[non_exhaustive]
    Foreign { what: &'static str },

    /// A buffer cannot be given back as a `cust` buffer.
    #[error("the buffer cannot be given back: {reason}")]
    #[non_exhaustive]
    CannotGiveBack { reason: &'static str },

    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements into {to}: give both sides the same length")]
    #[non_exhaustive]
    Length { from: usize, to: usize },

    /// The stream is being captured by the caller.
    #[error(
        "the stream is being captured: use `Runtime::enqueue`, or add the graph of `Runtime::capture` to yours as a child"
    )]
    StreamIsCapturing,

    /// The root of a captured run returned a view, which another replay could return again.
    #[error("a captured run cannot return a view, since each replay would lend the same elements: return indices")]
    ViewFromReplay,

    /// A captured run was replayed again, though its first replay took arguments that need dropping.
    #[error(
        "a captured run whose arguments need dropping can be replayed only once, since its task drops them: \
         pass values that have no `Drop`, or use `launch` with new ones"
    )]
    ArgumentsUsed,

    /// The child of a `fork` used something that only its parent can: anything on a GPU, or work
    /// that was in progress on the CPU, with its runtime, stream and buffers.
    #[error(
        "this process is the child of a `fork`, and its parent's GPU and unfinished work stay with the parent: \
         fork before making a runtime, start the child with `exec`, or make a new CPU runtime and new buffers in it"
    )]
    Forked,

    /// The operating system refused a thread.
    #[error("cannot start a thread for the CPU back end ({error}): lower `workers` or `stack_size`")]
    #[non_exhaustive]
    Thread { error: std::io::Error },

    /// A checkpoint cannot be read or written, is damaged, or is of another walk or other inputs.
    #[error("the checkpoint {} {reason}", path.display())]
    #[non_exhaustive]
    Checkpoint { path: std::path::PathBuf, reason: String },

    /// A rank of this runtime's [`Team`](crate::Team) has failed or left, or its run cannot be shared.
    #[error("rank {rank} of the team cannot go on: {reason}")]
    #[non_exhaustive]
    Team { rank: u32, reason: String },

    /// A profile was asked for, but the recorder is not built in.
    #[error("profiling disabled: turn on the `profiling` feature of gtap or gtap-runtime")]
    ProfilingDisabled,

    /// A profile could not be written.
    #[error(transparent)]
    Export(#[from] ExportError),
}

/// The message, so that `main` returning an error, and `unwrap`, print the cause and the fix.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn setting(name: &'static str, value: impl fmt::Display, limit: impl fmt::Display) -> Self {
        Self::Setting { name, value: value.to_string(), limit: limit.to_string() }
    }

    /// The program does not load, and the driver's compiler has nothing to say about it.
    #[cfg(feature = "gpu")]
    pub(crate) fn load(reason: impl Into<String>) -> Self {
        Self::Load { reason: reason.into(), log: String::new() }
    }
}

/// The likely cause and the fix, if the driver's error `code` is one that no context survives.
///
/// The context is the whole process's, so the kernel at fault may be another library's.
pub(crate) fn cause_of_loss(code: i32) -> Option<&'static str> {
    Some(match code {
        214 | 220 | 226 => {
            "the GPU's memory or an NVLink failed, or a kernel misused another GPU's memory: \
             look for errors in `nvidia-smi -q`, and for Xid lines in the system's log"
        }
        700 | 715..=719 => {
            "a kernel used a bad address or instruction: look at `unsafe` task code, pointers given to `adopt_raw` and \
             the process's other kernels, with `compute-sanitizer`; if there are none, raise `stack_size`"
        }
        702 => {
            "the watchdog of a GPU that drives a display ends any kernel after a few seconds: \
             split the work into shorter runs, `run` it as a `#[walk(resumable)]`, or choose a GPU with no display with `device`"
        }
        709 => "other code reset the GPU's primary context: drop gtap's runtimes and buffers before `cudaDeviceReset`",
        710 => "an `assert` failed in CUDA C++ code of this process: the driver printed its place to standard error",
        714 => "a GPU thread's stack overflowed or was overwritten: raise `stack_size`, and look at `unsafe` task code",
        721 => "a kernel ended without freeing its tensor memory, which gtap does not use: look at the other kernels",
        810 => "the MPS server ended this client: its log says why",
        911 => "another device, whose signal CUDA was waiting for, failed: look at the code that shares data with it",
        _ => return None,
    })
}

/// What a task did wrong. If several tasks fault, this is the first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The task function that was running, with its module path.
    pub task: String,
    /// Where in the source, if known.
    pub location: Option<Location>,
    /// What happened.
    pub kind: FaultKind,
}

/// A place in the source of task code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The kinds of [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FaultKind {
    /// A panic. A release build for the GPU has no message unless built with `GTAP_PANIC_MESSAGES=1`.
    #[error("{}", message.as_deref().unwrap_or("it panicked; for the message, use a debug build or build with GTAP_PANIC_MESSAGES=1"))]
    #[non_exhaustive]
    Panic { message: Option<String> },

    /// A call or a wait named a queue that its function does not have.
    #[error(
        "queue index {index} is out of range for a function with {queues}: raise `#[task(queues = {queues})]`, or use a lower index"
    )]
    #[non_exhaustive]
    QueueOutOfRange { index: u32, queues: u32 },

    /// The threads of a block or a warp reached different waits or barriers.
    #[error(
        "the threads of a block or a warp disagree about a wait or a barrier: every thread must reach the same ones, in the same order"
    )]
    #[non_exhaustive]
    Disagreement {},

    /// It spawned a task that is not in the program.
    #[error(
        "it spawned `{task}`, which the program does not list: add it to the `program!`, whose tasks must all have one mode"
    )]
    #[non_exhaustive]
    UnlistedTask { task: String },

    /// It gave `stop` a value of the wrong type.
    #[error("it called `stop` with a value that is not of the root task's result type")]
    #[non_exhaustive]
    StopType {},

    /// One of its waits had too many children.
    #[error("it waited for {count} children, and the limit is {}: split the loop", i32::MAX)]
    #[non_exhaustive]
    TooManyChildren { count: u64 },

    /// Plain recursion inside it filled a GPU thread's stack, of so many bytes.
    #[error(
        "plain recursion overran its thread's stack of {bytes} bytes: raise `stack_size`, or spawn tasks in its place"
    )]
    #[non_exhaustive]
    StackOverrun { bytes: usize },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task `{}` faulted", self.task)?;
        if let Some(Location { file, line, column }) = &self.location {
            write!(f, " at {file}:{line}:{column}")?;
        }
        write!(f, ": {}", self.kind)
    }
}

impl std::error::Error for Fault {}
