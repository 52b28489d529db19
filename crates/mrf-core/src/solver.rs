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

    /// What the current labelling costs beside the model's terms; see [`Run::with_outside_terms`].
    fn outside_energy(&self) -> f64 {
        0.0
    }

    /// Whether the last step renewed the labelling. A solver whose steps are quicker than
    /// evaluating one does so only now and then.
    fn has_new_labels(&self) -> bool {
        true
    }

    /// Brings the labelling up to date as a run ends, and tells whether that renewed it.
    fn conclude(&mut self, _run: &mut Run<'_>) -> Result<bool, SolveError> {
        Ok(false)
    }

    /// The current lower bound, valid in 64 bits.
    fn lower_bound(&self) -> Option<f64> {
        None
    }
}

impl Run<'_> {
    /// Steps `state` until it converges or a limit is reached, and returns the best that it saw.
    pub fn iterate(mut self, model: &Model, state: &mut dyn State) -> Result<Solution, SolveError> {
        let mut best = (Vec::new(), f64::INFINITY);
        self.keep_better(model, state, &mut best)?;
        let mut last_step = Step::Continue;
        let stop = loop {
            self.report(best.1, state.lower_bound());
            if last_step == Step::Converged {
                break Stop::Converged;
            }
            if let Some(stop) = self.reason_to_stop(model) {
                break stop;
            }
            last_step = state.step(&mut self)?;
            self.count_iteration();
            if state.has_new_labels() {
                self.keep_better(model, state, &mut best)?;
            }
        };
        let is_met = matches!(
            stop,
            Stop::Optimal | Stop::Infeasible | Stop::Gap | Stop::Target
        );
        if !is_met && state.conclude(&mut self)? {
            self.keep_better(model, state, &mut best)?;
            self.report(best.1, state.lower_bound());
        }
        Ok(self.finish(model, best.0, best.1, stop))
    }

    fn keep_better(
        &self,
        model: &Model,
        state: &dyn State,
        best: &mut (Vec<Label>, f64),
    ) -> Result<(), SolveError> {
        let energy = EnergyTracker::default().energy(model, state.labels(), self.workers())?
            + state.outside_energy();
        if best.0.is_empty() || energy < best.1 {
            state.labels().clone_into(&mut best.0);
            best.1 = energy;
        }
        Ok(())
    }
}
