//! The host's side of the flat kernels for N-Queens and for hashing.

use anyhow::Result;
use example_common::check;
use gtap_benches::shapes::{BLOCK, hash_chain};
use gtap_runtime::cust::prelude::*;
use nqueens::Board;

use super::Gpu;
use crate::results::Measured;

/// Enough threads for many waves on any GPU.
const HASHING_THREADS: u32 = 1 << 22;

impl Gpu {
    pub fn queens(&self, boards: &[Board], expected: u64) -> Result<Measured> {
        const { assert!(size_of::<Board>() == 3 * size_of::<u32>()) };
        // SAFETY: a board is three words with no padding. The answer shows if the GPU orders them otherwise.
        let words = unsafe { std::slice::from_raw_parts(boards.as_ptr().cast::<u32>(), 3 * boards.len()) };
        let (words, mut total) = (DeviceBuffer::from_slice(words)?, DeviceBuffer::from_slice(&[0_u32])?);
        let (kernel, stream, count) = (self.module.get_function("flat_nqueens")?, &self.stream, boards.len() as u32);
        // SAFETY: the arguments are the kernel's, and the buffers outlive the timing, which waits.
        let measured = self.time(|| unsafe {
            total.set_32_async(0, stream)?;
            let blocks = count.div_ceil(BLOCK);
            Ok(launch!(kernel<<<blocks, BLOCK, 0, stream>>>(words.as_device_ptr(), count, total.as_device_ptr()))?)
        })?;
        check(total.as_host_vec()?[0].into(), expected).map(|()| measured)
    }

    /// Does `count` hashes, and checks those of a sample of the threads.
    pub fn hashes(&self, count: u32) -> Result<Measured> {
        let fingerprints = DeviceBuffer::from_slice(&vec![0_u32; HASHING_THREADS as usize])?;
        let (each, extra) = (count / HASHING_THREADS, count % HASHING_THREADS);
        let (kernel, stream) = (self.module.get_function("flat_hashes")?, &self.stream);
        // SAFETY: the arguments are the kernel's, and there is a fingerprint for every thread.
        let measured = self.time(|| unsafe {
            Ok(launch!(kernel<<<HASHING_THREADS / BLOCK, BLOCK, 0, stream>>>(each, extra, fingerprints.as_device_ptr()))?)
        })?;
        for (thread, fingerprint) in (0..).zip(fingerprints.as_host_vec()?).step_by(4099) {
            check(fingerprint, hash_chain(thread, each + u32::from(thread < extra)))?;
        }
        Ok(measured)
    }
}
