use gtap_kernels::task;

#[task(block)]
async fn by_block() {}

#[task]
async fn by_thread() {
    by_block().await; //~ give both tasks the same mode
}

fn main() {}
