use gtap_kernels::{program, task};

#[task]
async fn child() {}

#[task]
async fn parent() {
    child().await;
}

//~ the task `child` is spawned by a program that does not list it: add it
program!(PARENT_ONLY: parent);

fn main() {
    println!("{PARENT_ONLY:?}");
}
