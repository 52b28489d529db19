//! Minimum cuts, and the energies that they minimise exactly.
//!
//! [`GraphCut`] solves a model once, and [`min_cut`] a flow network. [`GridCut`] and [`NetworkCut`]
//! keep their flow, so that solving again after an edit is cheap. Costs may be integers or floats.
//! Where several labellings are optimal, each variable has the lowest label that any gives it.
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

mod energy;
mod grid;
mod moves;
mod network;
pub mod residual;
mod search;

use mrf_core::{adjacency, interrupted, powers};

pub use grid::GridCut;
pub use moves::{Expansion, Swap};
pub use mrf_core;
pub use network::{Cut, Flows, NetworkCut, min_cut, min_cut_of};

use mrf_core::{Control, Model, Solution, SolveError, Solver};

const NAME: &str = "graphcut";

/// Finds the optimum of a submodular energy, on a grid or any graph.
///
/// A pairwise term is submodular if `cost(a, b) + cost(a', b') ≤ cost(a, b') + cost(a', b)` for all
/// `a < a'` and `b < b'`, as a convex function of `a - b` is. Variables of two labels may also have
/// submodular terms of third order, robust Pⁿ Potts terms and label costs. With more labels, the
/// network may have at most 2^27 nodes and edges.
///
/// The cut is one iteration, so only a time limit or the observer ends it early. The answer is
/// then a labelling and, once there is a flow, the bound that it proves.
#[derive(Debug, Clone, Copy, Default)]
pub struct GraphCut;

impl GraphCut {
    /// Fails as [`Solver::solve`] would on a model that is no cut, without solving it.
    pub fn check(&self, model: &Model) -> Result<(), SolveError> {
        energy::check(model)
    }

    /// A quick estimate of the bytes that solving takes beside the model. It fails on a model that
    /// is too large, and on some that [`Self::check`] refuses.
    pub fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        energy::memory(model)
    }
}

impl Solver for GraphCut {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        let run = control.start(NAME, model)?;
        match energy::suits_grid_cut(model) {
            true => grid::solve_once(model, run),
            false => energy::solve(model, network::solve_once, run),
        }
    }
}
