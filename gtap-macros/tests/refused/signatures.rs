use gtap_kernels::{program, task};

#[task]
fn not_async() {} //~ add `async`

#[task]
async unsafe fn not_safe() {} //~ use an `unsafe` block

#[task]
async fn unnamed_type(_value: impl Copy) {} //~ use a type parameter

#[task(grid)] //~ takes `block`, `warp`, `queues = N`
async fn unknown_option() {}

#[task(block, warp)] //~ remove `block` or `warp`
async fn two_sizes() {}

#[task(queues = 2, queues = 3)] //~ given twice
async fn repeated_option() {}

#[task(block, queues = 2)] //~ remove `queues`
async fn block_with_queues() {}

#[task(each)]
async fn no_item() {} //~ add a parameter

#[task(reduce = u32::max)] //~ add `each`
async fn no_loop() -> u32 {
    0
}

program!(EMPTY:); //~ expected a name and its tasks

fn main() {}
