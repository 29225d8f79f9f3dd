use gtap_kernels::{Parallel, View, task};

/// Its method has a step's name, and gives a step whose closure was never checked.
struct Holder<S>(S);

impl<S> Holder<S> {
    fn par_for_each<F: Fn()>(self, _: F) -> S {
        self.0
    }
}

#[task]
async fn swapped(values: View<'_, u32>, wide: usize) {
    let limit = 7;
    let holder = Holder(values.par_for_each(|value| assert!(*value < limit)));
    holder.par_for_each(|| assert!(wide > 0)).await;
    //~ write the closures of a `par_` step in place
}

fn main() {}
