//! Functions that take the place of the driver's. Each test has a GPU of its own.
//!
//! Device memory is the host's. A kernel does nothing, and lasts until its cancel flag is raised.

#![allow(non_snake_case)]

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{process, ptr, thread};

use gtap_kernels::abi::{Launch, Report, Shape, Status};
use gtap_runtime::{Backend, Config, Runtime};

pub const CAPTURE_GLOBAL: u32 = 0;
const CAPTURE_RELAXED: u32 = 2;
const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const NOT_FOUND: i32 = 500;
const NOT_READY: i32 = 600;
const CAPTURE_UNSUPPORTED: i32 = 900;
const MEMSET_NODE: usize = 1;
const KERNEL_NODE: usize = 2;

thread_local! {
    pub static INIT_CODE: Cell<i32> = const { Cell::new(0) };
    pub static VERSION: Cell<c_int> = const { Cell::new(12_000) };
    pub static CAPTURE_MODE: Cell<u32> = const { Cell::new(CAPTURE_GLOBAL) };
    /// The last address that this thread gave to `cuMemFree_v2`.
    pub static FREED: Cell<Option<u64>> = const { Cell::new(None) };
    /// The calls that this thread has made.
    pub static CALLS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

static GPUS: Mutex<Vec<State>> = Mutex::new(Vec::new());
static SHAPE: Shape = crate::LEAVES.parts.shape;
static FIRST_PROCESS: LazyLock<u32> = LazyLock::new(process::id);

#[derive(Default)]
pub struct State {
    pub capability: (c_int, c_int),
    pub has_cooperative_launch: bool,
    pub device_bytes: usize,
    /// What these calls return.
    pub retain_code: i32,
    pub load_code: i32,
    pub wait_code: i32,
    pub update_code: i32,
    /// Whether another library is capturing a stream in the global mode.
    pub is_captured: bool,

    /// The calls that would have waited for a running kernel, or spoiled that capture.
    pub harmful_calls: Vec<&'static str>,
    /// The size of each allocation, and whether it is the device's.
    pub memory: BTreeMap<u64, (usize, bool)>,
    pub modules_and_graphs: i32,
    /// The first byte of each image that it was asked to load.
    pub images: String,
    pub retains: i32,
    pub graph_updates: u32,
    pub graph_launches: u32,
    /// The parameter of the graph's kernel, and of its executable's.
    pub graph: Option<Launch>,
    pub executable: Option<Launch>,
    /// Whether the streams are being captured.
    pub is_recording_graph: bool,
    /// Where the last copy was from and to.
    pub last_copy: (u64, u64),
    /// The events for which a wait sleeps, and the waits for one that found a kernel running.
    blocking_events: Vec<usize>,
    pub sleeping_waits: u32,
    /// Each kernel's flag, until it is seen raised.
    kernels: Vec<Option<u64>>,
    /// The kernel, if any, that each stream or event waits for.
    handles: Vec<Option<usize>>,
}

pub fn is_raised(flag: u64) -> bool {
    // SAFETY: the mock never frees memory, and gtap writes a flag atomically. Relaxed: it guards no data.
    unsafe { AtomicU32::from_ptr(flag as *mut u32) }.load(Ordering::Relaxed) != 0
}

fn leak(bytes: usize) -> u64 {
    (vec![0u8; bytes + 256].leak().as_mut_ptr() as u64).next_multiple_of(256)
}

impl State {
    fn is_running(&mut self, kernel: usize) -> bool {
        self.kernels[kernel].take_if(|flag| is_raised(*flag));
        self.kernels[kernel].is_some()
    }

    fn query(&mut self, handle: usize) -> i32 {
        if self.handles[handle - 1].is_some_and(|kernel| self.is_running(kernel)) { NOT_READY } else { 0 }
    }

    fn new_handle(&mut self) -> usize {
        self.handles.push(None);
        self.handles.len()
    }

    fn launch(&mut self, launch: Launch, stream: usize) {
        // SAFETY: the pool is the mock's memory, and starts with a report.
        unsafe { (*(launch.settings.pool as *mut Report)).status = Status::Cancelled as u32 };
        self.handles[stream - 1] = Some(self.kernels.len());
        self.kernels.push(Some(launch.settings.cancel));
    }

    pub fn free_bytes(&self) -> usize {
        self.device_bytes
            - self.memory.values().filter(|(_, is_device)| *is_device).map(|(bytes, _)| bytes).sum::<usize>()
    }

    fn allocate(&mut self, address: &mut u64, bytes: usize, is_device: bool) -> i32 {
        if is_device && bytes > self.free_bytes() {
            return OUT_OF_MEMORY;
        }
        *address = leak(bytes);
        self.memory.insert(*address, (bytes, is_device));
        self.unless_captured("an allocation")
    }

    fn free(&mut self, call: &'static str, address: u64) -> i32 {
        self.wait_for_kernels(call);
        assert!(self.memory.remove(&address).is_some(), "{call} of memory that is not allocated");
        self.unless_captured(call)
    }

    fn wait_for_kernels(&mut self, call: &'static str) {
        if (0..self.kernels.len()).any(|kernel| self.is_running(kernel)) {
            self.harmful_calls.push(call);
        }
    }

    fn unless_captured(&mut self, call: &'static str) -> i32 {
        if !self.is_captured || CAPTURE_MODE.get() == CAPTURE_RELAXED {
            return 0;
        }
        self.harmful_calls.push(call);
        CAPTURE_UNSUPPORTED
    }
}

#[derive(Clone, Copy)]
pub struct Gpu(usize);

impl Gpu {
    pub fn new() -> Self {
        let mut gpus = GPUS.lock().unwrap();
        gpus.push(State {
            capability: (9, 0),
            has_cooperative_launch: true,
            device_bytes: 64 << 20,
            ..State::default()
        });
        Self(gpus.len() - 1)
    }

    pub fn state<R>(self, f: impl FnOnce(&mut State) -> R) -> R {
        f(&mut GPUS.lock().unwrap()[self.0])
    }

    pub fn ordinal(self) -> u32 {
        self.0 as u32
    }

    pub fn config(self, backend: Backend) -> Config {
        Config::default().backend(backend).device(self.ordinal()).workers(1).memory_budget(1 << 20)
    }

    pub fn runtime(self) -> Runtime {
        Runtime::new(crate::built_for("sm_75"), self.config(Backend::Cuda)).unwrap()
    }

    /// Memory of another library's.
    pub fn allocate(self, bytes: usize) -> u64 {
        let mut address = 0;
        assert_eq!(self.state(|gpu| gpu.allocate(&mut address, bytes, true)), 0);
        address
    }
}

fn current<R>(f: impl FnOnce(&mut State) -> R) -> R {
    Gpu(CONTEXTS.with_borrow(|contexts| *contexts.last().expect("a context is current"))).state(f)
}

/// A kernel that nothing cancels fails the wait, and with it the test.
fn wait(call: &'static str, handle: usize) -> i32 {
    let began = Instant::now();
    current(|gpu| {
        gpu.sleeping_waits += u32::from(gpu.query(handle) == NOT_READY && gpu.blocking_events.contains(&handle))
    });
    while current(|gpu| gpu.wait_code == 0 && gpu.query(handle) == NOT_READY) {
        if began.elapsed() > Duration::from_secs(10) {
            return NOT_READY;
        }
        thread::sleep(Duration::from_millis(1));
    }
    current(|gpu| gpu.wait_code.max(gpu.unless_captured(call)))
}

#[repr(C)]
struct KernelNode<'a> {
    function: usize,
    geometry: [u32; 7],
    parameters: &'a &'a Launch,
}

