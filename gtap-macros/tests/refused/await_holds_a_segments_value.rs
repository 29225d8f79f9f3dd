use gtap_kernels::{Block, profile_range, task};

#[task(block)]
async fn child() {}

#[task(block)]
async fn keeps_block_scratch(block: Block) {
    let scratch = block.scratch::<u32>(); //~ is used across an await
    child().await;
    scratch.set(0, 1);
}

#[task(block)]
async fn keeps_a_range() {
    let _range = profile_range("across"); //~ is used across an await
    child().await;
}

fn main() {}
