//! The expectation of factors and label costs.

use std::collections::BTreeMap;

use mrf_core::{Factor, FactorKind, Label, Model};

use super::extension::{Cost, Extension};

/// The variables that stand more than once in a robust Potts factor: by factor and variable, how often.
pub(super) fn repeats(model: &Model) -> BTreeMap<[usize; 2], usize> {
    let mut repeats = BTreeMap::new();
    for (number, factor) in model.factors().iter().enumerate() {
        if let FactorKind::RobustPotts { .. } = factor.kind() {
            let mut scope = factor.scope().to_vec();
            scope.sort_unstable();
            let runs = scope.chunk_by(usize::eq).filter(|run| run.len() > 1);
            repeats.extend(runs.map(|run| ([number, run[0]], run.len())));
        }
    }
    repeats
}

impl Extension<'_> {
    pub(super) fn recount(&mut self) {
        let zeros = |factor: &Factor| match factor.kind() {
            FactorKind::RobustPotts { unanimous, .. } => vec![0.0; unanimous.len()],
            _ => Vec::new(),
        };
        self.votes = self.model.factors().iter().map(zeros).collect();
        self.users = vec![0.0; self.model.label_costs().len()];
        if !self.votes.is_empty() || !self.users.is_empty() {
            (0..self.model.variable_count()).for_each(|variable| self.count(variable, 1.0));
        }
    }

    /// Adds `variable` to the votes and the users, or with a negative `sign` takes it out.
    pub(super) fn count(&mut self, variable: usize, sign: f64) {
        let (mut votes, mut users) = (
            std::mem::take(&mut self.votes),
            std::mem::take(&mut self.users),
        );
        for &factor in self.incidence.factors(variable) {
            if !votes[factor].is_empty() {
                let times = self.places(factor, variable);
                self.possible(variable).for_each(|(label, chance)| {
                    votes[factor][label as usize] += sign * times * chance
                });
            }
        }
        for (users, term) in users
            .iter_mut()
            .zip(self.model.label_costs())
            .filter(|_| !self.model.is_masked(variable))
        {
            *users += sign
                * self
                    .possible(variable)
                    .filter(|(label, _)| term.labels.contains(label))
                    .map(|(_, chance)| chance)
                    .sum::<f64>();
        }
        (self.votes, self.users) = (votes, users);
    }

    /// How often `variable` stands in the scope of `factor`, if that is a robust Potts term.
    fn places(&self, factor: usize, variable: usize) -> f64 {
        self.repeats
            .get(&[factor, variable])
            .map_or(1.0, |&count| count as f64)
    }

    /// Adds a factor's expected cost. The votes leave out the variable that is `given` a label.
    pub(super) fn add_factor(
        &self,
        number: usize,
        given: Option<(usize, Label)>,
        times: f64,
        total: &mut Cost,
    ) {
        let factor = &self.model.factors()[number];
        let scope = factor.scope();
        match factor.kind() {
            FactorKind::Dense { .. } => self.enumerate(factor, given, &mut Vec::new(), 1.0, total),
            FactorKind::Sparse { default, entries } => {
                let mut rest = 1.0;
                for (labels, &cost) in entries {
                    let chance = |place: usize| match (
                        scope[..place]
                            .iter()
                            .position(|&other| other == scope[place]),
                        given,
                    ) {
                        (Some(first), _) => f64::from(labels[first] == labels[place]),
                        (None, Some((variable, label))) if variable == scope[place] => {
                            f64::from(label == labels[place])
                        }
                        (None, _) => self.chance(scope[place], labels[place]),
                    };
                    let chance: f64 = (0..scope.len()).map(chance).product();
                    total.add(chance, cost);
                    rest -= chance;
                }
                // What the shares' rounding leaves over is no chance.
                total.add(if rest > 1e-6 { rest } else { 0.0 }, *default);
            }
            FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } => {
                let own =
                    |label| times * f64::from(given.is_some_and(|(_, own)| own as usize == label));
                let cost = |label: usize| {
                    unanimous[label]
                        + slope[label]
                            * (scope.len() as f64 - self.votes[number][label] - own(label)).max(0.0)
                };
                total.add(1.0, (0..unanimous.len()).map(cost).fold(*cap, f64::min));
            }
        }
    }

    /// Adds the costs of all labellings of a scope that begin with `labels`.
    fn enumerate(
        &self,
        factor: &Factor,
        given: Option<(usize, Label)>,
        labels: &mut Vec<Label>,
        chance: f64,
        total: &mut Cost,
    ) {
        let Some(&variable) = factor.scope().get(labels.len()) else {
            return total.add(
                chance,
                factor.cost_of(self.model.label_sets(), |place| labels[place]),
            );
        };
        let earlier = labels
            .iter()
            .zip(factor.scope())
            .find(|(_, other)| **other == variable);
        let known = earlier.map(|(&label, _)| label).or(given
            .filter(|given| given.0 == variable)
            .map(|given| given.1));
        let choices = self.possible(variable).filter(|_| known.is_none());
        for (label, share) in choices.chain(known.map(|label| (label, 1.0))) {
            labels.push(label);
            self.enumerate(factor, given, labels, chance * share, total);
            labels.pop();
        }
    }

    /// Adds to `costs` the expected factors and label costs where `variable` has each of `labels`.
    pub(super) fn add_higher_terms(
        &mut self,
        variable: usize,
        labels: &[Label],
        costs: &mut [Cost],
    ) {
        self.count(variable, -1.0);
        for &factor in self.incidence.factors(variable) {
            let times = self.places(factor, variable);
            labels.iter().zip(&mut *costs).for_each(|(&label, cost)| {
                self.add_factor(factor, Some((variable, label)), times, cost)
            });
        }
        for (term, users) in self.model.label_costs().iter().zip(&self.users) {
            for (_, cost) in labels
                .iter()
                .zip(&mut *costs)
                .filter(|(label, _)| term.labels.contains(label))
            {
                cost.add(
                    if *users < 1.0 - 1e-9 {
                        1.0 - users
                    } else {
                        0.0
                    },
                    term.cost,
                );
            }
        }
        self.count(variable, 1.0);
    }
}