/// Defines driver calls that succeed after doing so much, or that give `code`.
macro_rules! driver {
    ($($name:ident($($parameter:tt: $type:ty),*) $body:block $(-> $code:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> i32 {
            assert_eq!(process::id(), *FIRST_PROCESS, "the child of a fork called {}", stringify!($name));
            CALLS.with_borrow_mut(|calls| calls.push(stringify!($name)));
            $body;
            0 $(+ $code)?
        }
    )*};
}

driver! {
    cuInit(_: u32) {} -> INIT_CODE.get();
    cuDriverGetVersion(version: &mut c_int) { *version = VERSION.get() };
    cuGetErrorString(_: i32, text: &mut *const c_char) { *text = c"the driver's words".as_ptr() };
    cuDeviceGetCount(count: &mut c_int) { *count = GPUS.lock().unwrap().len() as c_int };
    cuDeviceGet(device: &mut c_int, ordinal: c_int) { *device = ordinal };
    cuDeviceGetName(name: &mut c_char, _: c_int, _: c_int) { *name = 0 };
    cuDeviceGetAttribute(value: &mut c_int, attribute: u32, device: c_int) {
        *value = Gpu(device as usize).state(|gpu| match attribute {
            75 => gpu.capability.0,
            76 => gpu.capability.1,
            95 => gpu.has_cooperative_launch.into(),
            97 => 200 << 10,
            _ => 8,
        })
    };
    cuDevicePrimaryCtxRetain(context: &mut usize, device: c_int) { *context = device as usize }
        -> Gpu(*context).state(|gpu| { gpu.retains += 1; gpu.retain_code });
    cuDevicePrimaryCtxRelease_v2(device: c_int) { Gpu(device as usize).state(|gpu| gpu.retains -= 1) };
    cuCtxPushCurrent_v2(context: usize) { CONTEXTS.with_borrow_mut(|contexts| contexts.push(context)) };
    cuCtxPopCurrent_v2(_: usize) { CONTEXTS.with_borrow_mut(Vec::pop) };
    cuThreadExchangeStreamCaptureMode(mode: &mut u32) { *mode = CAPTURE_MODE.replace(*mode) };
    cuCtxGetLimit(value: &mut usize, _: u32) { *value = 1 << 20 };
    cuCtxSetLimit(_: u32, _: usize) {};

    cuModuleLoadDataEx(_: usize, image: &u8, _: u32, _: usize, _: usize) { current(|gpu| gpu.images.push(char::from(*image))) }
        -> current(|gpu| match image {
            _ if gpu.free_bytes() < 1 << 20 => OUT_OF_MEMORY,
            b'!' => INVALID_VALUE,
            _ => { gpu.modules_and_graphs += 1; gpu.load_code }
        });
    cuModuleUnload(_: usize) { current(|gpu| { gpu.wait_for_kernels("cuModuleUnload"); gpu.modules_and_graphs -= 1 }) };
    cuModuleGetFunction(_: usize, _: usize, _: usize) {};
    cuModuleGetGlobal_v2(address: &mut *const Shape, bytes: &mut usize, _: usize, name: *const c_char) {
        (*address, *bytes) = (&raw const SHAPE, size_of::<Shape>())
    } -> {
        // SAFETY: gtap passes the pointer of a `CString` that outlives the call.
        let is_shape = unsafe { CStr::from_ptr(name) }.to_bytes().ends_with(b"_shape");
        if is_shape { 0 } else { NOT_FOUND }
    };
    cuFuncGetAttribute(value: &mut c_int, _: u32, _: usize) { *value = 32 };
    cuFuncSetAttribute(_: usize, _: u32, _: c_int) {};
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: &mut c_int, _: usize, _: c_int, _: usize) { *blocks = 1 };

    cuMemGetInfo_v2(free: &mut usize, _: usize) { *free = current(|gpu| gpu.free_bytes()) };
    cuMemAlloc_v2(address: &mut u64, bytes: usize) {} -> current(|gpu| gpu.allocate(address, bytes, true));
    cuMemHostAlloc(address: &mut u64, bytes: usize, _: u32) {} -> current(|gpu| gpu.allocate(address, bytes, false));
    cuMemFree_v2(address: u64) { FREED.set(Some(address)) }
        -> if CONTEXTS.with_borrow(Vec::is_empty) { 0 } else { current(|gpu| gpu.free("cuMemFree", address)) };
    cuMemFreeHost(address: u64) {} -> current(|gpu| gpu.free("cuMemFreeHost", address));
    cuDeviceTotalMem_v2(bytes: &mut usize, device: c_int) { *bytes = Gpu(device as usize).state(|gpu| gpu.device_bytes) };
    cuMemGetAllocationGranularity(bytes: &mut usize, _: usize, _: u32) { *bytes = 2 << 20 };
    cuMemAddressReserve(address: &mut u64, bytes: usize, _: usize, _: u64, _: u64) { *address = leak(bytes) };
    cuMemAddressFree(_: u64, _: usize) {};
    cuMemCreate(_: usize, bytes: usize, _: usize, _: u64) {} -> current(|gpu| if bytes > gpu.free_bytes() { OUT_OF_MEMORY } else { 0 });
    cuMemRelease(_: u64) {};
    cuMemMap(address: u64, bytes: usize, _: usize, _: u64, _: u64) { current(|gpu| gpu.memory.insert(address, (bytes, true))) };
    cuMemSetAccess(_: u64, _: usize, _: usize, _: usize) {};
    cuMemUnmap(address: u64, _: usize) {} -> current(|gpu| gpu.free("cuMemUnmap", address));
    cuPointerGetAttribute(_: usize, _: u32, _: u64) {} -> INVALID_VALUE;
    cuMemsetD32Async(_: u64, _: u32, _: usize, _: usize) {};
    cuMemsetD8Async(to: *mut u8, value: u8, bytes: usize, _: usize) {
        // SAFETY: gtap names a whole allocation, which is the host's memory.
        unsafe { to.write_bytes(value, bytes) }
    };
    cuMemcpyAsync(to: *mut u8, from: *const u8, bytes: usize, _: usize) {
        current(|gpu| gpu.last_copy = (from as u64, to as u64));
        // SAFETY: both sides are the host's memory, of at least that size.
        unsafe { ptr::copy(from, to, bytes) }
    };

    cuStreamCreate(stream: &mut usize, _: u32) { *stream = current(State::new_handle) };
    cuStreamDestroy_v2(_: usize) {};
    cuStreamIsCapturing(_: usize, status: &mut u32) { *status = current(|gpu| gpu.is_recording_graph.into()) };
    cuStreamWaitEvent(_: usize, _: usize, _: u32) {};
    cuStreamSynchronize(stream: usize) {} -> wait("cuStreamSynchronize", stream);
    cuEventCreate(event: &mut usize, flags: u32) {
        *event = current(State::new_handle);
        current(|gpu| gpu.blocking_events.extend((flags & 1 != 0).then_some(*event)))
    };
    cuEventDestroy_v2(_: usize) {};
    cuEventRecord(event: usize, stream: usize) { current(|gpu| gpu.handles[event - 1] = gpu.handles[stream - 1]) };
    cuEventQuery(event: usize) {} -> current(|gpu| gpu.unless_captured("cuEventQuery").max(gpu.query(event)));
    cuEventElapsedTime(_: usize, _: usize, _: usize) {} -> NOT_READY;
    cuEventSynchronize(event: usize) {} -> wait("cuEventSynchronize", event);
    cuLaunchCooperativeKernel(
        _: usize, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, stream: usize, launch: &&Launch
    ) {
        current(|gpu| if gpu.is_recording_graph { gpu.graph = Some(**launch) } else { gpu.launch(**launch, stream) })
    };

    cuStreamBeginCapture_v2(_: usize, _: u32) { current(|gpu| gpu.is_recording_graph = true) };
    cuStreamEndCapture(_: usize, _: usize) { current(|gpu| gpu.is_recording_graph = false) };
    cuGraphDestroy(_: usize) {};
    cuGraphGetNodes(_: usize, nodes: &mut [usize; 2], _: usize) { *nodes = [MEMSET_NODE, KERNEL_NODE] };
    cuGraphNodeGetType(node: usize, kind: &mut u32) { *kind = if node == KERNEL_NODE { 0 } else { 2 } };
    cuGraphInstantiateWithFlags(_: usize, _: usize, _: u64) {
        current(|gpu| (gpu.executable, gpu.modules_and_graphs) = (gpu.graph, gpu.modules_and_graphs + 1))
    };
    cuGraphExecDestroy(_: usize) {
        current(|gpu| { gpu.wait_for_kernels("cuGraphExecDestroy"); gpu.modules_and_graphs -= 1 })
    };
    cuGraphExecKernelNodeSetParams(_: usize, node: usize, parameters: &KernelNode<'_>) { assert_eq!(node, KERNEL_NODE) }
        -> current(|gpu| {
            if gpu.update_code == 0 {
                (gpu.executable, gpu.graph_updates) = (Some(**parameters.parameters), gpu.graph_updates + 1);
            }
            gpu.update_code
        });
    cuGraphLaunch(_: usize, stream: usize) {
        current(|gpu| { gpu.launch(gpu.executable.unwrap(), stream); gpu.graph_launches += 1 })
    };
}
