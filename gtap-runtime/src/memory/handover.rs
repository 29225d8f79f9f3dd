//! Taking over a `cust` buffer, and giving it back.

use std::fmt;
use std::sync::Arc;

use cust::memory::{DeviceBuffer, DeviceCopy};
use gtap_kernels::Pod;

use super::Buffer;
use crate::device::{Device, Owner};
use crate::error::{Error, Result};

/// A buffer that could not change hands, with its elements untouched, and the cause.
///
/// `?` turns it into an [`Error`], which drops the buffer.
#[non_exhaustive]
pub struct HandoverError<B> {
    /// Why it was refused.
    pub error: Error,
    /// The buffer that was offered.
    pub buffer: B,
}

impl<B> From<HandoverError<B>> for Error {
    fn from(refusal: HandoverError<B>) -> Self {
        refusal.error
    }
}

impl<B> fmt::Display for HandoverError<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<B> fmt::Debug for HandoverError<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<B> std::error::Error for HandoverError<B> {}

impl<T: Pod + DeviceCopy> Buffer<T> {
    pub(crate) fn adopt(device: &Arc<Device>, buffer: DeviceBuffer<T>) -> Result<Self, HandoverError<DeviceBuffer<T>>>
    where
        T: Send,
    {
        let adopted = match Self::adopt_raw(device, buffer.as_device_ptr().as_raw(), buffer.len()) {
            Ok(adopted) => adopted,
            Err(error) => return Err(HandoverError { error, buffer }),
        };
        if let Owner::Other(owner) = &adopted.allocation.owner {
            owner.with(|owner| *owner = Some(Box::new(buffer)));
        }
        Ok(adopted)
    }

    /// Gives back the `cust` buffer that this one was made from, once gtap's work on it has ended.
    ///
    /// # Errors
    /// If it was not made from one, or a graph, a shared value or a run still holds it. The error
    /// has this buffer.
    pub fn into_cust(self) -> Result<DeviceBuffer<T>, HandoverError<Self>> {
        if let Err(error) = self.allocation.device.driver.check_process() {
            return Err(HandoverError { error, buffer: self });
        }
        let refuse = |buffer, reason| HandoverError { error: Error::CannotGiveBack { reason }, buffer };
        if Arc::strong_count(&self.allocation) > 1 {
            return Err(refuse(self, "a `Running`, a `Graph` or a `SharedValue` still holds it, so drop that first"));
        }
        let taken = match &self.allocation.owner {
            Owner::Other(owner) => {
                owner.with(Option::take).and_then(|owner| owner.downcast().ok()).map(|buffer| *buffer)
            }
            // SAFETY: there are no bytes to initialise.
            Owner::Driver(_) if self.allocation.bytes == 0 => unsafe { DeviceBuffer::uninitialized(self.len()) }.ok(),
            Owner::Driver(_) | Owner::Thread(_) => None,
        };
        // Dropping the allocation, on the way out, is what waits.
        taken.ok_or_else(|| refuse(self, "it did not come from `Runtime::adopt`, so use its `device_pointer`"))
    }
}
