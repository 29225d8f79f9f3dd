#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

pub use gtap_kernels::*;
/// Lets buffers hold a struct: it implements `bytemuck`'s `Pod` and `Zeroable`.
///
/// The struct must be `Copy` and `#[repr(C)]`, with no padding, and its fields must be `Pod`.
///
/// ```
/// #[derive(Clone, Copy, gtap::Pod)]
/// #[repr(C)]
/// struct Body {
///     position: [f32; 3],
///     mass: f32,
/// }
/// ```
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, gtap::Pod)]
/// #[repr(C)]
/// struct Padded(u8, u32);
/// ```
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, gtap::Pod)]
/// #[repr(C)]
/// struct NotEveryPattern(bool);
/// ```
#[doc(inline)]
pub use gtap_macros::FacadePod as Pod;
// The same macros, whose output names this crate. The documentation is that of the originals.
#[cfg(not(doc))]
pub use gtap_macros::{FacadeData as Data, facade_program as program, facade_task as task, facade_walk as walk};
#[cfg(not(target_os = "cuda"))]
pub use gtap_runtime::*;

/// What most programs use, for `use gtap::prelude::*`.
pub mod prelude {
    pub use crate::{
        Append, Atomics, Block, Cells, Data, Element, ElementMut, Group, Lasting, Parallel, Pod, Scratch, Shared, View,
        ViewMut, Warp, detach, for_each, join, join3, join4, map, program, reduce, task, walk,
    };
    #[cfg(not(target_os = "cuda"))]
    pub use crate::{Backend, Buffer, Config, ExportOptions, Runtime};
}

/// What the macros' output uses. It is not public API.
#[doc(hidden)]
pub mod __private {
    pub use bytemuck;
    pub use gtap_kernels::__private::*;
}
