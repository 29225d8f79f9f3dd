//! What a user is told when the driver will not do.
//!
//! The functions below take the place of the driver's, so no GPU is used. The program still needs
//! some libcuda to start: `cargo xtask test driver` supplies the toolkit's stub.

#![allow(non_snake_case)]

use std::cell::Cell;
use std::ffi::{c_char, c_int};

use gtap_kernels::{join, program, task};
use gtap_runtime::cust::memory::{DeviceBuffer, DevicePointer};
use gtap_runtime::{Backend, Config, Error, Runtime};

const UNSUPPORTED_PTX_VERSION: i32 = 222;

thread_local! {
    static INIT_CODE: Cell<i32> = const { Cell::new(0) };
    static VERSION: Cell<c_int> = const { Cell::new(12_000) };
    static FREED: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Defines driver calls that succeed after doing so much, or that give `code`.
macro_rules! driver {
    ($($name:ident($($parameter:tt: $type:ty),*) $body:block $(-> $code:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> i32 {
            $body;
            0 $(+ $code)?
        }
    )*};
}

driver! {
    cuInit(_: u32) {} -> INIT_CODE.get();
    cuDriverGetVersion(version: &mut c_int) { *version = VERSION.get() };
    cuGetErrorString(_: i32, text: &mut *const c_char) { *text = c"the driver's words".as_ptr() };
    cuDeviceGetCount(count: &mut c_int) { *count = 1 };
    cuDeviceGet(device: &mut c_int, ordinal: c_int) { *device = ordinal };
    cuDeviceGetAttribute(value: &mut c_int, _: u32, _: c_int) { *value = 8 };
    cuDeviceGetName(name: &mut c_char, _: c_int, _: c_int) { *name = 0 };
    cuDevicePrimaryCtxRetain(_: usize, _: c_int) {};
    cuDevicePrimaryCtxRelease_v2(_: c_int) {};
    cuCtxPushCurrent_v2(_: usize) {};
    cuCtxPopCurrent_v2(_: usize) {};
    cuModuleLoadDataEx(_: usize, _: usize, _: u32, _: usize, _: usize) {} -> UNSUPPORTED_PTX_VERSION;
    cuMemFree_v2(address: u64) { FREED.set(Some(address)) };
}

#[task]
async fn leaves(depth: u32) -> u32 {
    if depth == 0 {
        return 1;
    }
    let (a, b) = join(leaves(depth - 1), leaves(depth - 1)).await;
    a + b
}

program!(LEAVES: leaves);

fn on(backend: Backend) -> Config {
    Config::default().backend(backend).workers(1)
}

/// Asking for the GPU fails with `advice`, and `Auto` runs on the CPU and keeps it as its reason.
#[track_caller]
fn assert_no_gpu(advice: &str) {
    let error = Runtime::new(LEAVES, on(Backend::Cuda)).unwrap_err();
    assert!(matches!(error, Error::NoGpu { .. }) && error.to_string().contains(advice), "{error}");
    let mut runtime = Runtime::new(LEAVES, on(Backend::Auto)).unwrap();
    assert!(runtime.device().backend == Backend::Cpu && runtime.device().reason.contains(advice), "{runtime:?}");
    assert_eq!(runtime.run(leaves(4)).unwrap(), 16);
}

#[test]
fn an_old_driver_is_named_with_the_version_that_is_needed() {
    VERSION.set(11_030);
    assert_no_gpu("supports only CUDA 11.3; update it to one for 11.4 or later");
}

#[test]
fn a_driver_that_does_not_start_comes_with_the_fix() {
    for (code, advice) in [(34, "install the NVIDIA driver"), (100, "CUDA_VISIBLE_DEVICES"), (803, "update it")] {
        INIT_CODE.set(code);
        assert_no_gpu(advice);
    }
}

#[test]
fn a_driver_too_old_for_the_ptx_comes_with_both_fixes() {
    VERSION.set(11_040);
    let mut program = LEAVES;
    program.parts.ptx = Some(".version 9.0");
    let error = Runtime::new(program, on(Backend::Auto)).unwrap_err();
    let advice = "the driver's words: update the NVIDIA driver, or build for an older GPU with GTAP_ARCH";
    assert!(matches!(error, Error::Load { .. }) && error.to_string().contains(advice), "{error}");
}

#[test]
fn a_buffer_that_cannot_change_hands_comes_back() {
    let runtime = Runtime::new(LEAVES, on(Backend::Cpu)).unwrap();
    // SAFETY: the address reaches only the `cuMemFree_v2` above.
    let own = unsafe { DeviceBuffer::<u32>::from_raw_parts(DevicePointer::from_raw(4096), 3) };
    let refusal = runtime.adopt(own).unwrap_err();
    assert!(matches!(refusal.error, Error::Foreign { .. }), "{refusal}");
    assert_eq!((refusal.buffer.len(), FREED.get()), (3, None));
    drop(refusal);
    assert_eq!(FREED.get(), Some(4096));

    let refusal = runtime.upload(&[1u32, 2]).unwrap().into_cust().unwrap_err();
    assert!(refusal.to_string().contains("did not come from `Runtime::adopt`"), "{refusal}");
    assert_eq!(refusal.buffer.to_vec().unwrap(), [1, 2]);
}
