//! The choice of a solver for a model.

use dualdecomp::Trws;
use graphcut::{Expansion, GraphCut};
use mrf_core::{BruteForce, Control, Icm, Model, Solution, SolveError, Solver, Stop};
use mrf_exact::Elimination;
use qpbo::Qpbo;

use super::Candidate;

/// Brute force is chosen while its labellings times the model's terms are at most this.
const BRUTE_FORCE_WORK: f64 = 5e7;
/// A cut of more than two labels is chosen up to so many bytes, which take some seconds.
const LAYERED_CUT_MEMORY: usize = 1 << 30;

/// Solves any model with the best solver for it: an exact one if that is quick, and else
/// roof duality, moves or message passing.
///
/// [`Solution::solver`] names the one that answered.
#[derive(Debug, Clone, Copy, Default)]
pub struct Auto;

impl Auto {
    /// The name of the solver that would answer.
    pub fn choice(model: &Model) -> &'static str {
        Self::plan(model).0
    }

    /// That solver, and an estimate of the bytes that it takes beside the model.
    pub(crate) fn plan(model: &Model) -> (&'static str, usize) {
        first_to_take(model, |name, solver| Ok((name, solver.memory(model)?))).unwrap_or(("icm", 0))
    }
}

impl Candidate for Auto {
    fn memory(&self, model: &Model) -> Result<usize, SolveError> {
        Ok(Self::plan(model).1)
    }
}

impl Solver for Auto {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        control.on_one_clock(|control| {
            let solution = first_to_take(model, |name, solver| match name {
                "graphcut" if model.label_count() > 2 => cut_after_moves(model, control),
                _ => solver.solve(model, control),
            })?;
            // Splitting floats of very different sizes can cost the cut its proof.
            if (solution.solver, solution.stop) == ("graphcut", Stop::Converged) && is_tiny(model) {
                return BruteForce.solve(model, control);
            }
            Ok(solution)
        })
    }
}

/// A cut of many labels has no good labelling until it ends, and moves find one far sooner.
fn cut_after_moves(model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
    let moved = match Expansion.solve(model, control) {
        Err(SolveError::Unsupported { .. }) => return GraphCut.solve(model, control),
        outcome => outcome?,
    };
    if matches!(
        moved.stop,
        Stop::TimeLimit | Stop::Cancelled | Stop::Target | Stop::Gap
    ) {
        return Ok(moved);
    }
    let mut cut = GraphCut.solve(model, control)?;
    if !cut.optimal && moved.energy < cut.energy {
        (cut.labels, cut.energy, cut.trace) = (moved.labels, moved.energy, moved.trace);
        cut.lower_bound = cut
            .lower_bound
            .into_iter()
            .chain(moved.lower_bound)
            .reduce(f64::max);
    }
    Ok(cut)
}

/// The outcome of `attempt` with the first solver that does not refuse the model.
fn first_to_take<T>(
    model: &Model,
    mut attempt: impl FnMut(&'static str, &dyn Candidate) -> Result<T, SolveError>,
) -> Result<T, SolveError> {
    let mut exact: [(_, &dyn Candidate); _] = [
        ("graphcut", &GraphCut),
        ("elimination", &Elimination::default()),
    ];
    let is_layered = model.label_count() > 2;
    if is_layered {
        exact.reverse();
    }
    for (name, solver) in exact {
        let is_quick = || {
            GraphCut
                .memory(model)
                .is_ok_and(|bytes| bytes <= LAYERED_CUT_MEMORY)
        };
        if is_layered && name == "graphcut" && !is_quick() {
            continue;
        }
        match attempt(name, solver) {
            Err(SolveError::Unsupported { .. }) => {}
            outcome => return outcome,
        }
    }
    if is_tiny(model) {
        return attempt("brute-force", &BruteForce);
    }
    // Its search moves badly through the quadratic form of factors.
    if model.label_count() <= 2 && model.factors().is_empty() {
        match attempt("qpbo", &Qpbo::default()) {
            Err(SolveError::OutOfMemory(_)) => {}
            outcome => return outcome,
        }
    }
    match attempt("expansion", &Expansion) {
        Err(SolveError::Unsupported { .. }) => {}
        outcome => return outcome,
    }
    match attempt("trws", &Trws::default()) {
        Err(SolveError::OutOfMemory(_)) => attempt("icm", &Icm),
        outcome => outcome,
    }
}

fn is_tiny(model: &Model) -> bool {
    let edges = model.edge_slots();
    let terms = (model.variable_count() + edges + model.factors().len()) as f64;
    let mut free = (0..model.variable_count()).filter(|&variable| !model.is_masked(variable));
    let grow = |work: f64, variable| {
        Some(work * model.label_sets().count(variable) as f64)
            .filter(|&work| work <= BRUTE_FORCE_WORK)
    };
    free.try_fold(terms, grow).is_some()
}
