use gtap_kernels::{Scratch, View, task};

#[task]
async fn returns_a_view_of_its_scratch(_like: View<'_, u32>) -> View<'_, u32> {
    let scratch = Scratch::filled(4, 0);
    scratch.view() //~ cannot return value referencing local variable
}

fn main() {}
