//! A GPU's primary context, and the handles that live in it.

use std::ffi::c_int;
use std::sync::Arc;

use super::api::{self, Destroy, Handle, call, get};
use super::frees::{DeferredFrees, Garbage};
use crate::error::{Error, Result};
use crate::process::fork::Process;

const CAPTURE_RELAXED: u32 = 2;
const STREAM_NON_BLOCKING: u32 = 1;

/// One reference to a device's primary context, which the rest of the process shares.
pub struct Context {
    pub device: c_int,
    handle: Handle,
    process: Process,
    /// To be used only inside [`with`](Self::with).
    pub frees: Arc<DeferredFrees>,
}

impl Context {
    pub fn retain(device: c_int) -> Result<Arc<Self>> {
        // SAFETY: the call only writes its result.
        let handle = unsafe { get!(cuDevicePrimaryCtxRetain(device)) }?;
        Ok(Arc::new(Self { device, handle, process: Process::current(), frees: DeferredFrees::of(device) }))
    }

    /// Fails in the child of a fork, where no call of the driver is safe.
    pub fn check_process(&self) -> Result<()> {
        if self.process.is_current() { Ok(()) } else { Err(Error::Forked) }
    }

    /// Runs `f` with this context current, and leaves the thread's context and capture mode as they were.
    ///
    /// In the default mode, an allocation or a wait fails while other code captures a stream, and
    /// spoils that capture. gtap's work is never part of one, so `f` runs in the relaxed mode.
    pub fn with<T>(&self, f: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_process()?;
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxPushCurrent_v2(self.handle)) }?;
        let mut mode = CAPTURE_RELAXED;
        // SAFETY: the call only swaps `mode` with the thread's.
        let mut swap_mode = || unsafe { call!(cuThreadExchangeStreamCaptureMode(&raw mut mode)) };
        let result = swap_mode().and_then(|()| {
            let result = f();
            let restored = swap_mode();
            result.and_then(|value| restored.map(|()| value))
        });
        // SAFETY: it undoes the push.
        let popped = unsafe { get!(cuCtxPopCurrent_v2()) };
        result.and_then(|value| popped.map(|_: Handle| value))
    }

    /// Runs `f` as [`with`](Self::with) does, for a drop. It is left out if the context is lost, which
    /// a run has reported, or is the parent process's.
    pub fn clean_up(&self, f: impl FnOnce()) {
        let _ = self.with(|| {
            f();
            Ok(())
        });
    }

    /// Frees `garbage` as soon as that will not wait for a run.
    pub fn discard(&self, garbage: Garbage) {
        self.clean_up(|| self.frees.add(garbage));
    }

    /// A stream that does not wait for the default one. The context is current.
    pub fn new_stream(self: &Arc<Self>) -> Result<Owned> {
        // SAFETY: the call only writes its result.
        Ok(self.own(unsafe { get!(cuStreamCreate(STREAM_NON_BLOCKING)) }?, api::cuStreamDestroy_v2))
    }

    /// Takes charge of `handle`, which `destroy` ends at once.
    pub fn own(self: &Arc<Self>, handle: Handle, destroy: Destroy) -> Owned {
        Owned { context: self.clone(), handle, destroy, may_wait: false }
    }

    /// Takes charge of a `handle` that holds device memory, so that `destroy` may wait for running kernels.
    pub fn own_with_memory(self: &Arc<Self>, handle: Handle, destroy: Destroy) -> Owned {
        Owned { context: self.clone(), handle, destroy, may_wait: true }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.process.is_current() {
            // Every run holds a reference, so the last one frees all the garbage, and its release waits for no run.
            self.clean_up(|| self.frees.free_if_idle());
            // SAFETY: it undoes the retain, and all that was made through this reference holds it.
            unsafe { api::cuDevicePrimaryCtxRelease_v2(self.device) };
        }
    }
}

/// A stream, module or graph.
pub struct Owned {
    pub context: Arc<Context>,
    pub handle: Handle,
    destroy: Destroy,
    may_wait: bool,
}

impl Drop for Owned {
    fn drop(&mut self) {
        let Self { ref context, handle, destroy, may_wait } = *self;
        if may_wait {
            context.discard(Garbage::Handle { handle, destroy });
        } else {
            // SAFETY: the handle is this value's alone.
            context.clean_up(|| _ = unsafe { destroy(handle) });
        }
    }
}
