//! The driver calls that the back end makes.
//!
//! They are declared with plain integers, since the driver has more codes with each release, and made
//! through [`call!`], inside a [`Context`](super::Context). Each is in every driver from CUDA 11.4 on.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use super::library::driver_calls;
use crate::error::{Error, Result, cause_of_loss};

/// Any of the driver's opaque pointers.
pub type Handle = usize;
/// A call that ends a handle.
pub type Destroy = unsafe fn(Handle) -> i32;

pub const OUT_OF_MEMORY: i32 = 2;
pub const NOT_FOUND: i32 = 500;
pub const NOT_READY: i32 = 600;

/// The first version of `CUDA_KERNEL_NODE_PARAMS`, which the calls with no suffix take.
#[repr(C)]
pub struct KernelNode {
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub parameters: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

/// `CUmemLocation`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MemoryLocation {
    pub kind: c_uint,
    pub id: c_int,
}

/// `CUmemAllocationProp`.
#[derive(Default)]
#[repr(C)]
pub struct AllocationProperties {
    pub kind: c_uint,
    pub handle_kinds: c_uint,
    pub location: MemoryLocation,
    pub windows_metadata: usize,
    pub flags: [u8; 8],
}

/// `CUmemAccessDesc`.
#[repr(C)]
pub struct AccessDescription {
    pub location: MemoryLocation,
    pub flags: c_uint,
}

