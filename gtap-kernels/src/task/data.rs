//! What may cross between tasks, and between the host and a run.

use core::marker::PhantomData;

use crate::abi::{HOST_HANDLE, VALUE_WORDS};
use crate::sys::Global;

/// A type that can be a task's argument or result: plain data, or a view of a buffer.
///
/// It is implemented for integers, floats, `bool`, `char`, tuples, arrays, `Option`, `Result`,
/// `Range`, the view types, and any `Pod` type inside a [`Plain`](crate::Plain). Derive it for your own structs and
/// enums:
///
/// ```
/// use gtap_kernels::{Data, View};
///
/// #[derive(Clone, Copy, Data)]
/// struct Graph<'a> {
///     offsets: View<'a, u32>,
///     targets: View<'a, u32>,
/// }
/// ```
///
/// # Safety
/// Only the derive may implement it. A value must stay valid when its bytes move to another worker.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to or returned from a task",
    label = "not plain data or a view",
    note = "a child may run on another multiprocessor, which cannot reach its parent's locals: pass a copy, or a `View` of a buffer or of a `Scratch`",
    note = "for a struct or enum of your own, add `#[derive(gtap_kernels::Data)]`; wrap another crate's `Pod` type in `Plain`"
)]
pub unsafe trait Data: Send + Sized {
    /// The words that [`Data::encode`] writes.
    #[doc(hidden)]
    const WORDS: usize;
    /// True only if no value holds an address, so that its words mean the same in any process.
    #[doc(hidden)]
    const IS_PLAIN: bool = false;

    /// How many of them an array packs into a word. If it is several, each uses only its share of a word's low bits.
    #[doc(hidden)]
    const IN_A_WORD: usize = 1;

