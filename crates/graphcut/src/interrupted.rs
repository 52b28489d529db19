//! The answer of a cut that was interrupted.

use mrf_core::{
    EnergyTracker, Label, Model, Run, Solution, SolveError, Stop, memory, relative_gap,
};

/// A labelling that takes no flow to find.
#[derive(Clone, Copy)]
pub(crate) enum Guess {
    Cheapest,
    Lowest,
    Highest,
}

impl Guess {
    fn labels(self, model: &Model) -> Result<Vec<Label>, SolveError> {
        let sets = model.label_sets();
        let label = |variable| match self {
            _ if model.is_masked(variable) => 0,
            Self::Cheapest => model.cheapest_label(variable),
            Self::Lowest => sets.label(variable, 0),
            Self::Highest => sets.label(variable, sets.count(variable) - 1),
        };
        let mut labels = memory::with_capacity(model.variable_count())?;
        labels.extend((0..model.variable_count()).map(label));
        Ok(labels)
    }
}

/// Ends the run with the best of the labellings that it has `found`.
///
/// An unfinished cut can cross a huge or infinite edge, so `guesses` are tried too, until the bound
/// shows that there is little to gain. Without a bound, any feasible labelling will do.
pub(crate) fn give_up(
    model: &Model,
    found: impl IntoIterator<Item = Vec<Label>>,
    guesses: &[Guess],
    lower_bound: Option<f64>,
    mut run: Run<'_>,
) -> Result<Solution, SolveError> {
    let (mut best, mut lowest) = (Vec::new(), f64::INFINITY);
    let mut offer = |labels: Vec<Label>| {
        let energy = EnergyTracker::default().energy(model, &labels, run.workers())?;
        if best.is_empty() || energy < lowest {
            (best, lowest) = (labels, energy);
        }
        Ok::<_, SolveError>(lower_bound.map_or(lowest.is_finite(), |bound| {
            relative_gap(lowest, bound) < 0.5
        }))
    };
    let mut is_close = false;
    for labels in found.into_iter().filter(|labels| !labels.is_empty()) {
        is_close = offer(labels)?;
    }
    for guess in guesses {
        is_close = is_close || offer(guess.labels(model)?)?;
    }
    let stop = run.interruption().unwrap_or(Stop::Cancelled);
    run.report(lowest, lower_bound);
    Ok(run.finish(model, best, lowest, stop))
}