driver_calls! {
    pub fn cuInit(flags: c_uint) -> i32;
    pub fn cuGetErrorString(code: i32, text: *mut *const c_char) -> i32;
    pub fn cuDriverGetVersion(version: *mut c_int) -> i32;
    pub fn cuDeviceGetCount(count: *mut c_int) -> i32;
    pub fn cuDeviceGet(device: *mut c_int, ordinal: c_int) -> i32;
    pub fn cuDeviceGetName(name: *mut c_char, bytes: c_int, device: c_int) -> i32;
    pub fn cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int) -> i32;
    pub fn cuDeviceGetAttribute(value: *mut u32, attribute: c_uint, device: c_int) -> i32;
    pub fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int) -> i32;
    pub fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> i32;
    pub fn cuCtxPushCurrent_v2(context: Handle) -> i32;
    pub fn cuCtxPopCurrent_v2(context: *mut Handle) -> i32;
    pub fn cuThreadExchangeStreamCaptureMode(mode: *mut c_uint) -> i32;
    pub fn cuCtxGetLimit(value: *mut usize, limit: c_uint) -> i32;
    pub fn cuCtxSetLimit(limit: c_uint, value: usize) -> i32;

    pub fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> i32;
    pub fn cuMemAlloc_v2(address: *mut u64, bytes: usize) -> i32;
    pub fn cuMemFree_v2(address: u64) -> i32;
    pub fn cuMemHostAlloc(address: *mut u64, bytes: usize, flags: c_uint) -> i32;
    pub fn cuMemFreeHost(address: u64) -> i32;
    pub fn cuMemGetAllocationGranularity(bytes: *mut usize, of: *const AllocationProperties, option: c_uint) -> i32;
    pub fn cuMemAddressReserve(address: *mut u64, bytes: usize, alignment: usize, near: u64, flags: u64) -> i32;
    pub fn cuMemAddressFree(address: u64, bytes: usize) -> i32;
    pub fn cuMemCreate(handle: *mut u64, bytes: usize, properties: *const AllocationProperties, flags: u64) -> i32;
    pub fn cuMemRelease(handle: u64) -> i32;
    pub fn cuMemMap(address: u64, bytes: usize, offset: usize, handle: u64, flags: u64) -> i32;
    pub fn cuMemUnmap(address: u64, bytes: usize) -> i32;
    pub fn cuMemSetAccess(address: u64, bytes: usize, access: *const AccessDescription, count: usize) -> i32;
    pub fn cuPointerGetAttribute(value: *mut u32, attribute: c_uint, address: u64) -> i32;
    pub fn cuMemcpyAsync(to: u64, from: u64, bytes: usize, stream: Handle) -> i32;
    pub fn cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle) -> i32;
    pub fn cuMemsetD32Async(address: u64, value: u32, words: usize, stream: Handle) -> i32;

    pub fn cuStreamCreate(stream: *mut Handle, flags: c_uint) -> i32;
    pub fn cuStreamDestroy_v2(stream: Handle) -> i32;
    pub fn cuStreamSynchronize(stream: Handle) -> i32;
    pub fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) -> i32;
    pub fn cuStreamIsCapturing(stream: Handle, status: *mut c_uint) -> i32;
    pub fn cuStreamBeginCapture_v2(stream: Handle, mode: c_uint) -> i32;
    pub fn cuStreamEndCapture(stream: Handle, graph: *mut Handle) -> i32;
    pub fn cuEventCreate(event: *mut Handle, flags: c_uint) -> i32;
    pub fn cuEventDestroy_v2(event: Handle) -> i32;
    pub fn cuEventRecord(event: Handle, stream: Handle) -> i32;
    pub fn cuEventQuery(event: Handle) -> i32;
    pub fn cuEventSynchronize(event: Handle) -> i32;
    pub fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle) -> i32;
    pub fn cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64) -> i32;
    pub fn cuGraphGetNodes(graph: Handle, nodes: *mut Handle, count: *mut usize) -> i32;
    pub fn cuGraphNodeGetType(node: Handle, kind: *mut c_uint) -> i32;
    pub fn cuGraphExecKernelNodeSetParams(executable: Handle, node: Handle, parameters: *const KernelNode) -> i32;
    pub fn cuGraphLaunch(executable: Handle, stream: Handle) -> i32;
    pub fn cuGraphExecDestroy(executable: Handle) -> i32;
    pub fn cuGraphDestroy(graph: Handle) -> i32;

    pub fn cuModuleLoadDataEx(
        module: *mut Handle,
        image: *const c_char,
        count: c_uint,
        options: *const c_uint,
        values: *mut usize,
    ) -> i32;
    pub fn cuModuleUnload(module: Handle) -> i32;
    pub fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) -> i32;
    pub fn cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char) -> i32;
    pub fn cuFuncGetAttribute(value: *mut c_int, attribute: c_uint, function: Handle) -> i32;
    pub fn cuFuncSetAttribute(function: Handle, attribute: c_uint, value: c_int) -> i32;
    pub fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int,
        function: Handle,
        threads: c_int,
        shared: usize,
    ) -> i32;
    pub fn cuLaunchCooperativeKernel(
        function: Handle,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        shared: c_uint,
        stream: Handle,
        parameters: *mut *mut c_void,
    ) -> i32;
}

/// Makes a driver call, giving a `Result<()>`. It must be inside `unsafe`.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::api::check(stringify!($name), $crate::cuda::api::$name($($argument),*))
    };
}

/// Makes a driver call whose first parameter is its result. It must be inside `unsafe`.
macro_rules! get {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut value = Default::default();
        $crate::cuda::api::call!($name(&raw mut value, $($argument),*)).map(|()| value)
    }};
}
pub(super) use {call, get};

pub fn describe(code: i32) -> String {
    let mut text = std::ptr::null();
    // SAFETY: the driver gives a static string, or leaves the pointer null.
    unsafe {
        cuGetErrorString(code, &raw mut text);
        if text.is_null() { "unknown error".into() } else { CStr::from_ptr(text).to_string_lossy().into_owned() }
    }
}

pub fn check(call: &'static str, code: i32) -> Result<()> {
    match code {
        0 => Ok(()),
        _ if cause_of_loss(code).is_some() => Err(Error::ContextLost { code, description: describe(code) }),
        _ => Err(Error::Cuda { call, code, description: describe(code) }),
    }
}
