//! Fixing some variables, and lifting a labelling of the others back.

use std::collections::BTreeMap;

use crate::costs::coordinates;
use crate::error::check_shape;
use crate::{Costs, Factor, FactorKind, Label, LabelCost, Model, ModelError, Pairwise};

/// The model that remains when some variables are fixed.
///
/// A labelling of [`Reduction::model`] has the energy that its [lift](Reduction::lift) has in the
/// original, up to rounding.
#[derive(Debug, Clone)]
pub struct Reduction {
    model: Model,
    /// The original number of each variable that remains.
    free: Vec<usize>,
    /// A labelling of the original that is right on the fixed variables.
    template: Vec<Label>,
}

/// What has become of an original variable.
#[derive(Clone, Copy)]
enum Fate {
    Fixed(Label),
    Free(usize),
}

impl Reduction {
    /// Fixes each variable that has a label in `fixed`. The rest form a graph, without masked cells.
    pub fn new(original: &Model, fixed: &[Option<Label>]) -> Result<Self, ModelError> {
        check_shape(
            "the list of fixed labels",
            &[fixed.len()],
            &[original.variable_count()],
        )?;
        let sets = original.label_sets();
        let (mut free, mut template, mut fates) = (Vec::new(), Vec::new(), Vec::new());
        for (variable, &label) in fixed.iter().enumerate() {
            let label = label.or(original.is_masked(variable).then_some(0));
            if let Some(label) = label.filter(|&label| sets.position(variable, label).is_none()) {
                return Err(ModelError::Inconsistent(format!(
                    "{} is fixed to label {label}, which it does not have",
                    original.describe_variable(variable)
                )));
            }
            fates.push(label.map_or(Fate::Free(free.len()), Fate::Fixed));
            template.push(label.unwrap_or(0));
            free.extend(label.is_none().then_some(variable));
        }

        let is_paid = |term: &LabelCost| {
            let uses = |(variable, label): (usize, &Option<Label>)| {
                label.is_some_and(|label| term.labels.contains(&label))
                    && !original.is_masked(variable)
            };
            fixed.iter().enumerate().any(uses)
        };
        let (paid, unpaid): (Vec<_>, Vec<_>) =
            original.label_costs().iter().cloned().partition(is_paid);
        let factors = original
            .factors()
            .iter()
            .map(|factor| condition(factor, original, &fates));
        let model = pairwise_part(original, &fates, &free)?
            .with_factors(factors.collect::<Result<Vec<_>, _>>()?)?
            .with_subset_costs(unpaid)?
            .with_constant(original.constant() + paid.iter().map(|term| term.cost).sum::<f64>())?
            .with_upper_bound(original.upper_bound())?;
        Ok(Self {
            model,
            free,
            template,
        })
    }

    /// The model over the variables that remain.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The original number of each variable that remains.
    pub fn free_variables(&self) -> &[usize] {
        &self.free
    }

    /// The original's labelling that agrees with `labels` and with the fixed variables.
    pub fn lift(&self, labels: &[Label]) -> Result<Vec<Label>, ModelError> {
        check_shape("the labelling", &[labels.len()], &[self.free.len()])?;
        let mut lifted = self.template.clone();
        self.free
            .iter()
            .zip(labels)
            .for_each(|(&variable, &label)| lifted[variable] = label);
        Ok(lifted)
    }
}

