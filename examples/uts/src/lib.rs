//! Unbalanced Tree Search (Olivier et al., 2006): counting a tree whose shape comes from hashes, so
//! that nobody can tell in advance where the work is.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

mod node;
pub mod sha1;
mod tree;

use gtap_kernels::{Data, program, reduce, task};
pub use node::Node;
pub use tree::Tree;

/// What a subtree holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Data)]
pub struct Counts {
    /// Its nodes.
    pub nodes: u32,
    /// Those with no children.
    pub leaves: u32,
    /// The depth of the deepest, in the whole tree.
    pub depth: u16,
    /// The exclusive or of all their states, folded to 16 bits. Without it, a compiler may skip the leaves' hashes.
    pub fingerprint: u16,
}

impl Counts {
    /// The counts of `node` itself.
    fn of(node: Node, children: u32) -> Self {
        let word = node.state.iter().fold(0, |all, word| all ^ word);
        let fingerprint = (word ^ word >> 16) as u16;
        Self { nodes: 1, leaves: (children == 0).into(), depth: node.depth, fingerprint }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            leaves: self.leaves + other.leaves,
            depth: self.depth.max(other.depth),
            fingerprint: self.fingerprint ^ other.fingerprint,
        }
    }
}

/// Counts `tree`.
#[task]
pub async fn search(tree: Tree) -> Counts {
    let root = Node::root(tree);
    let children = root.children();
    let own = Counts::of(root, children);
    reduce(0..children, visit(root)).await.map_or(own, |below| own.plus(below))
}

/// Counts the subtree of child `index` of `parent`.
#[task(each, reduce = Counts::plus)]
pub async fn visit(index: u32, parent: Node) -> Counts {
    let node = parent.child(index);
    let children = node.children();
    let own = Counts::of(node, children);
    if children == 0 {
        return own;
    }
    reduce(0..children, visit(node)).await.map_or(own, |below| own.plus(below))
}

/// The same counts by a loop, to check the tasks against.
#[cfg(not(target_os = "cuda"))]
pub fn reference(tree: Tree) -> Counts {
    let mut total = Counts { nodes: 0, leaves: 0, depth: 0, fingerprint: 0 };
    let mut stack = std::vec![Node::root(tree)];
    while let Some(node) = stack.pop() {
        let children = node.children();
        total = total.plus(Counts::of(node, children));
        stack.extend((0..children).map(|index| node.child(index)));
    }
    total
}

program!(
    /// Unbalanced Tree Search, whose root is [`search`].
    pub UTS: search, visit
);
