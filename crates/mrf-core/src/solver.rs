//! The contract of a solver, and the one loop that drives iterative ones.

use crate::{Control, EnergyTracker, Label, Model, Run, Solution, SolveError, Stop};

/// Minimises the energy of a model.
///
/// The same model and seed give the same answer at any thread count, unless a time limit or the
/// observer cut the run short.
pub trait Solver {
    /// Fails on an unsupported model, a bad option or missing resources. A limit is not an error.
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError>;
}

/// What one iteration came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Another iteration may improve the labelling or the bound.
    Continue,
    /// No further iteration will change anything.
    Converged,
}

/// An iterative solver at work. It can be left after any step and resumed by another [`Run`].
pub trait State {
    /// Does one iteration. A long one asks [`Run::is_interrupted`], and may then end early.
    fn step(&mut self, run: &mut Run<'_>) -> Result<Step, SolveError>;

    /// The current labelling.
    fn labels(&self) -> &[Label];

    /// The current lower bound, valid in 64 bits.
    fn lower_bound(&self) -> Option<f64> {
        None
    }

    /// A model with the same energies in which the dual progress so far is built in.
    fn reparametrized(&self) -> Option<Model> {
        None
    }
}

impl Run<'_> {
    /// Steps `state` until it converges or a limit is reached, and returns the best that it saw.
    pub fn iterate(mut self, model: &Model, state: &mut dyn State) -> Result<Solution, SolveError> {
        let mut best: Option<(Vec<Label>, f64)> = None;
        let mut last_step = Step::Continue;
        loop {
            let energy = EnergyTracker::default().energy(model, state.labels(), self.workers())?;
            let (labels, energy) = match best.take() {
                Some(earlier) if earlier.1 <= energy => earlier,
                _ => (state.labels().to_vec(), energy),
            };
            self.report(energy, state.lower_bound());
            if last_step == Step::Converged {
                return Ok(self.finish(model, labels, energy, Stop::Converged));
            }
            if let Some(stop) = self.reason_to_stop(model) {
                return Ok(self.finish(model, labels, energy, stop));
            }
            best = Some((labels, energy));
            last_step = state.step(&mut self)?;
            self.count_iteration();
        }
    }
}
