use gtap_kernels::{join, task};

#[task]
async fn child() {}

async fn not_a_task() {
    child().await; //~ is not a future
    join(child(), child()).await; //~ is not a future
}

fn main() {}
