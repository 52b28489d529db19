//! A proximal bundle method in which every part keeps its own cutting planes.
//!
//! As in Swoboda and Kolmogorov (2019), the proximal problem is solved in its dual, by
//! block-coordinate Frank-Wolfe steps, and most passes use only the cached planes. Here the steps
//! are pairwise, the centre moves after every pass, and the penalty follows the ratio of the dual
//! and the primal distances travelled, as the primal weight does in Applegate et al. (2021).

mod batch;
mod cell;
mod planes;
mod proximal;

use mrf_core::{Control, Model, Solution, SolveError, Solver};

use super::coordination::{self, Need};
use super::{Decomposition, Split};
use proximal::Proximal;

/// Dual decomposition by a proximal bundle method. It takes any model, and reaches the optimum of
/// the linear relaxation.
#[derive(Debug, Clone)]
pub struct Bundle {
    /// By default [`Split::Factors`], which is several times quicker than the others.
    pub decomposition: Decomposition,
    /// It stops once it estimates the bound to be this near the relaxation's optimum, relatively.
    pub tolerance: f64,
}

impl Default for Bundle {
    fn default() -> Self {
        Self {
            decomposition: Decomposition::new(Split::Factors),
            tolerance: 4e-5,
        }
    }
}

impl Bundle {
    /// An estimate of the bytes that solving takes beside the model.
    pub fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        coordination::check_tolerance(self.tolerance)?;
        // An edge has up to a plane for each multiplier. A tree has more, but they are lighter.
        let need = Need {
            per_link: 256,
            per_multiplier: 8 + 16,
        };
        Ok(coordination::memory(model, &self.decomposition, need))
    }
}

impl Solver for Bundle {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        let problem = (model, &self.decomposition, self.memory(model)?);
        coordination::solve("bundle", problem, control, |parts, multipliers, judge| {
            Ok(Proximal::new(parts, multipliers, judge, self.tolerance))
        })
    }
}
