//! Warp tasks among thread tasks: the [random trees](crate::tree), whose nodes are of either kind.

use gtap_kernels::{Cells, Group, Shared, View, Warp, detach, join, join4, program, reduce, task};

use crate::mix;
use crate::tree::{Nodes, Step, Steps, Tree, concatenate, merge, narrow, widen};

/// Declares a node, its `halve` and its `part` for one kind of task. `$other` is the module of the other kind.
macro_rules! tasks {
    ([$($mode:ident)?] $($warp:ident)?, $other:ident, $lead:expr) => {
        use super::*;

        #[task($($mode)?)]
        pub async fn node($($warp: Warp,)? tree: Shared<'_, Tree<'_>>, nodes: Nodes) -> u32 {
            $lead.then(|| tree.get().visits.at(nodes.first as usize).fetch_add(1));
            let mut total = nodes.first;
            for (step, nodes) in Steps::new(tree.get().seed, nodes) {
                let own = move |index, count| node(tree, nodes.part(index, count));
                let other = move |index, count| $other::node(tree, nodes.part(index, count));
                let result = match step {
                    Step::Call => other(0, 1).await,
                    Step::Halve => narrow(halve(tree, nodes).await),
                    Step::JoinFour => {
                        let (a, b, c, d) = join4(own(0, 4), other(1, 4), other(2, 4), own(3, 4)).await;
                        [a, b, c, d].into_iter().fold(0, mix)
                    }
                    Step::Group(count) => {
                        let mut group = Group::new();
                        for index in (0..count).filter(|_| $lead) {
                            if index % 3 == 0 { group.spawn(own(index, count)) } else { group.spawn(other(index, count)) }
                        }
                        group.taskwait().await.fold(0, mix)
                    }
                    Step::Reduce(count) => reduce(0..count, $other::part(tree, nodes, count)).await.map_or(0, |hash| hash.0),
                    Step::Detach => $lead.then(|| detach(stray(tree, nodes))).map_or(0, |()| 1),
                };
                total = mix(total, result);
            }
            total
        }

        #[task($($mode)?)]
        pub async fn halve(tree: Shared<'_, Tree<'_>>, nodes: Nodes) -> [u64; 3] {
            if nodes.len < 4 {
                return widen(node(tree, nodes).await);
            }
            let (a, b) = join(halve(tree, nodes.part(0, 2)), $other::halve(tree, nodes.part(1, 2))).await;
            merge(a, b)
        }

        #[task(each, reduce = concatenate $(, $mode)?)]
        pub async fn part(index: u32, tree: Shared<'_, Tree<'_>>, nodes: Nodes, count: u32) -> (u32, u32) {
            (node(tree, nodes.part(index, count)).await, 31)
        }
    };
}

pub mod by_lane {
    tasks!([], by_warp, core::convert::identity(true));
}

pub mod by_warp {
    tasks!([warp] warp, by_lane, (warp.thread() == 0));
}

#[task(warp)]
pub async fn stray(tree: Shared<'_, Tree<'_>>, nodes: Nodes) {
    by_lane::node(tree, nodes).await;
}

program!(pub MIXED_TREE: by_lane::node, by_lane::halve, by_lane::part, by_warp::node, by_warp::halve, by_warp::part, stray);

/// Has every lane update words of the scratch with its own `values`, and gives what they end as.
#[task(warp)]
pub async fn update_scratch(warp: Warp, values: View<'_, u32>, tickets: Cells<'_, u32>) -> [u32; 5] {
    let (words, own) = (warp.scratch::<u32>().slice(3..), values[warp.thread()]);
    warp.share(0..6).for_each(|word| words.set(word, [0, u32::MAX, 0, u32::MAX, 0, 32][word]));
    warp.barrier();
    words.fetch_add(0, own);
    words.fetch_min(1, own);
    words.fetch_max(2, own);
    words.fetch_and(3, own | 0xff00);
    words.fetch_or(4, own & 0xff00_00ff);
    tickets.set(warp.thread(), words.exchange(5, warp.thread() as u32));
    warp.barrier();
    tickets.set(32, words.get(5));
    core::array::from_fn(|word| words.get(word))
}

program!(pub SCRATCH_ATOMICS: update_scratch);
