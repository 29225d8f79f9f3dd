use gtap_kernels::{View, ViewMut, task};

#[task(block)]
async fn takes_an_exclusive_view(_values: ViewMut<'_, u32>) {} //~ write through `Cells`

#[task(block)]
async fn returns_a_view(values: View<'_, u32>) -> View<'_, u32> { //~ return indices
    values
}

#[task(each)]
async fn every_item_writes(_index: u32, _values: ViewMut<'_, u32>) {} //~ loop over the `ViewMut` itself

fn main() {}
