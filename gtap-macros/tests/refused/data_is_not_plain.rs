use core::sync::atomic::AtomicU32;

use gtap_kernels::task;

struct Underived;

#[task]
async fn takes_an_underived_struct(_value: Underived) {} //~ add `#[derive(gtap_kernels::Data)]`

#[task]
async fn takes_an_atomic_of_core(_counter: AtomicU32) {} //~ cannot be passed to or returned from a task

fn main() {}
