use gtap_kernels::{Group, Scratch, ViewMut, join, task};

#[task]
async fn clear(mut values: ViewMut<'_, u32>) {
    values.fill(0);
}

#[task]
async fn writes_what_a_child_holds(mut values: ViewMut<'_, u32>) {
    let mut children = Group::new();
    children.spawn(clear(values.reborrow()));
    values[0] = 1; //~ more than once at a time
    children.taskwait().await;
}

#[task]
async fn frees_what_a_child_holds() {
    let mut children = Group::new();
    {
        let mut scratch = Scratch::filled(4, 0);
        children.spawn(clear(scratch.view_mut())); //~ does not live long enough
    }
    children.taskwait().await;
}

#[task]
async fn lends_one_view_twice(mut values: ViewMut<'_, u32>) {
    join(clear(values.reborrow()), clear(values.reborrow())).await; //~ more than once at a time
}

fn main() {}
