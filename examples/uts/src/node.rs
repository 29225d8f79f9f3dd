//! A node, and the rules that give its children.

use gtap_kernels::{Data, math};

use crate::sha1;
use crate::tree::{Shape, Tree};

/// ln(1 - 1 / (1 + b)), for the mean b = 4 of every geometric tree.
const LN_ANOTHER_CHILD: f64 = -0.223_143_551_314_209_7;
const MOST_GEOMETRIC_CHILDREN: u32 = 100;
const BINOMIAL_ROOT_CHILDREN: u32 = 2_000;

/// All that is needed to grow a node's subtree.
#[derive(Clone, Copy, Debug, Data)]
pub struct Node {
    /// A SHA-1 digest, as big-endian words.
    pub state: [u32; 5],
    pub(crate) depth: u32,
    tree: Tree,
}

impl Node {
    /// The root of `tree`.
    pub fn root(tree: Tree) -> Self {
        Self { state: sha1::digest([0, 0, 0, 0, tree.seed()]), depth: 0, tree }
    }

    /// Child number `index`.
    #[inline(always)]
    pub fn child(self, index: u32) -> Self {
        let [a, b, c, d, e] = self.state;
        Self { state: sha1::digest([a, b, c, d, e, index]), depth: self.depth + 1, tree: self.tree }
    }

    /// A word that depends on all of the state.
    pub(crate) fn fingerprint(self) -> u32 {
        self.state.iter().fold(0, |all, word| all ^ word)
    }

    /// The number of children.
    #[inline(always)]
    pub fn children(self) -> u32 {
        let uniform = f64::from(self.state[4] & 0x7fff_ffff) / f64::from(1_u32 << 31);
        match self.tree.shape() {
            Shape::Geometric { depth } if self.depth < depth => {
                ((math::ln(1.0 - uniform) / LN_ANOTHER_CHILD) as u32).min(MOST_GEOMETRIC_CHILDREN)
            }
            Shape::Binomial { .. } if self.depth == 0 => BINOMIAL_ROOT_CHILDREN,
            Shape::Binomial { chance, children } if uniform < chance => children,
            _ => 0,
        }
    }
}