    /// Writes the value in a form that is the same on every target.
    #[doc(hidden)]
    fn encode(&self, out: &mut Encoder<'_>);

    /// # Safety
    /// The words were written by [`Data::encode`], and the value is decoded only once unless `Copy`.
    #[doc(hidden)]
    unsafe fn decode(words: &mut Decoder<'_>) -> Self;
}

/// [`Data`] that is valid for the whole run: it holds no view, except inside a [`Lasting`](crate::Lasting).
///
/// `#[derive(Data)]` implements it when all fields do.
///
/// # Safety
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` may not last for the whole run, so a detached task cannot take it",
    note = "nobody waits for a detached task, so the view could end before the task does: take a `Lasting<{Self}>` made by the host, or spawn the task in a `Group` and wait for it"
)]
pub unsafe trait Lasts {}

/// Writes values as words.
pub struct Encoder<'a> {
    words: &'a mut [u32],
    /// The place of the next word. Those outside `words` are dropped.
    len: usize,
    on_view: Option<&'a mut dyn FnMut(u64)>,
}

impl<'a> Encoder<'a> {
    /// Encodes `value` for a run, calling `on_view` with the address of each view in it.
    pub fn write<T: Data>(value: &T, words: &'a mut [u32], on_view: &'a mut dyn FnMut(u64)) {
        value.encode(&mut Self { words, len: 0, on_view: Some(on_view) });
    }

    /// One word of `value`'s encoding. It needs no room for the others, which on a GPU would be stack.
    #[inline(always)]
    pub(crate) fn word_of<T: Data>(value: &T, index: usize) -> u32 {
        let mut word = [0];
        value.encode(&mut Encoder { words: &mut word, len: index.wrapping_neg(), on_view: None });
        word[0]
    }

    /// Encodes `value` inside a run.
    #[inline(always)]
    pub(crate) fn plain<T: Data>(value: &T, words: &'a mut [u32]) {
        value.encode(&mut Self { words, len: 0, on_view: None });
    }

    /// Encodes a result into the report.
    ///
    /// # Safety
    /// `field` is one of the report's fields for a value, and no other thread writes it.
    #[inline(always)]
    pub(crate) unsafe fn report<T: Data>(value: &T, field: Global) {
        // SAFETY: such a field has this many words, which the host zeroed and reads only after the run.
        let words = unsafe { core::slice::from_raw_parts_mut(field.pointer().cast(), VALUE_WORDS) };
        value.encode(&mut Encoder { words, len: 0, on_view: None });
    }

    /// Writes the next word.
    #[gtap_macros::inlined]
    pub fn word(&mut self, word: u32) {
        if let Some(slot) = self.words.get_mut(self.len) {
            *slot = word;
        }
        self.len = self.len.wrapping_add(1);
    }

    /// Encodes with `f`, then skips to `words` past the start, so every variant is as long.
    #[inline(always)]
    pub fn padded(&mut self, words: usize, f: impl FnOnce(&mut Self)) {
        let end = self.len.wrapping_add(words);
        f(self);
        self.len = end;
    }

    #[gtap_macros::inlined]
    pub(crate) fn address<T>(&mut self, pointer: *const T) {
        let address = pointer as u64 & !HOST_HANDLE;
        if let Some(on_view) = &mut self.on_view {
            on_view(address);
        }
        address.encode(self);
    }
}

/// Reads what an [`Encoder`] wrote.
pub struct Decoder<'a> {
    words: &'a [u32],
    next: usize,
    stride: usize,
    tag: u64,
}

impl<'a> Decoder<'a> {
    /// Decodes a value, setting the bits of `tag` in the address of each view.
    ///
    /// # Safety
    /// As for [`Data::decode`].
    #[gtap_macros::inlined]
    pub unsafe fn read<T: Data>(words: &'a [u32], tag: u64) -> T {
        // SAFETY: the words are an encoded `T`, and the decoder starts at the first.
        unsafe { T::decode(&mut Self { words, next: 0, stride: 1, tag }) }
    }

    /// The same, from the low halves of `cells`.
    ///
    /// # Safety
    /// As for [`Data::decode`].
    #[inline(always)]
    pub(crate) unsafe fn read_halves<T: Data>(cells: &'a [u64], tag: u64) -> T {
        // SAFETY: every other word is of an encoded `T`, from the first on, since all targets are little-endian.
        unsafe { T::decode(&mut Self { words: bytemuck::cast_slice(cells), next: 0, stride: 2, tag }) }
    }

    /// Reads the next word.
    #[gtap_macros::inlined]
    pub fn word(&mut self) -> u32 {
        self.next += 1;
        self.words.get((self.next - 1) * self.stride).copied().unwrap_or(0)
    }

    /// The counterpart of [`Encoder::padded`].
    #[inline(always)]
    pub fn padded<T>(&mut self, words: usize, f: impl FnOnce(&mut Self) -> T) -> T {
        let end = self.next + words;
        let value = f(self);
        self.next = end;
        value
    }

    #[gtap_macros::inlined]
    pub(crate) fn long(&mut self) -> u64 {
        u64::from(self.word()) | u64::from(self.word()) << 32
    }

    #[gtap_macros::inlined]
    pub(crate) fn address<T>(&mut self) -> *mut T {
        (self.long() | self.tag) as *mut T
    }
}

/// The larger of two sizes, in a constant.
pub const fn max_words(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

macro_rules! scalars {
    ($($type:ty, $words:literal, |$value:ident| $to_bits:expr, |$bits:ident| $from_bits:expr;)*) => {$(
        // SAFETY: a scalar points at nothing.
        unsafe impl Data for $type {
            const WORDS: usize = $words;
            const IN_A_WORD: usize = 4usize.div_ceil(size_of::<Self>());
            const IS_PLAIN: bool = true;

            #[inline(always)]
            fn encode(&self, out: &mut Encoder<'_>) {
                let $value = *self;
                let bits = $to_bits as u128;
                (0..$words).for_each(|word| out.word((bits >> (32 * word)) as u32));
            }

            #[inline(always)]
            unsafe fn decode(words: &mut Decoder<'_>) -> Self {
                let $bits = (0..$words).fold(0, |bits, word| bits | u128::from(words.word()) << (32 * word));
                $from_bits
            }
        }
        // SAFETY: a scalar borrows nothing.
        unsafe impl Lasts for $type {}
    )*};
    ($($type:ty: $words:literal),*) => {
        scalars! { $($type, $words, |value| value, |bits| bits as $type;)* }
    };
}

scalars!(u8: 1, u16: 1, u32: 1, u64: 2, u128: 4, usize: 2, i8: 1, i16: 1, i32: 1, i64: 2, i128: 4, isize: 2);
scalars! {
    f32, 1, |value| value.to_bits(), |bits| f32::from_bits(bits as u32);
    f64, 2, |value| value.to_bits(), |bits| f64::from_bits(bits as u64);
    bool, 1, |value| value, |bits| bits != 0;
    char, 1, |value| value, |bits| char::from_u32(bits as u32).unwrap_or_default();
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($name:ident)*) => {
        // SAFETY: every field is `Data`.
        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($name: Data),*> Data for ($($name,)*) {
            const WORDS: usize = 0 $(+ $name::WORDS)*;
            const IS_PLAIN: bool = true $(&& $name::IS_PLAIN)*;

            #[inline(always)]
            fn encode(&self, out: &mut Encoder<'_>) {
                let ($($name,)*) = self;
                $($name.encode(out);)*
            }

            #[inline(always)]
            unsafe fn decode(words: &mut Decoder<'_>) -> Self {
                // SAFETY: the fields were encoded in this order.
                unsafe { ($($name::decode(words),)*) }
            }
        }
        // SAFETY: every field lasts.
        unsafe impl<$($name: Lasts),*> Lasts for ($($name,)*) {}
    };
}

tuples!(A B C D E F G H I J K L);

// SAFETY: every element is `Data`.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    const WORDS: usize = N.div_ceil(T::IN_A_WORD) * T::WORDS;
    const IS_PLAIN: bool = T::IS_PLAIN;

    #[inline(always)]
    fn encode(&self, out: &mut Encoder<'_>) {
        if T::IN_A_WORD == 1 {
            return self.iter().for_each(|element| element.encode(out));
        }
        for first in (0..N).step_by(T::IN_A_WORD) {
            out.word((first..N.min(first + T::IN_A_WORD)).fold(0, |packed, index| {
                let (shift, mask) = share_of::<T>(index);
                packed | (Encoder::word_of(&self[index], 0) & mask) << shift
            }));
        }
    }

    #[inline(always)]
    unsafe fn decode(words: &mut Decoder<'_>) -> Self {
        if T::IN_A_WORD == 1 {
            // SAFETY: the elements were encoded in this order.
            return core::array::from_fn(|_| unsafe { T::decode(words) });
        }
        let mut packed = 0;
        core::array::from_fn(|index| {
            let (shift, mask) = share_of::<T>(index);
            if shift == 0 {
                packed = words.word();
            }
            // SAFETY: those are all the bits that the element uses of the word that it encoded.
            unsafe { Decoder::read(&[packed >> shift & mask], 0) }
        })
    }
}

/// The shift and the mask of an array's element in its word.
#[inline(always)]
fn share_of<T: Data>(index: usize) -> (usize, u32) {
    let bits = 32 / T::IN_A_WORD;
    (index % T::IN_A_WORD * bits, u32::MAX >> (32 - bits))
}

// SAFETY: every element lasts.
unsafe impl<T: Lasts, const N: usize> Lasts for [T; N] {}

gtap_macros::foreign_data! {
    enum Option<T> { None, Some(T) }
    enum Result<T, E> { Ok(T), Err(E) }
    struct Range<T> { start: T, end: T }
}
use core::ops::Range;

// SAFETY: it holds nothing.
unsafe impl<T: Send + ?Sized> Data for PhantomData<T> {
    const WORDS: usize = 0;
    const IS_PLAIN: bool = true;

    fn encode(&self, _: &mut Encoder<'_>) {}

    unsafe fn decode(_: &mut Decoder<'_>) -> Self {
        Self
    }
}
// SAFETY: it holds nothing.
unsafe impl<T: ?Sized> Lasts for PhantomData<T> {}
