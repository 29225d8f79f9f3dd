//! Commands on a stream, and the events that mark their progress.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::api::{self, Handle, call, get};
use super::context::Context;
use super::frees::RunId;
use super::run;
use crate::backend::{Command, Fence, Runnable};
use crate::error::{Error, Result};

/// A wait for such an event sleeps, where one for any other spins.
const EVENT_BLOCKING: u32 = 1;
const EVENT_NO_TIMING: u32 = 2;
/// Waking a thread can take a tenth of this, so a wait spins for this long before it sleeps.
const SPIN: Duration = Duration::from_millis(1);

/// An event is null until it is made.
pub struct Submission {
    context: Arc<Context>,
    done: Handle,
    /// The timed events before and after the run, if it is timed.
    around_run: [Handle; 2],
    /// The run, if there is one, which keeps its module loaded.
    run: Option<(RunId, Arc<dyn Runnable>)>,
}

/// Makes `event`, and records it on `stream`.
///
/// # Safety
/// The context is current, and the stream is live.
unsafe fn record(event: &mut Handle, stream: Handle, flags: u32) -> Result<()> {
    // SAFETY: the first call only writes its result, which is then a live event of the stream's context.
    unsafe {
        *event = get!(cuEventCreate(flags))?;
        call!(cuEventRecord(*event, stream))
    }
}

/// # Safety
/// The context is current, and the stream is live.
pub unsafe fn is_capturing(stream: Handle) -> Result<bool> {
    let mut status = 0;
    // SAFETY: the call only writes its result.
    unsafe { call!(cuStreamIsCapturing(stream, &raw mut status)) }.map(|()| status != 0)
}

/// Puts `command` on `stream`, with no event.
///
/// # Safety
/// The context is current, the stream is live, and the command's memory is its own whenever it is carried out.
pub unsafe fn issue(command: &Command, stream: Handle) -> Result<()> {
    // SAFETY: each call touches only what the command names.
    unsafe {
        match *command {
            Command::Zero { bytes: 0, .. } | Command::Copy { bytes: 0, .. } => Ok(()),
            Command::Zero { address, bytes } => call!(cuMemsetD8Async(address, 0, bytes, stream)),
            Command::Copy { from, to, bytes } => call!(cuMemcpyAsync(to, from, bytes, stream)),
            Command::Run { ref runnable, cancel, .. } => run::start(&**runnable, cancel, stream),
        }
    }
}

impl Submission {
    /// # Safety
    /// The stream is live. The memory that the commands touch stays valid, and is not otherwise used,
    /// until this fence is done. At most one of them is a run.
    pub unsafe fn new(
        context: &Arc<Context>,
        stream: Handle,
        earlier: &[Arc<dyn Fence>],
        commands: &[Command],
    ) -> Result<Self> {
        let mut submission = Self { context: context.clone(), done: 0, around_run: [0; 2], run: None };
        // SAFETY: a `Stream` keeps its handle live, the context is current, and the commands' memory
        // is theirs until the fence is done, or until the stream has been waited for here.
        context.with(|| unsafe {
            if is_capturing(stream)? {
                return Err(Error::StreamIsCapturing);
            }
            // With no fence to wait for, whatever was enqueued before a failure must end now.
            submission.enqueue(stream, earlier, commands).inspect_err(|_| _ = api::cuStreamSynchronize(stream))
        })?;
        Ok(submission)
    }

    /// # Safety
    /// As for [`new`](Self::new). The context is current.
    unsafe fn enqueue(&mut self, stream: Handle, earlier: &[Arc<dyn Fence>], commands: &[Command]) -> Result<()> {
        // SAFETY: the earlier submissions keep their events live, the commands follow them on the
        // stream, and dropping this one forgets its run before it destroys `done`.
        unsafe {
            for earlier in earlier.iter().filter_map(|fence| (&**fence as &dyn Any).downcast_ref::<Self>()) {
                call!(cuStreamWaitEvent(stream, earlier.done, 0))?;
            }
            for command in commands {
                if let Command::Run { runnable, .. } = command {
                    self.run = Some((self.context.frees.begin_run(), runnable.clone()));
                }
                if let Command::Run { is_timed: true, .. } = command {
                    record(&mut self.around_run[0], stream, 0)?;
                    issue(command, stream)?;
                    record(&mut self.around_run[1], stream, 0)?;
                } else {
                    issue(command, stream)?;
                }
            }
            record(&mut self.done, stream, EVENT_NO_TIMING | EVENT_BLOCKING)?;
            if let Some((run, _)) = self.run {
                self.context.frees.set_end(run, self.done);
            }
        }
        Ok(())
    }
}

impl Fence for Submission {
    fn is_done(&self) -> bool {
        // SAFETY: the event is live.
        let state = self.context.with(|| unsafe { call!(cuEventQuery(self.done)) });
        !matches!(state, Err(Error::Cuda { code: api::NOT_READY, .. }))
    }

    fn wait(&self) -> Result<()> {
        self.context.with(|| {
            let began = Instant::now();
            // SAFETY: the event is live.
            unsafe {
                while api::cuEventQuery(self.done) == api::NOT_READY && began.elapsed() < SPIN {
                    std::hint::spin_loop();
                }
                call!(cuEventSynchronize(self.done))?;
            }
            self.context.frees.free_if_idle();
            Ok(())
        })
    }

    fn device_time(&self) -> Option<Duration> {
        let [start, end] = Some(self.around_run).filter(|events| !events.contains(&0))?;
        // SAFETY: both events have been made, and so are live.
        let milliseconds: f32 = self.context.with(|| unsafe { get!(cuEventElapsedTime(start, end)) }).ok()?;
        Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).ok()
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        self.context.clean_up(|| {
            // A run's handle waits for it before letting go of this.
            if let Some((run, _)) = self.run {
                self.context.frees.forget_run(run);
            }
            for event in self.around_run.into_iter().chain([self.done]).filter(|&event| event != 0) {
                // SAFETY: the event is this value's alone, and its run was forgotten above.
                unsafe { api::cuEventDestroy_v2(event) };
            }
        });
    }
}
