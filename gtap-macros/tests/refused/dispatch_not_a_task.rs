use gtap_kernels::{for_each, join, program, task};

#[task]
async fn plain(_index: u32) {}

#[task(each)]
async fn body(_index: u32) {}

#[task]
async fn loops_over_a_closure() {
    let _ = for_each(0..4u32, |_index: u32| ()); //~ expected `Call<_>`, found closure
}

#[task]
async fn loops_over_a_plain_task() {
    let _ = for_each(0..4u32, plain(0)); //~ mark the function `#[task(each)]`
}

#[task]
async fn spawns_a_body() {
    let _ = join(plain(0), body()); //~ goes to `for_each`, `map` or `reduce`
}

fn ordinary() {}

program!(ORDINARY: ordinary); //~ list only `#[task]` functions

fn main() {}
