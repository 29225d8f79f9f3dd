use gtap_kernels::{Scratch, ViewMut, map, task};

#[task]
async fn give_back(values: ViewMut<'_, u32>) -> ViewMut<'_, u32> {
    values
}

#[task(each)]
async fn item(index: u32) -> u32 {
    index
}

#[task(warp)]
async fn takes(_values: ViewMut<'_, u32>) {} //~ write through `Cells`

#[task(warp)]
async fn gets() {
    let mut own = Scratch::filled(1, 0);
    give_back(own.view_mut()).await; //~ must be `Copy` and hold no view
    map(0..4, item()).await; //~ use a `Group` or `reduce`
}

fn main() {}
