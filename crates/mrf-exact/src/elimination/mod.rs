//! Bucket elimination (Dechter, 1999): dynamic programming over the variables, one at a time.
//!
//! Eliminating a variable replaces the terms that hold it by one table over its neighbours: their
//! sum, minimised over its labels. The tables' sizes are known beforehand, from the order alone.

mod buckets;
mod order;
mod table;

use mrf_core::{Control, Icm, Model, Run, Solution, SolveError, Solver, Stop};

use buckets::{Buckets, Halt};
use order::Plan;

const NAME: &str = "elimination";

/// Finds the optimum of a model of low tree-width, such as a chain, a tree or a narrow strip,
/// with any labels and factors. A model that would take more than its effort is refused.
///
/// The elimination is one iteration, so only a time limit or the observer ends it early. Of a
/// submodular binary energy's optima, it returns the one with the fewest labels 1.
#[derive(Debug, Clone, Copy)]
pub struct Elimination {
    /// The most work, in millions of table entries. Each takes a few nanoseconds and up to 12 bytes.
    pub effort: u64,
}

impl Default for Elimination {
    fn default() -> Self {
        Self { effort: 64 }
    }
}

impl Elimination {
    /// An estimate of the bytes that solving takes beside the model. It fails as [`Solver::solve`]
    /// would on a model that it cannot take.
    pub fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Ok(self
            .plan(model, &mut || false)?
            .map_or(0, |plan| plan.bytes))
    }

    /// `None` if interrupted.
    fn plan(
        &self,
        model: &Model,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Plan>, SolveError> {
        let unsupported = |obstacle| SolveError::Unsupported {
            solver: NAME,
            obstacle,
            alternative: "icm",
        };
        if !model.label_costs().is_empty() {
            return Err(unsupported("it has label costs".into()));
        }
        order::smallest_table_first(model, self.effort as f64 * 1e6, interrupted).map_err(|_| {
            unsupported(format!(
                "it is too large or too densely connected for an effort of {}",
                self.effort
            ))
        })
    }
}

impl Solver for Elimination {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        let mut run = control.start(NAME, model)?;
        let Some(plan) = self.plan(model, &mut || run.is_interrupted())? else {
            return give_up(model, run);
        };
        let labels = match Buckets::solve(model, &plan.order, &mut || run.is_interrupted()) {
            Ok(labels) => labels,
            Err(Halt::Interrupted) => return give_up(model, run),
            Err(Halt::OutOfMemory(error)) => return Err(error.into()),
        };
        let energy = model.energy(&labels)?;
        run.count_iteration();
        run.report(energy, Some(energy));
        Ok(run.finish(model, labels, energy, Stop::Converged))
    }
}

/// Ends an interrupted run with each variable's cheapest label.
fn give_up(model: &Model, mut run: Run<'_>) -> Result<Solution, SolveError> {
    let start = Icm.solve(model, &mut run.nested().max_iterations(0))?;
    run.report(start.energy, None);
    let stop = run.interruption().unwrap_or(Stop::Cancelled);
    Ok(run.finish(model, start.labels, start.energy, stop))
}

/// Whether `variable` has more than one label to choose from. The others are in no table.
fn is_free(model: &Model, variable: usize) -> bool {
    model.label_sets().count(variable) > 1 && !model.is_masked(variable)
}
