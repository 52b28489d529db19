//! Which variables have a choice.

use mrf_core::{Label, Model, memory, memory::OutOfMemory};

pub(super) struct Variables {
    /// A variable that is masked, or has at most one label that is not forbidden, is in no table.
    pub(super) is_free: Vec<bool>,
    /// The label of each such variable, and some candidate of each other one.
    pub(super) labels: Vec<Label>,
}

impl Variables {
    pub(super) fn of(model: &Model) -> Result<Self, OutOfMemory> {
        let (sets, count) = (model.label_sets(), model.variable_count());
        let (mut is_free, mut labels) = (memory::zeros(count)?, memory::zeros(count)?);
        for variable in (0..count).filter(|&variable| !model.is_masked(variable)) {
            let is_allowed = |&label: &Label| model.unary_cost(variable, label).is_finite();
            let mut allowed = sets.labels(variable).filter(is_allowed);
            labels[variable] = allowed.next().unwrap_or(sets.label(variable, 0));
            is_free[variable] = allowed.next().is_some();
        }
        Ok(Self { is_free, labels })
    }

    /// The free variables of `scope`, each once.
    pub(super) fn free_among(&self, scope: &[usize], free: &mut Vec<usize>) {
        free.clear();
        free.extend(scope.iter().filter(|&&variable| self.is_free[variable]));
        free.sort_unstable();
        free.dedup();
    }
}
