use gtap_kernels::{Parallel, View, program, task};

#[task]
async fn in_a_variable(values: View<'_, u32>) {
    let limit = 7;
    let check = |value: &u32| assert!(*value < limit);
    values.par_for_each(check).await;
    //~ write the closure in place
}

program!(PROGRAM: in_a_variable);

fn main() {
    println!("{PROGRAM:?}");
}
