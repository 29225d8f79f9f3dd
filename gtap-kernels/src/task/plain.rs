//! Other crates' plain types as arguments and results.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::data::{Data, Decoder, Encoder, Lasts};

/// Any [`Pod`] as [`Data`], such as a vector of glam's or a matrix of nalgebra's. It derefs to the value.
///
/// ```
/// use gtap_kernels::{Plain, task};
/// use std::num::Wrapping;
///
/// #[task]
/// async fn double(Plain(number): Plain<Wrapping<u8>>) -> Plain<Wrapping<u8>> {
///     Plain(number + number)
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plain<T>(pub T);

impl<T> Deref for Plain<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Plain<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

// SAFETY: it is only bytes, which mean the same on every target, as those of a buffer do.
unsafe impl<T: Pod + Send> Data for Plain<T> {
    const WORDS: usize = size_of::<T>().div_ceil(4);
    const IS_PLAIN: bool = true;

    #[inline(always)]
    fn encode(&self, out: &mut Encoder<'_>) {
        for bytes in bytemuck::bytes_of(&self.0).chunks(4) {
            out.word(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
        }
    }

    #[inline(always)]
    unsafe fn decode(words: &mut Decoder<'_>) -> Self {
        let mut value = T::zeroed();
        for bytes in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
            bytes.copy_from_slice(&words.word().to_le_bytes()[..bytes.len()]);
        }
        Self(value)
    }
}

// SAFETY: it borrows nothing.
unsafe impl<T: Pod> Lasts for Plain<T> {}
