use gtap_kernels::{map, task};

#[task(each)]
async fn double(number: u32) -> u32 {
    2 * number
}

fn main() {
    let _ = map(0..4u32, double()).into_root(); //~ only a `for_each` or a `reduce` can be the root
}
