//! The shapes of a wait: in loops, childless, deep, wide, and with a borrow across it.

use gtap_kernels::{Atomics, Cells, Group, join, join3};

use crate::mix;

in_both_modes! {
    THREAD_WAITS, BLOCK_WAITS, lead;

    /// Writes through a reference to its own local after a wait, and reads the local back by name.
    #[task()]
    pub async fn own_local(n: u32) -> u32 {
        let mut local = [n, n + 1, n + 2, n + 3];
        let chosen = &mut local[n as usize % 4];
        if n >= 2 {
            let (a, b) = join(own_local(n - 1), own_local(n - 2)).await;
            *chosen = mix(*chosen, mix(a, b));
        }
        local.into_iter().fold(0, mix)
    }

    /// Waits in each turn of a loop, for children that depend on the turn before.
    #[task()]
    pub async fn rounds(depth: u32, mut state: u32) -> u32 {
        for round in 0..depth {
            let (a, b, c) = join3(rounds(round, state), rounds(0, round), rounds(round, !state)).await;
            state = mix(mix(a, b), c);
        }
        state
    }

    /// Waits `times` for a group of `children`, and combines their results in order.
    #[task()]
    pub async fn wide(times: u32, children: u32) -> u32 {
        let mut total = 0;
        for _ in 0..times {
            let mut group = Group::new();
            for child in (0..children).filter(|_| lead) {
                group.spawn(rounds(0, child));
            }
            assert!(!lead || group.len() == children as usize && group.is_empty() == (children == 0));
            total = group.taskwait().await.fold(total + 1, mix);
        }
        total
    }

    #[task()]
    pub async fn chain(depth: u32) -> u32 {
        if depth == 0 { 0 } else { chain(depth - 1).await + 1 }
    }

    /// How many leaves of a full binary tree ran before its first leaf, and how many before its last.
    #[task()]
    pub async fn places_of_the_ends(depth: u32, leaves: Atomics<'_, u32>) -> [u32; 2] {
        if depth == 0 {
            return [if lead { leaves.at(0).fetch_add(1) } else { 0 }; 2];
        }
        let (low, high) = join(places_of_the_ends(depth - 1, leaves), places_of_the_ends(depth - 1, leaves)).await;
        [low[0], high[1]]
    }

    /// Sets every cell to `stamp`, a new one, and counts the stale values that any task sees.
    ///
    /// A parent reads before it waits too, so that its cache holds the lines that its children write.
    #[task()]
    pub async fn stamp_all(cells: Cells<'_, u32>, stamp: u32) -> u32 {
        if cells.len() == 1 {
            let stale = lead && cells.get(0) != !stamp;
            lead.then(|| cells.set(0, stamp));
            return stale.into();
        }
        let (low, high) = cells.split_at(cells.len() / 2);
        let early = count_ends(cells, |value| value == stamp);
        lead.then(|| (low.set(0, !stamp), high.set(0, !stamp)));
        let (a, b) = join(stamp_all(low, stamp), stamp_all(high, stamp)).await;
        early + a + b + count_ends(cells, |value| value != stamp)
    }
}

gtap_kernels::program!(pub ONE_FUNCTION: thread::places_of_the_ends);

/// Counts the wrong values at the ends of both halves.
fn count_ends(cells: Cells<'_, u32>, is_wrong: impl Fn(u32) -> bool) -> u32 {
    let (middle, len) = (cells.len() / 2, cells.len());
    [0, middle - 1, middle, len - 1].into_iter().map(|index| u32::from(is_wrong(cells.get(index)))).sum()
}

#[cfg(target_os = "cuda")]
const _: () = {
    use gtap_kernels::__private::{Listing, shape_of};

    // A frame keeps one word of a future that is pinned in the pool.
    let words = shape_of(&Listing::EMPTY.after(thread::own_local)).future_words;
    assert!(words > 1, "`own_local` must stay small enough to be moved between lanes");
};
