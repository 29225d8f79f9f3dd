//! The trees and their parameters.

use gtap_kernels::Data;

/// One of the benchmark's sample trees, or a small one for quick runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Data)]
#[cfg_attr(not(target_os = "cuda"), derive(clap::ValueEnum), value(rename_all = "verbatim"))]
pub enum Tree {
    /// Geometric, with 4 million nodes
    T1,
    /// Geometric, with 102 million nodes
    T1L,
    /// Geometric, with 1.6 billion nodes
    T1XL,
    /// Binomial, with 4 million nodes, 1,572 deep
    T3,
    /// Binomial, with 111 million nodes, 17,844 deep
    T3L,
    /// The first levels of T1
    SmallGeometric,
    /// As T3, with fewer nodes that have children
    SmallBinomial,
}

/// How a node's random number decides its children.
pub enum Shape {
    /// Above `depth`, their number has a geometric distribution with a mean of 4.
    Geometric { depth: u32 },
    /// The root has 2,000. Any other node has `children` with this `chance`, or else none.
    Binomial { chance: f64, children: u32 },
}

impl Tree {
    pub(crate) fn seed(self) -> u32 {
        match self {
            Self::T1 | Self::SmallGeometric => 19,
            Self::T1L | Self::T1XL => 29,
            Self::T3 | Self::SmallBinomial => 42,
            Self::T3L => 7,
        }
    }

    #[inline(always)]
    pub(crate) fn shape(self) -> Shape {
        match self {
            Self::T1 => Shape::Geometric { depth: 10 },
            Self::T1L => Shape::Geometric { depth: 13 },
            Self::T1XL => Shape::Geometric { depth: 15 },
            Self::SmallGeometric => Shape::Geometric { depth: 6 },
            Self::T3 => Shape::Binomial { chance: 0.124_875, children: 8 },
            Self::T3L => Shape::Binomial { chance: 0.200_014, children: 5 },
            Self::SmallBinomial => Shape::Binomial { chance: 0.11, children: 8 },
        }
    }

    /// The nodes, leaves and depth that the benchmark's authors give for a sample tree.
    pub fn published(self) -> Option<[u32; 3]> {
        match self {
            Self::T1 => Some([4_130_071, 3_305_118, 10]),
            Self::T1L => Some([102_181_082, 81_746_377, 13]),
            Self::T1XL => Some([1_635_119_272, 1_308_100_063, 15]),
            Self::T3 => Some([4_112_897, 3_599_034, 1_572]),
            Self::T3L => Some([111_345_631, 89_076_904, 17_844]),
            Self::SmallGeometric | Self::SmallBinomial => None,
        }
    }
}
