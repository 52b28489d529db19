//! Evaluating a labelling.
//!
//! Terms are summed in fixed blocks, and the blocks with compensation, so the result is the same at
//! any thread count, and exact for integers below 2^53.

use std::ops::Range;

use super::sums::{compensated_sum, sum_chosen_of_two, sum_chosen_shorts, sum_over_differences};
use super::{Edge, Model, Topology};
use crate::error::check_shape;
use crate::{
    CostSlice, Label, ModelError, Pairwise, Stored, Workers, vectorized, weighted, with_stored,
};

/// The energy of a labelling, kept block by block so that a local change is cheap to account for.
#[derive(Debug, Clone, Default)]
pub struct EnergyTracker {
    /// The unary terms of a block of variables, and the edges with the same indices.
    sums: Vec<f64>,
    /// Blocks whose sums are out of date.
    stale: Vec<bool>,
}

const BLOCK: usize = 2048;
/// Blocks in one thread's unit of work.
const TASK: usize = 32;

impl EnergyTracker {
    /// Notes that the labels or the unary costs of `variables` have changed.
    ///
    /// After any other change, start again from [`EnergyTracker::default`].
    pub fn invalidate(&mut self, model: &Model, variables: Range<usize>) {
        let Some(grid) = model.as_grid() else {
            self.stale.clear();
            return;
        };
        for stride in (0..model.weights.len())
            .flat_map(|direction| grid.all_strides(direction))
            .chain([0])
        {
            let [start, end] =
                [variables.start, variables.end].map(|v| v.saturating_add_signed(-stride));
            let end = end.div_ceil(BLOCK).min(self.stale.len());
            self.stale[(start / BLOCK).min(end)..end].fill(true);
        }
    }

    /// The same value as [`Model::energy`].
    pub fn energy(
        &mut self,
        model: &Model,
        labels: &[Label],
        workers: Workers,
    ) -> Result<f64, ModelError> {
        check_shape("the labelling", &[labels.len()], &[model.variable_count()])?;
        let indices = model
            .weights
            .iter()
            .map(|weights| weights.len())
            .fold(labels.len(), usize::max);
        self.sums.resize(indices.div_ceil(BLOCK), 0.0);
        self.stale.resize(self.sums.len(), true);

        let mut stale: Vec<_> = self
            .sums
            .iter_mut()
            .enumerate()
            .filter(|(block, _)| self.stale[*block])
            .collect();
        let checks = workers.map(stale.chunks_mut(TASK), |blocks| {
            blocks.iter_mut().try_for_each(|(block, sum)| {
                **sum = model.block_energy(labels, *block * BLOCK..(*block + 1) * BLOCK)?;
                Ok(())
            })
        });
        checks.into_iter().collect::<Result<(), ModelError>>()?;
        self.stale.fill(false);

        let factors = model
            .factors
            .iter()
            .map(|factor| factor.cost(&model.label_sets, labels));
        let others = [model.label_cost_total(labels), model.constant];
        let energy = compensated_sum(self.sums.iter().copied().chain(factors).chain(others));
        Ok(if energy < model.upper_bound {
            energy
        } else {
            f64::INFINITY
        })
    }
}

impl Model {
    /// The energy of `labels`, one for each variable; `+inf` if the labelling is forbidden.
    pub fn energy(&self, labels: &[Label]) -> Result<f64, ModelError> {
        EnergyTracker::default().energy(self, labels, Workers::ALL)
    }

    fn block_energy(&self, labels: &[Label], indices: Range<usize>) -> Result<f64, ModelError> {
        let variables = indices.start.min(labels.len())..indices.end.min(labels.len());
        self.check_labels(labels, variables.clone())?;
        let mut energy = self.unary_energy(labels, variables);

        for direction in 0..self.weights.len() {
            energy += self.pairwise_energy(labels, direction, indices.clone());
        }
        Ok(energy)
    }

