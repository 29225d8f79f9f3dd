use gtap_kernels::{Scratch, View, detach, task};

#[task]
async fn read(_values: View<'_, u32>) {}

#[task]
async fn detaches_a_loan() {
    let scratch = Scratch::filled(4, 0);
    detach(read(scratch.view())); //~ made by the host, or spawn the task in a `Group`
}

fn main() {}
