//! Cilksort on chunks of eight keys, with merges that halve their output.

use gtap_kernels::{View, ViewMut, join, join4, program, task};

use super::keys::{self, Chunk, Cut};

/// A sort of fewer chunks than this runs inside one task.
const SERIAL_SORT: usize = 64 / Chunk::KEYS;
/// So does a merge of fewer than this.
const SERIAL_MERGE: usize = 256 / Chunk::KEYS;

/// Sorts `keys`. It overwrites `spare`, which is as long.
#[task]
pub async fn sort(mut keys: ViewMut<'_, Chunk>, mut spare: ViewMut<'_, Chunk>) {
    if keys.len() < SERIAL_SORT {
        return keys::sort(keys);
    }
    let ([a, b, c, d], [e, f, g, h]) = (quarters(keys.reborrow()), quarters(spare.reborrow()));
    join4(sort(a, e), sort(b, f), sort(c, g), sort(d, h)).await;

    let ([a, b, c, d], (low, high)) = (quarters(keys.reborrow()).map(ViewMut::into_view), halves(spare.reborrow()));
    join(merge(a, b, 0, low), merge(c, d, 0, high)).await;

    let (low, high) = halves(spare);
    merge(low.into_view(), high.into_view(), 0, keys).await;
}

/// Fills `out` with the merge of two sorted runs, leaving out its first `skip` chunks.
#[task]
pub async fn merge(left: View<'_, Chunk>, right: View<'_, Chunk>, skip: usize, out: ViewMut<'_, Chunk>) {
    if out.len() < SERIAL_MERGE {
        return keys::merge(left, right, skip, out);
    }
    // Halving the output, and not an input, gives all the serial merges one length.
    let (low, high) = halves(out);
    let cut = Cut::after(skip + low.len(), &left, &right);
    let (left_rest, right_rest, overlap) = cut.rest();
    join(
        merge(left.slice(..cut.left), right.slice(..cut.right), skip, low),
        merge(left.slice(left_rest..), right.slice(right_rest..), overlap, high),
    )
    .await;
}

fn halves(view: ViewMut<'_, Chunk>) -> (ViewMut<'_, Chunk>, ViewMut<'_, Chunk>) {
    let middle = view.len() / 2;
    view.split_at(middle)
}

fn quarters(view: ViewMut<'_, Chunk>) -> [ViewMut<'_, Chunk>; 4] {
    let (low, high) = halves(view);
    let ((a, b), (c, d)) = (halves(low), halves(high));
    [a, b, c, d]
}

program!(
    /// Cilksort, whose root is [`sort`].
    pub BENCH_CILKSORT: sort, merge
);
