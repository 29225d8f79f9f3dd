use gtap_kernels::task;

#[task]
async fn awaits_a_future() {
    core::future::ready(()).await; //~ await a call of a `#[task]` function
}

#[task]
async fn child() -> u32 {
    1
}

#[task]
async fn hides_an_await() {
    let _ = vec![child().await; 2]; //~ await first, and pass the result in
}

fn main() {}
