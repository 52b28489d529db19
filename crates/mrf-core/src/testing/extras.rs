//! Random factors, label costs, constants and upper bounds.

use ndarray::ArrayD;

use super::sample::Term;
use super::{Draw, Sample};
use crate::{Factor, Label, LabelCost, Model, ModelError};

pub(super) fn add(mut sample: Sample, draw: &mut Draw) -> Sample {
    let model = &sample.model;
    let unmasked: Vec<usize> = (0..model.variable_count())
        .filter(|&v| !model.is_masked(v))
        .collect();
    let mut factors = Vec::new();
    for _ in 0..draw.among(0..=3) {
        let scope: Vec<usize> = (0..draw.among(0..=unmasked.len().min(4)))
            .map(|_| draw.pick(&unmasked))
            .collect();
        let kinds = [dense, sparse, robust_potts];
        let (factor, term) = draw.pick(&kinds)(model, scope, draw);
        factors.push(factor.expect("the factor is valid"));
        sample.others.push(term);
    }
    let mut label_costs = Vec::new();
    for _ in 0..draw.among(0..=2) {
        let count = draw.among(1..=2);
        let (labels, cost) = (draw.labels(count, model.label_count()), draw.cost());
        label_costs.push(LabelCost {
            labels: labels.clone(),
            cost,
        });
        let unmasked = unmasked.clone();
        let is_used = move |all: &[Label]| {
            unmasked
                .iter()
                .any(|&variable| labels.contains(&all[variable]))
        };
        sample
            .others
            .push(Box::new(move |all| if is_used(all) { cost } else { 0.0 }));
    }
    let constant = draw.finite_cost();
    sample.others.push(Box::new(move |_| constant));
    sample.model = (sample.model.with_factors(factors))
        .and_then(|model| {
            model
                .with_subset_costs(label_costs)?
                .with_constant(constant)
        })
        .expect("the terms are valid");

    // With floats, rounding would decide whether the labelling that sets the bound is below it.
    if sample.model.is_integer() && draw.chance(0.3) {
        sample.upper_bound = sample.energy(&sample.random_labels(draw));
        sample.model = sample
            .model
            .with_upper_bound(sample.upper_bound)
            .expect("an energy is a valid bound");
    }
    sample
}

type Drawn = (Result<Factor, ModelError>, Term);

fn dense(model: &Model, scope: Vec<usize>, draw: &mut Draw) -> Drawn {
    let candidates: Vec<Vec<Label>> = scope
        .iter()
        .map(|&v| model.label_sets().labels(v).collect())
        .collect();
    let shape: Vec<usize> = candidates.iter().map(Vec::len).collect();
    let table = ArrayD::from_shape_simple_fn(shape, || draw.signed_cost());
    let factor = Factor::dense(&scope, &table);
    let term = move |labels: &[Label]| {
        let positions = scope
            .iter()
            .zip(&candidates)
            .map(|(&v, own)| own.iter().position(|&l| l == labels[v]));
        positions
            .collect::<Option<Vec<_>>>()
            .map_or(f64::INFINITY, |index| table[index.as_slice()])
    };
    (factor, Box::new(term))
}

fn sparse(model: &Model, scope: Vec<usize>, draw: &mut Draw) -> Drawn {
    let default = draw.signed_cost();
    let mut entries: Vec<(Vec<Label>, f64)> = Vec::new();
    for _ in 0..draw.among(0..=6) {
        let labels = draw.labels(scope.len(), model.label_count());
        if entries.iter().all(|(listed, _)| *listed != labels) {
            entries.push((labels, draw.signed_cost()));
        }
    }
    let factor = Factor::sparse(&scope, default, entries.clone());
    let term = move |labels: &[Label]| {
        let own: Vec<Label> = scope.iter().map(|&variable| labels[variable]).collect();
        entries
            .iter()
            .find(|(listed, _)| *listed == own)
            .map_or(default, |&(_, cost)| cost)
    };
    (factor, Box::new(term))
}

fn robust_potts(model: &Model, scope: Vec<usize>, draw: &mut Draw) -> Drawn {
    let unanimous: Vec<f64> = (0..model.label_count())
        .map(|_| draw.finite_cost())
        .collect();
    let cap = unanimous.iter().copied().fold(0.0, f64::max) + draw.finite_cost();
    let truncation = draw.pick(&[1.0, 2.0]);
    let factor = Factor::robust_potts(&scope, &unanimous, cap, truncation);
    let term = move |labels: &[Label]| {
        let costs = unanimous.iter().zip(0..).map(|(cost, label): (_, Label)| {
            let dissenters = scope
                .iter()
                .filter(|&&variable| labels[variable] != label)
                .count();
            cost + dissenters as f64 * (cap - cost) / truncation
        });
        costs.fold(cap, f64::min)
    };
    (factor, Box::new(term))
}
