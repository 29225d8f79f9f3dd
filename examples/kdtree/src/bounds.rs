//! Boxes around points.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use gtap_kernels::Data;

/// Three coordinates.
pub type Position = [f32; 3];

/// The least box around some positions.
#[derive(Clone, Copy, Debug, Data, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    low: Position,
    high: Position,
}

impl Bounds {
    /// That of no position.
    pub const EMPTY: Self = Self { low: [f32::INFINITY; 3], high: [f32::NEG_INFINITY; 3] };

    /// That of one.
    pub fn of(position: Position) -> Self {
        Self { low: position, high: position }
    }

    /// The box around both.
    pub fn union(self, other: Self) -> Self {
        Self {
            low: from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    pub(crate) fn is_a_point(self) -> bool {
        self.low == self.high
    }

    /// The axis and the coordinate. It is above the low end even if no float lies between the ends.
    pub fn middle_of_widest_side(self) -> (usize, f32) {
        let width = |axis: usize| self.high[axis] - self.low[axis];
        let axis = (1..3).fold(0, |widest, axis| if width(axis) > width(widest) { axis } else { widest });
        let (low, high) = (self.low[axis], self.high[axis]);
        (axis, (low / 2.0 + high / 2.0).max(low.next_up()))
    }

    pub(crate) fn squared_distance(self, to: Position) -> f32 {
        squared_distance(from_fn(|axis| to[axis].max(self.low[axis]).min(self.high[axis])), to)
    }
}

pub fn squared_distance(a: Position, b: Position) -> f32 {
    let [x, y, z] = from_fn(|axis| a[axis] - b[axis]);
    x * x + y * y + z * z
}
