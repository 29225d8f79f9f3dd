//! Finding a GPU that can run a program, or the reason why there is none.

use std::ffi::CStr;

use super::api::{self, call, get};
use super::context::Context;
use super::driver::Gpu;
use super::grid;
use super::module::Target;
use crate::backend::{DeviceInfo, Driver};
use crate::error::{Error, Result};
use crate::process::fork::Process;
use crate::process::lock::BriefLock;
use crate::settings::Backend;

/// The first version of CUDA that has every call used here.
const OLDEST_DRIVER: (u32, u32) = (11, 4);
const ATTRIBUTE_SMS: u32 = 16;
const ATTRIBUTE_WATCHDOG: u32 = 17;
const ATTRIBUTE_MAJOR: u32 = 75;
const ATTRIBUTE_MINOR: u32 = 76;
const ATTRIBUTE_COOPERATIVE_LAUNCH: u32 = 95;
const DEVICE_UNAVAILABLE: i32 = 46;

fn no_gpu(reason: impl Into<String>) -> Error {
    Error::NoGpu { reason: reason.into() }
}

/// Opens the GPU that is `turn` places after number `ordinal`, for a program whose device code is `ptx`.
pub fn open(ordinal: u32, turn: u32, ptx: Option<&str>) -> Result<(Box<dyn Driver>, DeviceInfo)> {
    let cuda_version = start_driver()?;
    // SAFETY: the call only writes its result.
    let count: i32 = unsafe { get!(cuDeviceGetCount()) }?;
    if ordinal >= count as u32 {
        return Err(Error::setting("device", ordinal, format!("less than {count}, the number of GPUs")));
    }
    let ordinal = (ordinal + turn % count as u32) % count as u32;
    let failed = |error: Error| no_gpu(format!("GPU {ordinal} does not answer ({error})"));
    // SAFETY: the call only writes its result.
    let device = unsafe { get!(cuDeviceGet(ordinal as i32)) }.map_err(failed)?;
    // SAFETY: the call only writes its result.
    let attribute = |which| unsafe { get!(cuDeviceGetAttribute(which, device)) }.map_err(failed);

    let name = name_of(device).map_err(failed)?;
    let (major, minor) = (attribute(ATTRIBUTE_MAJOR)?, attribute(ATTRIBUTE_MINOR)?);
    if let Some(target) = ptx.and_then(target_of).filter(|target| !runs_on(target, 10 * major + minor)) {
        let fix = if major < 7 {
            "gtap needs a GPU of sm_70 or later".into()
        } else {
            format!("build it with GTAP_ARCH=sm_{major}{minor}")
        };
        return Err(no_gpu(format!(
            "GPU {ordinal} ({name}) is sm_{major}{minor}, and the program is built for sm_{target}; {fix}"
        )));
    }
    if attribute(ATTRIBUTE_COOPERATIVE_LAUNCH)? == 0 {
        return Err(no_gpu(format!(
            "GPU {ordinal} ({name}) has no cooperative launch, which keeps all workers resident; \
             choose another with `device`, or update the driver"
        )));
    }

    // SAFETY: the call only writes its result.
    let memory_bytes = unsafe { get!(cuDeviceTotalMem_v2(device)) }.map(|bytes: usize| bytes as u64).map_err(failed)?;
    let limits = grid::Limits {
        sms: attribute(ATTRIBUTE_SMS)?,
        shared_bytes: attribute(grid::MOST_SHARED_BYTES)?,
        memory_bytes,
    };
    let context = Context::retain(device).map_err(|error| match error {
        Error::Cuda { code: DEVICE_UNAVAILABLE, .. } => no_gpu(format!(
            "GPU {ordinal} ({name}) is closed to this process; check its compute mode and users in `nvidia-smi`"
        )),
        other => other,
    })?;
    let info = DeviceInfo {
        backend: Backend::Cuda,
        reason: String::new(),
        name,
        ordinal: Some(ordinal),
        compute_capability: Some((major, minor)),
        sm_count: Some(limits.sms),
        cuda_version: Some(cuda_version),
        has_watchdog: attribute(ATTRIBUTE_WATCHDOG)? != 0,
    };
    let target = Target { arch: 10 * major + minor, cuda: cuda_version.0 };
    Ok((Box::new(Gpu { context, target, limits }), info))
}

fn name_of(device: i32) -> Result<String> {
    let mut name = [0u8; 256];
    // SAFETY: the call writes no more than the bytes that it is offered, which leave the last one zero.
    unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device)) }?;
    Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
}

/// Gives the newest version of CUDA that the driver supports.
fn start_driver() -> Result<(u32, u32)> {
    const FORKED: &str = "this process is the child of a `fork` made after the CUDA driver had started; \
                          fork before any use of the GPU, or start the child with `exec`";
    static STARTED_IN: BriefLock<Option<Process>> = BriefLock::new(None);
    // The driver itself may hang in a child, on a lock of its parent's.
    if !STARTED_IN.with(|process| *process.get_or_insert_with(Process::current)).is_current() {
        return Err(no_gpu(FORKED));
    }
    api::load()?;
    // SAFETY: it takes no pointer.
    match unsafe { api::cuInit(0) } {
        0 => {}
        100 => return Err(no_gpu("the driver sees no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES")),
        3 => return Err(no_gpu(format!("the driver did not start; check `nvidia-smi`, and whether {FORKED}"))),
        34 => return Err(no_gpu("libcuda is only a link stub; install the NVIDIA driver")),
        code => {
            return Err(no_gpu(format!("the driver did not start ({}); reinstall or update it", api::describe(code))));
        }
    }
    // SAFETY: the call only writes its result.
    let version: i32 = unsafe { get!(cuDriverGetVersion()) }?;
    let (major, minor) = (version as u32 / 1000, version as u32 % 1000 / 10);
    if (major, minor) < OLDEST_DRIVER {
        return Err(no_gpu(format!(
            "the driver supports only CUDA {major}.{minor}; update it to one for 11.4 or later"
        )));
    }
    Ok((major, minor))
}

/// What follows `sm_` in the `.target` directive, such as `75` or `90a`.
fn target_of(ptx: &str) -> Option<&str> {
    let targets = ptx.lines().find_map(|line| line.trim_start().strip_prefix(".target"))?;
    targets.split([',', ' ', '\t']).find_map(|target| target.strip_prefix("sm_"))
}

/// Whether a GPU of architecture `gpu`, such as 90, can run code for `target`. An unknown form is left to the driver.
fn runs_on(target: &str, gpu: u32) -> bool {
    let (digits, suffix) = target.split_at(target.find(|c: char| !c.is_ascii_digit()).unwrap_or(target.len()));
    digits.parse().map_or(true, |built: u32| match suffix {
        // For one architecture alone, and for the later ones of its family.
        "a" => gpu == built,
        "f" => gpu >= built && gpu / 10 == built / 10,
        _ => gpu >= built,
    })
}
