//! Projected subgradient ascent, with deflection and Polyak's step towards an adaptive level.

mod steps;

use mrf_core::{Control, Model, Solution, SolveError, Solver};

use super::coordination::{self, Need};
use super::{Decomposition, Split};
use steps::Steps;

/// Dual decomposition by subgradient ascent. It takes any model, and approaches the optimum of the
/// linear relaxation, more slowly than [`Bundle`](super::Bundle).
#[derive(Debug, Clone)]
pub struct Subgradient {
    /// By default [`Split::Trees`].
    pub decomposition: Decomposition,
    /// It stops once the bound rises by less than this, relatively, while the work done doubles.
    pub tolerance: f64,
}

impl Default for Subgradient {
    fn default() -> Self {
        Self {
            decomposition: Decomposition::new(Split::Trees),
            tolerance: 1e-4,
        }
    }
}

impl Subgradient {
    /// An estimate of the bytes that solving takes beside the model.
    pub fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        coordination::check_tolerance(self.tolerance)?;
        let need = Need {
            per_link: 4,
            per_multiplier: 8,
        };
        Ok(coordination::memory(model, &self.decomposition, need))
    }
}

impl Solver for Subgradient {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        let problem = (model, &self.decomposition, self.memory(model)?);
        coordination::solve(
            "subgradient",
            problem,
            control,
            |parts, multipliers, judge| Steps::new(parts, multipliers, judge, self.tolerance),
        )
    }
}
