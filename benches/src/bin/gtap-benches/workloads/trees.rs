//! The binary tree of gathers and arithmetic, in both modes.

use example_common::check_all;
use gtap_kernels::Shared;
use gtap_runtime::Runtime;
use tree::{THREADS, TREE, TREE_BY_BLOCKS, Tree, host, visit, visit_by_blocks};

use crate::bench::{Bench, Rig, input};
use crate::timing::launches;

type Visit = fn(&mut Runtime, Shared<'_, Tree<'_>>) -> gtap_runtime::Result<()>;

pub fn rows(rig: &Rig) -> Vec<Bench> {
    let depth = rig.size(20, 3);
    let data = input(move || {
        let numbers = host::input();
        (host::reference(depth, &numbers), numbers)
    });
    let row = |mode: &str, program, visit: Visit| {
        let own = data.clone();
        let bench = Bench::gtap(&format!("tree-{depth}-{mode}"), program, move |runtime| {
            let (expected, numbers) = &**own;
            let (numbers, mut out) = (runtime.upload(numbers)?, runtime.zeroed(expected.len())?);
            let tree = runtime.share(Tree { input: numbers.view(), out: out.cells() })?;
            let measured = launches(runtime, |runtime| Ok(visit(runtime, tree.shared())?))?;
            drop(tree);
            check_all(&out.to_vec()?, expected).map(|()| measured)
        });
        bench.needs(&data)
    };
    let config = rig.settings.config();
    vec![
        row("thread", (TREE, config.clone()), |runtime, tree| runtime.run(visit(0, tree))),
        row("block", (TREE_BY_BLOCKS, config.block_size(THREADS)), |runtime, tree| {
            runtime.run(visit_by_blocks(0, tree))
        }),
    ]
}
