//! A pool with no budget, which the host extends when a run asks.

use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use gtap_kernels::abi::growth::{GRANTED, WANTED};
use gtap_runtime::{Backend, Config, Runtime};

use crate::mock::Gpu;
use crate::{built_for, cancel, endless, leaves};

/// Asks as a run would, through the words at `growth`, and gives the MiB that were granted.
fn ask(growth: u64, mebibytes: u32) -> u32 {
    // SAFETY: the mock never frees memory, and gtap uses both words atomically.
    let [wanted, granted] = [WANTED, GRANTED].map(|word| unsafe { AtomicU32::from_ptr((growth + word) as *mut u32) });
    wanted.store((mebibytes << 14) - 1, Ordering::Relaxed);
    // Acquire: the host clears it after its answer.
    while wanted.load(Ordering::Acquire) != 0 {
        thread::yield_now();
    }
    (granted.load(Ordering::Relaxed) + 1) >> 14
}

#[test]
fn the_pool_grows_during_a_run_as_far_as_the_gpu_has_room_and_is_all_freed() {
    let gpu = Gpu::new();
    gpu.state(|gpu| gpu.device_bytes = 8 << 30);
    let config = Config::default().backend(Backend::Cuda).device(gpu.ordinal()).workers(1);
    let mut runtime = Runtime::new(built_for("sm_75"), config).unwrap();
    let settings = |runtime: &mut Runtime| {
        drop(runtime.capture(leaves(1)).unwrap());
        gpu.state(|gpu| gpu.graph.unwrap().settings)
    };
    let first = settings(&mut runtime);
    assert_eq!([first.pool_granules, first.most_granules].map(|granules| (granules + 1) >> 14), [256, 1024]);

    let running = endless(&mut runtime);
    assert_eq!(ask(first.growth, 512), 512);
    gpu.state(|gpu| gpu.device_bytes = 600 << 20);
    assert_eq!(ask(first.growth, 1024), 512);
    cancel(running);
    assert_eq!(
        ((settings(&mut runtime).pool_granules + 1) >> 14, runtime.stats().unwrap().runtime_bytes),
        (512, 512 << 20)
    );
    drop(runtime);
    gpu.state(|gpu| assert_eq!((gpu.memory.len(), &gpu.harmful_calls[..]), (0, &[][..])));
}
