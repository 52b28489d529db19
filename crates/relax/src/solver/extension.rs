//! The energy of probabilities. It is concave in each variable's, so one of that variable's possible
//! labels is always at least as good as they are.

use mrf_core::{Factor, FactorKind, Incidence, Label, Model, ModelError, Workers, weighted};

use crate::Probabilities;
use crate::error::bad_value;

/// The expected energy where the variables take their labels independently, with `probabilities` of
/// the model's shape and a label axis. It equals the energy where those are 0 and 1.
///
/// A robust Potts term is taken at the expected numbers of labels, and a label cost is paid in the
/// share of its expected users, up to 1. The model's upper bound is left out.
pub fn expected_energy<'a>(
    model: &Model,
    probabilities: impl Into<Probabilities<'a>>,
) -> Result<f64, ModelError> {
    Ok(Extension::read(model, &probabilities.into())?.energy())
}

/// A labelling whose terms add up to no more than the [`expected_energy`] of `probabilities`.
/// One variable after another takes the best of its possible labels.
pub fn round<'a>(
    model: &Model,
    probabilities: impl Into<Probabilities<'a>>,
) -> Result<Vec<Label>, ModelError> {
    let mut labels = vec![0; model.variable_count()];
    Extension::read(model, &probabilities.into())?.round(&mut labels, &mut || false);
    Ok(labels)
}

/// An expected cost. The chance of a forbidden term counts first.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct Cost {
    pub(super) forbidden: f64,
    pub(super) finite: f64,
}

impl Cost {
    #[inline]
    fn add(&mut self, chance: f64, cost: f64) {
        match cost {
            f64::INFINITY => self.forbidden += chance,
            _ => self.finite += weighted(chance, cost),
        }
    }
}

pub(super) struct Extension<'a> {
    model: &'a Model,
    incidence: Incidence<'a>,
    /// The probabilities of the candidate labels. A masked variable has its first for certain.
    pub(super) shares: Vec<f32>,
    /// For each robust Potts factor, the expected number of each label in its scope.
    votes: Vec<Vec<f64>>,
    /// For each label cost, the expected number of its users.
    users: Vec<f64>,
}

impl<'a> Extension<'a> {
    /// [`Self::recount`] must follow any change to the shares.
    pub(super) fn new(model: &'a Model, shares: Vec<f32>) -> Self {
        Self {
            model,
            incidence: Incidence::new(model),
            shares,
            votes: Vec::new(),
            users: Vec::new(),
        }
    }

    fn read(model: &'a Model, probabilities: &Probabilities<'_>) -> Result<Self, ModelError> {
        let (sets, labels) = (model.label_sets(), model.label_count());
        probabilities.check_shape(&[model.shape(), vec![labels]].concat())?;
        let values = probabilities
            .normalised(Workers::ALL)?
            .into_raw_vec_and_offset()
            .0;
        let mut shares = Vec::with_capacity(sets.total());
        for (variable, row) in values.chunks(labels).enumerate() {
            if let Some(label) = (0..labels).find(|&label| {
                row[label] > 0.0 && sets.position(variable, label as Label).is_none()
            }) {
                let place = format_args!(
                    "the probability of label {label} at {}",
                    model.describe_variable(variable)
                );
                return Err(bad_value(
                    place,
                    row[label],
                    "it is not among that variable's labels",
                ));
            }
            let share = |label| {
                if model.is_masked(variable) {
                    f32::from(label == 0)
                } else {
                    row[label as usize]
                }
            };
            shares.extend(sets.labels(variable).map(share));
        }
        let mut extension = Self::new(model, shares);
        extension.recount();
        Ok(extension)
    }

    /// The labels that `variable` may have, with their chances.
    fn possible(&self, variable: usize) -> impl Iterator<Item = (Label, f64)> {
        let sets = self.model.label_sets();
        let shares = self.shares[sets.span(variable)]
            .iter()
            .enumerate()
            .filter(|(_, share)| **share > 0.0);
        shares.map(move |(position, &share)| (sets.label(variable, position), share.into()))
    }

    fn chance(&self, variable: usize, label: Label) -> f64 {
        let sets = self.model.label_sets();
        sets.position(variable, label).map_or(0.0, |position| {
            self.shares[sets.span(variable).start + position].into()
        })
    }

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
    fn count(&mut self, variable: usize, sign: f64) {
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

    /// How often `variable` stands in the scope of `factor`.
    fn places(&self, factor: usize, variable: usize) -> f64 {
        self.model.factors()[factor]
            .scope()
            .iter()
            .filter(|&&other| other == variable)
            .count() as f64
    }

    /// Adds a factor's expected cost. The votes leave out the variable that is `given` a label.
    fn add_factor(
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

    /// Leaves the rest of `labels` alone if it is interrupted.
    pub(super) fn round(&mut self, labels: &mut [Label], is_interrupted: &mut dyn FnMut() -> bool) {
        let (model, mut choices, mut costs) = (self.model, Vec::new(), Vec::new());
        for (variable, chosen) in labels.iter_mut().enumerate() {
            if variable % 64 == 63 && is_interrupted() {
                return;
            }
            choices.clear();
            choices.extend(self.possible(variable).map(|(label, _)| label));
            if let [only] = choices[..] {
                *chosen = only;
                continue;
            }
            costs.clear();
            costs.resize(choices.len(), Cost::default());
            for (&label, cost) in choices.iter().zip(&mut costs) {
                cost.add(1.0, model.unary_cost(variable, label));
                self.incidence.for_each_edge(variable, |edge| {
                    match (edge.first == variable, edge.second == variable) {
                        (true, true) => cost.add(1.0, model.edge_cost(edge, label, label)),
                        (true, false) => self.possible(edge.second).for_each(|(other, chance)| {
                            cost.add(chance, model.edge_cost(edge, label, other))
                        }),
                        (false, _) => self.possible(edge.first).for_each(|(other, chance)| {
                            cost.add(chance, model.edge_cost(edge, other, label))
                        }),
                    }
                });
            }
            self.add_higher_terms(variable, &choices, &mut costs);
            *chosen =
                choices[(0..costs.len()).fold(
                    0,
                    |best, at| if costs[at] < costs[best] { at } else { best },
                )];
            self.count(variable, -1.0);
            let sets = model.label_sets();
            self.shares[sets.span(variable)]
                .iter_mut()
                .zip(sets.labels(variable))
                .for_each(|(share, label)| *share = f32::from(label == *chosen));
            self.count(variable, 1.0);
        }
    }

    fn energy(&self) -> f64 {
        let (model, mut total) = (self.model, Cost::default());
        total.add(1.0, model.constant());
        for variable in (0..model.variable_count()).filter(|&variable| !model.is_masked(variable)) {
            self.possible(variable)
                .for_each(|(label, chance)| total.add(chance, model.unary_cost(variable, label)));
        }
        model.for_each_edge(|edge| {
            for (a, chance) in self.possible(edge.first) {
                match edge.first == edge.second {
                    true => total.add(chance, model.edge_cost(edge, a, a)),
                    false => self.possible(edge.second).for_each(|(b, other)| {
                        total.add(chance * other, model.edge_cost(edge, a, b))
                    }),
                }
            }
        });
        (0..model.factors().len())
            .for_each(|factor| self.add_factor(factor, None, 0.0, &mut total));
        model
            .label_costs()
            .iter()
            .zip(&self.users)
            .for_each(|(term, users)| total.add(users.min(1.0), term.cost));
        if total.forbidden > 0.0 {
            f64::INFINITY
        } else {
            total.finite
        }
    }
}
