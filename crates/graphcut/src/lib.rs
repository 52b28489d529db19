//! Exact minimisation of submodular binary energies on grids, by minimum cut.
//!
//! [`GraphCut`] solves a model once. [`GridCut`] keeps its flow, so that solving again after an
//! edit is cheap. Both take any dimension and stencil, directed weights, masks, periodic axes, and
//! integer or float costs. Where several labellings are optimal, a cell has label 1 only if all of
//! them give it label 1.
//!
//! ```
//! use graphcut::GraphCut;
//! use graphcut::mrf_core::ndarray::array;
//! use graphcut::mrf_core::{Control, Model, Pairwise, Solver};
//!
//! // Two rows of three pixels, each with the costs of labels 0 and 1.
//! let unary = array![[[0, 9], [3, 2], [9, 0]], [[0, 9], [1, 4], [9, 0]]];
//! let model = Model::grid(&unary, Pairwise::potts()).weight(2.0).build()?;
//! let solution = GraphCut.solve(&model, &mut Control::new())?;
//! assert_eq!(solution.labels, [0, 0, 1, 0, 0, 1]);
//! assert_eq!(solution.lower_bound, Some(solution.energy));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adjacency;
mod grid;
mod moves;
mod search;

pub use grid::GridCut;
pub use moves::{Expansion, Swap};
pub use mrf_core;

use mrf_core::{Control, Model, Solution, SolveError, Solver};

const NAME: &str = "graphcut";

/// Finds the optimum of a submodular binary energy on a grid.
///
/// A pairwise term is submodular if `cost(0, 0) + cost(1, 1) ≤ cost(0, 1) + cost(1, 0)`.
/// The cut is one iteration, so only a time limit or the observer ends it early. The answer is
/// then a labelling and, once there is a flow, the bound that it proves.
#[derive(Debug, Clone, Copy, Default)]
pub struct GraphCut;

impl Solver for GraphCut {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        grid::solve_once(model, control.start(NAME, model)?)
    }
}
