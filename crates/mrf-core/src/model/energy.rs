//! Evaluating a labelling.
//!
//! Terms are summed in fixed blocks, and the blocks with compensation, so the result is the same at
//! any thread count, and exact for integers below 2^53.

use std::ops::Range;

use super::{Edge, Model, Topology};
use crate::error::check_shape;
use crate::{
    CostSlice, EdgeRun, Grid, Label, ModelError, Pairwise, Stored, Workers, vectorized, weighted,
    with_stored,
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
        let directions = 0..model.weights.len();
        let Some(grid) = model
            .as_grid()
            .filter(|grid| !directions.clone().any(|d| grid.wraps(d)))
        else {
            self.stale.clear();
            return;
        };
        for stride in directions
            .filter_map(|direction| grid.stride(direction))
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

/// Sums `cost` over the edges whose labels differ, and maybe over other pairs with a weight of 0.
fn sum_over_differences(
    grid: &Grid,
    direction: usize,
    cells: Range<usize>,
    labels: &[Label],
    cost: impl Fn([usize; 2]) -> f64,
) -> f64 {
    let mut sum = 0.0;
    let mut add_run = |run| {
        sum += vectorized(
            #[inline(always)]
            || {
                let mut sum = 0.0;
                for_each_difference(labels, run, |ends| sum += cost(ends));
                sum
            },
        );
    };
    match grid.stride(direction) {
        // One run across all the rows.
        Some(stride) if !grid.wraps(direction) => {
            let first = cells.start.max((-stride).max(0) as usize);
            let len = cells
                .end
                .min(labels.len() - stride.max(0) as usize)
                .saturating_sub(first);
            if len > 0 {
                add_run(EdgeRun {
                    first,
                    second: first.wrapping_add_signed(stride),
                    pair: 0,
                    len,
                });
            }
        }
        _ => grid.for_each_run(direction, cells, add_run),
    }
    sum
}

/// Visits the ends of the edges of `run` whose labels differ. Most do not.
#[inline(always)]
fn for_each_difference(labels: &[Label], run: EdgeRun, mut visit: impl FnMut([usize; 2])) {
    const LANES: usize = 32;
    let (firsts, seconds) = (
        &labels[run.first..][..run.len],
        &labels[run.second..][..run.len],
    );
    let differences = |a: &[Label], b: &[Label]| {
        a.iter()
            .zip(b)
            .enumerate()
            .fold(0u32, |bits, (lane, (a, b))| {
                bits | u32::from(a != b) << lane
            })
    };
    for start in (0..run.len).step_by(LANES) {
        let (a, b) = (&firsts[start..], &seconds[start..]);
        let mut bits = match (a.first_chunk::<LANES>(), b.first_chunk::<LANES>()) {
            (Some(a), Some(b)) => differences(a, b),
            _ => differences(a, b),
        };
        while bits != 0 {
            let step = start + bits.trailing_zeros() as usize;
            visit([run.first + step, run.second + step]);
            bits &= bits - 1;
        }
    }
}

fn sum_chosen_shorts(costs: &[i16], labels: &[Label]) -> f64 {
    let (sum, highest) = vectorized(
        #[inline(always)]
        || {
            costs.as_chunks::<2>().0.iter().zip(labels).fold(
                (0i32, 0i32),
                |(sum, highest), (&pair, &label)| {
                    let both = i32::from(pair[0] as u16) | i32::from(pair[1]) << 16;
                    let cost = if label == 0 { both << 16 } else { both } >> 16;
                    (sum + cost, highest.max(cost))
                },
            )
        },
    );
    if highest == i32::from(i16::FORBIDDEN) {
        f64::INFINITY
    } else {
        f64::from(sum)
    }
}

fn sum_chosen_of_two<S: Stored>(costs: &[S], labels: &[Label]) -> f64 {
    const LANES: usize = 16;
    vectorized(
        #[inline(always)]
        || {
            let chosen =
                |pair: [S; 2], label: Label| if label == 0 { pair[0] } else { pair[1] }.cost();
            let (pair_groups, last_pairs) = costs.as_chunks::<2>().0.as_chunks::<LANES>();
            let (label_groups, last_labels) = labels.as_chunks::<LANES>();
            let mut sums = [0.0; LANES];
            for (pairs, labels) in pair_groups.iter().zip(label_groups) {
                for lane in 0..LANES {
                    sums[lane] += chosen(pairs[lane], labels[lane]);
                }
            }
            let last = last_pairs
                .iter()
                .zip(last_labels)
                .map(|(&pair, &label)| chosen(pair, label));
            last.chain(sums).sum()
        },
    )
}

/// Neumaier's summation.
fn compensated_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, lost) = terms.fold((0.0f64, 0.0), |(sum, lost), term| {
        let next = sum + term;
        let (large, small) = if sum.abs() >= term.abs() {
            (sum, term)
        } else {
            (term, sum)
        };
        (next, lost + (large - next + small))
    });
    if sum.is_finite() { sum + lost } else { sum }
}
