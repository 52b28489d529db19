//! `Bundle` and `Subgradient`.

#![cfg(test)]

mod own;
mod relaxation;

use dualdecomp::mrf_core::ndarray::{Array2, Array3};
use dualdecomp::mrf_core::testing::Draw;
use dualdecomp::mrf_core::{Model, Pairwise, Solver};
use dualdecomp::{Bundle, Decomposition, Split, Subgradient};

const SPLITS: [Split; 3] = [Split::Factors, Split::Chains, Split::Trees];

fn both(decomposition: Decomposition) -> [Box<dyn Solver>; 2] {
    [
        Box::new(Bundle {
            decomposition: decomposition.clone(),
            ..Bundle::default()
        }),
        Box::new(Subgradient {
            decomposition,
            ..Subgradient::default()
        }),
    ]
}

/// Random tables on `edges`, with costs that are no integers.
fn frustrated(variables: usize, labels: usize, edges: Vec<[usize; 2]>, draw: &mut Draw) -> Model {
    let unary = Array2::from_shape_simple_fn((variables, labels), || 0.3 * draw.fraction());
    let tables = Array3::from_shape_simple_fn((edges.len(), labels, labels), || draw.fraction());
    Model::graph(&unary, edges, Pairwise::potts())
        .tables(&tables)
        .build()
        .unwrap()
}

/// Joins each variable to those that follow it at each of `steps`, round a ring.
fn ring(variables: usize, steps: &[usize]) -> Vec<[usize; 2]> {
    let joined = |&step: &usize| (0..variables).map(move |at| [at, (at + step) % variables]);
    steps.iter().flat_map(joined).collect()
}