/// The unary and pairwise terms. An edge to a fixed variable becomes a unary term or a constant.
fn pairwise_part(original: &Model, fates: &[Fate], free: &[usize]) -> Result<Model, ModelError> {
    let sets = original.label_sets().select(free)?;
    let (mut unary, mut constant) = (Vec::with_capacity(sets.total()), 0.0);
    for (variable, fate) in fates.iter().enumerate() {
        match *fate {
            Fate::Fixed(label) => constant += original.unary_cost(variable, label),
            Fate::Free(new) => unary.extend(
                sets.labels(new)
                    .map(|label| original.unary_cost(variable, label)),
            ),
        }
    }

    let has_tables = matches!(original.pairwise(), Pairwise::PerEdge(_));
    let (mut edges, mut weights, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    original.for_each_edge(|edge| {
        let cost = |a, b| original.edge_cost(edge, a, b);
        let mut absorb = |variable: usize, cost: &dyn Fn(Label) -> f64| {
            sets.span(variable)
                .zip(sets.labels(variable))
                .for_each(|(index, label)| unary[index] += cost(label));
        };
        match (fates[edge.first], fates[edge.second]) {
            (Fate::Fixed(a), Fate::Fixed(b)) => constant += cost(a, b),
            (Fate::Fixed(a), Fate::Free(second)) => absorb(second, &|b| cost(a, b)),
            (Fate::Free(first), Fate::Fixed(b)) => absorb(first, &|a| cost(a, b)),
            (Fate::Free(first), Fate::Free(second)) => {
                edges.push([first, second]);
                if has_tables {
                    sets.labels(first)
                        .for_each(|a| tables.extend(sets.labels(second).map(|b| cost(a, b))));
                } else {
                    weights.push(edge.weight);
                }
            }
        }
    });

    let graph = Model::graph(&unary, edges, original.pairwise().clone()).label_sets(sets);
    let graph = if has_tables {
        graph.tables(&tables)
    } else {
        graph.weights(&weights)
    };
    graph.build()?.with_constant(constant)
}

fn condition(factor: &Factor, original: &Model, fates: &[Fate]) -> Result<Factor, ModelError> {
    let members = || factor.scope().iter().map(|&variable| fates[variable]);
    let scope = members()
        .filter_map(|fate| {
            if let Fate::Free(new) = fate {
                Some(new)
            } else {
                None
            }
        })
        .collect();
    // The entries of `values` that belong to free variables.
    fn keep_free<T: Copy>(values: &[T], members: impl Iterator<Item = Fate>) -> Vec<T> {
        values
            .iter()
            .zip(members)
            .filter(|(_, fate)| matches!(fate, Fate::Free(_)))
            .map(|(&value, _)| value)
            .collect()
    }
    let agrees = |labels: &[Label]| {
        labels
            .iter()
            .zip(members())
            .all(|(&label, fate)| !matches!(fate, Fate::Fixed(fixed) if fixed != label))
    };

    let kind = match factor.kind() {
        FactorKind::Dense { shape, table } => {
            let labels_at = |index| -> Vec<Label> {
                let positions = coordinates(shape, index).into_iter().zip(factor.scope());
                positions
                    .map(|(position, &variable)| original.label_sets().label(variable, position))
                    .collect()
            };
            let kept = table
                .iter()
                .enumerate()
                .filter(|&(index, _)| agrees(&labels_at(index)));
            let table = Costs::from_slice(
                "the factor's table",
                &kept.map(|(_, cost)| cost).collect::<Vec<_>>(),
            )?;
            FactorKind::Dense {
                shape: keep_free(shape, members()),
                table,
            }
        }
        FactorKind::Sparse { default, entries } => {
            let kept = entries.iter().filter(|(labels, _)| agrees(labels));
            let entries: BTreeMap<_, _> = kept
                .map(|(labels, &cost)| (keep_free(labels, members()), cost))
                .collect();
            FactorKind::Sparse {
                default: *default,
                entries,
            }
        }
        FactorKind::RobustPotts {
            unanimous,
            slope,
            cap,
        } => {
            let raised = unanimous
                .iter()
                .zip(slope)
                .zip(0..)
                .map(|((cost, slope), label)| {
                    let dissenters = members()
                        .filter(|fate| matches!(fate, Fate::Fixed(fixed) if *fixed != label));
                    (cost + slope * dissenters.count() as f64).min(*cap)
                });
            FactorKind::RobustPotts {
                unanimous: raised.collect(),
                slope: slope.clone(),
                cap: *cap,
            }
        }
    };
    Ok(Factor::from_parts(scope, kind))
}
