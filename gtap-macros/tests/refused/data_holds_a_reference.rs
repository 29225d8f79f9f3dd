use gtap_kernels::{Data, task};

#[task]
async fn takes_a_reference(_value: &u32) {} //~ pass a copy, or a `View`

#[task]
async fn returns_a_pointer() -> *const u32 { //~ pass a copy, or a `View`
    core::ptr::null()
}

#[derive(Data)]
struct Smuggler<'a>(&'a u32); //~ pass a copy, or a `View`

fn main() {}
