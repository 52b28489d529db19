//! Iterated conditional modes (Besag, 1986): give one variable after another its best label.
//!
//! A move lowers the number of forbidden terms, or else the sum of the others, so the search can
//! leave a forbidden labelling and always ends.

use crate::{
    Control, Incidence, Label, Model, Run, Solution, SolveError, Solver, State, Step, memory,
};

/// Finds a labelling that no change of one variable improves. It takes any model, and proves
/// nothing unless a variable has every label forbidden.
///
/// It starts from [`Control::init`], or else from each variable's cheapest unary cost.
#[derive(Debug, Clone, Copy, Default)]
pub struct Icm;

impl Solver for Icm {
    fn solve(&self, model: &Model, control: &mut Control<'_>) -> Result<Solution, SolveError> {
        let run = control.start("icm", model)?;
        let mut state = Descent::new(model, run.init())?;
        run.iterate(model, &mut state)
    }
}

/// The terms at one variable under one of its labels.
#[derive(Clone, Copy, Default)]
struct LocalCost {
    forbidden: usize,
    sum: f64,
    /// The sum of absolute values, which bounds the rounding in `sum`.
    magnitude: f64,
}

impl LocalCost {
    #[inline]
    fn add(&mut self, cost: f64) {
        if cost == f64::INFINITY {
            self.forbidden += 1;
        } else {
            self.sum += cost;
            self.magnitude += cost.abs();
        }
    }

    fn is_below(self, other: Self) -> bool {
        let rounding = 4.0 * f64::EPSILON * (self.magnitude + other.magnitude);
        (self.forbidden, self.sum + rounding) < (other.forbidden, other.sum)
    }
}

struct Descent<'a> {
    model: &'a Model,
    incidence: Incidence<'a>,
    labels: Vec<Label>,
    /// Variables whose label is the best given their neighbours' present labels.
    settled: Vec<bool>,
    /// For each label cost, the number of variables that use one of its labels.
    users: Vec<usize>,
    costs: Vec<LocalCost>,
    /// Whether some variable has every label forbidden.
    is_infeasible: bool,
}

impl<'a> Descent<'a> {
    fn new(model: &'a Model, init: Option<&[Label]>) -> Result<Self, SolveError> {
        let sets = model.label_sets();
        let mut labels = memory::zeros::<Label>(model.variable_count())?;
        let mut is_infeasible = false;
        let mut users = vec![0; model.label_costs().len()];
        for (variable, label) in labels
            .iter_mut()
            .enumerate()
            .filter(|(variable, _)| !model.is_masked(*variable))
        {
            let given = init
                .map(|init| init[variable])
                .filter(|&label| sets.position(variable, label).is_some());
            let cost = |label| model.unary_cost(variable, label);
            *label = given.unwrap_or_else(|| model.cheapest_label(variable));
            is_infeasible |= sets
                .labels(variable)
                .all(|label| cost(label) == f64::INFINITY);
            for (users, term) in users.iter_mut().zip(model.label_costs()) {
                *users += usize::from(term.labels.contains(label));
            }
        }
        let settled = memory::zeros(labels.len())?;
        Ok(Self {
            model,
            incidence: Incidence::new(model),
            labels,
            settled,
            users,
            costs: Vec::new(),
            is_infeasible,
        })
    }

    fn weigh_candidates(&mut self, variable: usize) {
        let (model, current) = (self.model, self.labels[variable]);
        let sets = model.label_sets();
        self.costs.clear();
        self.costs
            .resize(sets.count(variable), LocalCost::default());
        self.incidence.for_each_edge(variable, |edge| {
            for (cost, label) in self.costs.iter_mut().zip(sets.labels(variable)) {
                let [a, b] = [edge.first, edge.second].map(|end| {
                    if end == variable {
                        label
                    } else {
                        self.labels[end]
                    }
                });
                cost.add(model.edge_cost(edge, a, b));
            }
        });
        for (cost, label) in self.costs.iter_mut().zip(sets.labels(variable)) {
            cost.add(model.unary_cost(variable, label));
            self.labels[variable] = label;
            for &factor in self.incidence.factors(variable) {
                cost.add(model.factors()[factor].cost(sets, &self.labels));
            }
            for (term, &users) in model.label_costs().iter().zip(&self.users) {
                let other_users = users - usize::from(term.labels.contains(&current));
                if other_users == 0 && term.labels.contains(&label) {
                    cost.add(term.cost);
                }
            }
        }
        self.labels[variable] = current;
    }

    /// Gives `variable` its best label. True if that is a new one.
    fn improve(&mut self, variable: usize) -> bool {
        self.weigh_candidates(variable);
        let sets = self.model.label_sets();
        let old = self.labels[variable];
        let best = (0..self.costs.len()).fold(
            sets.position(variable, old).unwrap_or(0),
            |best, position| {
                if self.costs[position].is_below(self.costs[best]) {
                    position
                } else {
                    best
                }
            },
        );
        let new = sets.label(variable, best);
        if new != old {
            self.labels[variable] = new;
            self.unsettle_around(variable, old, new);
        }
        self.settled[variable] = true;
        new != old
    }

    fn unsettle_around(&mut self, variable: usize, old: Label, new: Label) {
        self.incidence.for_each_edge(variable, |edge| {
            (self.settled[edge.first], self.settled[edge.second]) = (false, false);
        });
        for &factor in self.incidence.factors(variable) {
            self.model.factors()[factor]
                .scope()
                .iter()
                .for_each(|&other| self.settled[other] = false);
        }
        for (term, users) in self.model.label_costs().iter().zip(&mut self.users) {
            let before = *users;
            *users = before + usize::from(term.labels.contains(&new))
                - usize::from(term.labels.contains(&old));
            // A label cost sways a variable only while no other variable pays it.
            if *users != before && before.min(*users) <= 1 {
                self.settled.fill(false);
            }
        }
    }
}

impl State for Descent<'_> {
    fn step(&mut self, run: &mut Run<'_>) -> Result<Step, SolveError> {
        let mut changed = false;
        for variable in 0..self.labels.len() {
            if variable % 256 == 255 && run.is_interrupted() {
                return Ok(Step::Continue);
            }
            if !self.settled[variable] && !self.model.is_masked(variable) {
                changed |= self.improve(variable);
            }
        }
        Ok(if changed {
            Step::Continue
        } else {
            Step::Converged
        })
    }

    fn labels(&self) -> &[Label] {
        &self.labels
    }

    fn lower_bound(&self) -> Option<f64> {
        self.is_infeasible.then_some(f64::INFINITY)
    }
}
