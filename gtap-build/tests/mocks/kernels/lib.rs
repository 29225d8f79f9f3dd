//! Stands in for `gtap-kernels`, and shows its features as comments in the PTX.

#![no_std]
#![cfg(target_os = "cuda")]
#![feature(asm_experimental_arch)]

#[path = "../../../../gtap-kernels/src/sys/cuda/libm.rs"]
mod libm;

use core::arch::asm;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { asm!("exit;", options(noreturn)) }
}

pub fn schedule(counter: &mut u32) {
    unsafe {
        asm!("red.relaxed.gpu.add.u32 [{}], 1;", in(reg64) counter);
        #[cfg(feature = "profiling")]
        asm!("// with profiling");
        #[cfg(feature = "panic-messages")]
        asm!("// with panic-messages");
    }
}

#[unsafe(no_mangle)]
extern "C" fn __gtap_f64_to_u128(x: f64) -> u128 {
    unsafe { asm!("// a wide cast") };
    u128::from(x.to_bits()).pow(2)
}
