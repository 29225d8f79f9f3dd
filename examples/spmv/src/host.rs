//! The host's side of the product: its buffers, and a sequential version to check it against.

extern crate std;

use std::vec::Vec;

use example_graph::Graph;
use gtap_runtime::{Buffer, Result, Runtime, SharedValue};

use crate::Product;

/// A matrix on the device, with the vector whose element `j` is `j + 1`.
#[derive(Debug)]
pub struct Operands {
    offsets: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f64>,
    x: Buffer<f64>,
}

impl Operands {
    /// Uploads `matrix` and the vector.
    pub fn new(runtime: &Runtime, matrix: &Graph) -> Result<Self> {
        Ok(Self {
            offsets: runtime.upload(&matrix.offsets)?,
            columns: runtime.upload(&matrix.targets)?,
            values: runtime.upload(&matrix.weights)?,
            x: runtime.upload(&Vec::from_iter((0..matrix.vertices()).map(x)))?,
        })
    }

    /// Lends them to tasks.
    pub fn share(&self, runtime: &Runtime) -> Result<SharedValue<Product<'_>>> {
        let Self { offsets, columns, values, x } = self;
        runtime.share(Product { offsets: offsets.view(), columns: columns.view(), values: values.view(), x: x.view() })
    }
}

fn x(column: u32) -> f64 {
    f64::from(column) + 1.0
}

/// The first row at which `y` is further from a sequential product than the order of its sum explains.
pub fn first_wrong_row(matrix: &Graph, y: &[f64]) -> Option<u32> {
    (0..matrix.vertices()).find(|&row| {
        let terms = matrix.edges_of(row).map(|edge| matrix.weights[edge] * x(matrix.targets[edge]));
        let (sum, size) = (terms.clone().sum::<f64>(), terms.clone().map(f64::abs).sum::<f64>());
        let rounding = size * f64::EPSILON * terms.len() as f64;
        !y.get(row as usize).is_some_and(|&y| y == sum || (y - sum).abs() <= rounding)
    })
}
