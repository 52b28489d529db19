//! A random model, beside a plain list of its terms that shares no code with it.

use super::{Draw, Family, extras, graphs, grids};
use crate::{Label, Model};

/// A pairwise term, written out.
#[derive(Debug, Clone)]
pub struct Pair {
    /// The two variables.
    pub ends: [usize; 2],
    /// The cost of labels `a` and `b` at `a · label_count + b`, weight included.
    pub table: Vec<f64>,
}

pub(super) type Term = Box<dyn Fn(&[Label]) -> f64>;

/// A model, and the terms that it was built from.
pub struct Sample {
    /// What a solver gets.
    pub model: Model,
    /// For each variable, the cost of each label; `+inf` for one that is no candidate.
    pub unary: Vec<Vec<f64>>,
    /// The pairwise terms.
    pub pairs: Vec<Pair>,
    pub(super) others: Vec<Term>,
    pub(super) upper_bound: f64,
}

impl Sample {
    /// A member of `family` with at most `variables` variables.
    pub fn draw(family: &Family, variables: usize, draw: &mut Draw) -> Self {
        let label_count = if draw.chance(0.05) {
            1
        } else {
            draw.among(2..=family.max_labels)
        };
        let on_grid = family.grids && (!family.graphs || draw.chance(0.5));
        let build = if on_grid { grids::draw } else { graphs::draw };
        let sample = build(variables, label_count, family.submodular, draw);
        if family.higher_order && draw.chance(0.5) {
            extras::add(sample, draw)
        } else {
            sample
        }
    }

    pub(super) fn pairwise(model: Model, unary: Vec<Vec<f64>>, pairs: Vec<Pair>) -> Self {
        Self {
            model,
            unary,
            pairs,
            others: Vec::new(),
            upper_bound: f64::INFINITY,
        }
    }

    /// The energy of `labels`, from the list of terms.
    pub fn energy(&self, labels: &[Label]) -> f64 {
        let label_count = self.model.label_count();
        let unary = self
            .unary
            .iter()
            .zip(labels)
            .map(|(costs, &label)| costs[label as usize]);
        let pairs = self.pairs.iter().map(|pair| {
            let [a, b] = pair.ends.map(|end| labels[end] as usize);
            pair.table[a * label_count + b]
        });
        let energy = unary
            .chain(pairs)
            .chain(self.others.iter().map(|term| term(labels)))
            .sum();
        if energy < self.upper_bound {
            energy
        } else {
            f64::INFINITY
        }
    }

    /// A labelling of candidates, with 0 on masked cells.
    pub fn random_labels(&self, draw: &mut Draw) -> Vec<Label> {
        let sets = self.model.label_sets();
        let choose = |variable| match self.model.is_masked(variable) {
            true => 0,
            false => sets.label(variable, draw.among(0..=sets.count(variable) - 1)),
        };
        (0..sets.variable_count()).map(choose).collect()
    }
}

pub(super) fn times(weight: f64, table: &[f64]) -> Vec<f64> {
    // Only 0 · inf gives NaN.
    table
        .iter()
        .map(|cost| weight * cost)
        .map(|cost| if cost.is_nan() { 0.0 } else { cost })
        .collect()
}
