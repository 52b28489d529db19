//! The labelling that moves start from.

use mrf_core::{
    Label, Model, SolveError, Stored, Workers, compensated_sum, memory, sample_places, vectorized,
    with_stored,
};

use crate::network::median;

/// Variables in one thread's unit of work.
const TASK: usize = 1 << 12;

pub(super) struct Start {
    /// No unary cost forbids them, unless it forbids all of a variable's labels.
    pub(super) labels: Vec<Label>,
    /// No labelling has a lower energy.
    pub(super) floor: f64,
}

impl Start {
    /// Takes `init`, or else label 0, where it is allowed, and elsewhere each variable's cheapest label.
    pub(super) fn new(
        model: &Model,
        init: Option<&[Label]>,
        workers: Workers,
    ) -> Result<Self, SolveError> {
        let sets = model.label_sets();
        let mut labels = memory::zeros(model.variable_count())?;
        let sums = workers.map(labels.chunks_mut(TASK).enumerate(), |(task, labels)| {
            let mut least = [0.0; TASK];
            with_stored!(model.unary(), unary => vectorized(#[inline(always)] || {
                for ((label, least), variable) in labels.iter_mut().zip(&mut least).zip(task * TASK..) {
                    if model.is_masked(variable) {
                        continue;
                    }
                    let costs = &unary[sets.span(variable)];
                    let lowest = lowest(costs);
                    let given = sets.position(variable, init.map_or(0, |init| init[variable]));
                    let position = given
                        .filter(|&position| costs[position].cost().is_finite())
                        .or_else(|| costs.iter().position(|&cost| cost == lowest));
                    (*label, *least) = (sets.label(variable, position.unwrap_or(0)), lowest.cost());
                }
            }));
            compensated_sum(least[..labels.len()].iter().copied())
        });
        let others = [model.constant(), model.lowest_interactions()];
        Ok(Self {
            labels,
            floor: compensated_sum(sums.into_iter().chain(others)),
        })
    }
}

#[inline(always)]
pub(super) fn lowest<S: Stored>(costs: &[S]) -> S {
    let lower = |low: S, &cost: &S| if cost < low { cost } else { low };
    costs.iter().fold(S::FORBIDDEN, lower)
}

/// The median, over some variables, of how far their finite unary costs lie above their least.
pub(super) fn typical_difference(model: &Model) -> f64 {
    let mut differences = Vec::new();
    for variable in sample_places(model.variable_count(), 64) {
        with_stored!(model.unary(), unary => {
            let costs = &unary[model.label_sets().span(variable)];
            let least = lowest(costs).cost();
            differences.extend(costs.iter().map(|cost| cost.cost() - least));
        });
    }
    median(differences.into_iter())
}