    fn pairwise_energy(&self, labels: &[Label], direction: usize, indices: Range<usize>) -> f64 {
        // An edge may end in a block that has not been checked yet, and that will report the error.
        let last_label = (self.label_count() - 1) as Label;
        let cost = |edge: Edge| {
            self.edge_cost(
                edge,
                labels[edge.first].min(last_label),
                labels[edge.second].min(last_label),
            )
        };
        match (&self.topology, &self.pairwise) {
            (Topology::Grid(grid), Pairwise::Potts { penalty }) => {
                with_stored!(self.weights[direction], weights => {
                    sum_over_differences(grid, direction, indices, labels, |[first, _]| weighted(weights[first].cost(), *penalty))
                })
            }
            (Topology::Grid(grid), kind) if kind.is_zero_on_diagonal() => {
                sum_over_differences(grid, direction, indices, labels, |ends| {
                    cost(self.edge(direction, ends[0], ends))
                })
            }
            (Topology::Graph(edges), kind) if kind.is_zero_on_diagonal() => {
                let edges = edges
                    .iter()
                    .enumerate()
                    .take(indices.end)
                    .skip(indices.start);
                edges
                    .map(|(index, ends)| (index, ends.map(|end| end as usize)))
                    .filter(|&(_, [first, second])| labels[first] != labels[second])
                    .fold(0.0, |energy, (index, ends)| {
                        energy + cost(self.edge(direction, index, ends))
                    })
            }
            (_, Pairwise::PerEdge(tables)) if self.label_sets.is_uniform() => {
                let (count, mut energy) = (self.label_count(), 0.0);
                with_stored!(tables.costs(direction), tables => {
                    self.for_each_edge_in(direction, indices, |edge| {
                        let row = labels[edge.first].min(last_label) as usize;
                        let column = labels[edge.second].min(last_label) as usize;
                        let cost = tables[(edge.index * count + row) * count + column].cost();
                        energy += weighted(edge.weight, cost);
                    });
                });
                energy
            }
            _ => {
                let mut energy = 0.0;
                self.for_each_edge_in(direction, indices, |edge| energy += cost(edge));
                energy
            }
        }
    }

    fn check_labels(
        &self,
        labels: &[Label],
        mut variables: Range<usize>,
    ) -> Result<(), ModelError> {
        let sets = &self.label_sets;
        let by_count = !sets.is_uniform() && !sets.is_listed();
        let own = &labels[variables.clone()];
        let highest = vectorized(
            #[inline(always)]
            || own.iter().copied().fold(0, Label::max),
        );
        if !by_count && (highest as usize) < sets.label_count() {
            return Ok(());
        }
        variables.try_for_each(|variable| {
            let (label, count) = (
                labels[variable],
                if by_count {
                    sets.count(variable)
                } else {
                    sets.label_count()
                },
            );
            if (label as usize) < count {
                return Ok(());
            }
            let place = format!("the labelling of {}", self.describe_variable(variable));
            Err(ModelError::NoSuchLabel {
                place,
                label,
                count,
            })
        })
    }

    fn unary_energy(&self, labels: &[Label], variables: Range<usize>) -> f64 {
        if !self.label_sets.is_uniform() {
            return variables
                .map(|variable| self.unary_cost(variable, labels[variable]))
                .sum();
        }
        let label_count = self.label_count();
        let span = variables.start * label_count..variables.end * label_count;
        let labels = &labels[variables];
        match (self.unary.as_slice(), label_count) {
            (CostSlice::I16(costs), 2) => sum_chosen_shorts(&costs[span], labels),
            (_, 2) => with_stored!(self.unary, costs => sum_chosen_of_two(&costs[span], labels)),
            _ => with_stored!(self.unary, costs => {
                let choices = costs[span].chunks_exact(label_count).zip(labels);
                choices.map(|(costs, &label)| costs[label as usize].cost()).sum()
            }),
        }
    }

    fn label_cost_total(&self, labels: &[Label]) -> f64 {
        if self.label_costs.is_empty() {
            return 0.0;
        }
        let mut used = vec![false; self.label_count()];
        for (variable, &label) in labels.iter().enumerate() {
            used[label as usize] |= !self.is_masked(variable);
        }
        let paid = self
            .label_costs
            .iter()
            .filter(|term| term.labels.iter().any(|&label| used[label as usize]));
        paid.map(|term| term.cost).sum()
    }
}
