use gtap_kernels::{Parallel, View, ViewMut, Warp, task};

#[task]
async fn reference(values: View<'_, u32>) {
    let limit = &7;
    values.par_for_each(|value| assert!(value < limit)).await; //~ make a `View` or `Cells` first
}

#[task]
async fn exclusive(mut values: ViewMut<'_, u32>) {
    (0..9).par_for_each(|index| values[index] = 0).await; //~ is not both `Copy` and `Data`
}

#[task]
async fn counts(values: View<'_, u32>) -> u32 {
    let mut total = 0;
    values.par_for_each(|value| total += value).await; //~ use `par_reduce` or `Atomics`
    values.par_reduce(|&value| value, u32::max).await //~ found `Option<u32>`
}

#[task]
async fn made_earlier(mut keys: ViewMut<'_, u32>) {
    let step = keys.par_sort();
    step.await; //~ in the expression that makes it
}

#[task(warp)]
async fn by_warp(_: Warp, values: View<'_, u32>) { //~ only a thread task can await a `par_` step
    values.par_for_each(|_| ()).await;
}

fn main() {}
