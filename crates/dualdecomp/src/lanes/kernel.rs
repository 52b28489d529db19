//! The messages along a vector of edges at once.
//!
//! A block has a vector for each label and a lane for each edge, so that a message is a sequence of
//! plain minima and sums, with no shuffles.

use fearless_simd::prelude::*;
use mrf_core::ndarray::ArrayView2;
use mrf_core::powers::{exponent_above, power_of_two};
use mrf_core::{Label, Model, Pairwise};

use super::blocks::{erode, is_gentle, level, multiply, scan_both_ways};
use super::number::{MAX_LANES, Number, Vector, lane_numbers, load, splat};
use super::scale::Scale;

/// A linear kind takes two scans, unless it reaches its cap within this many steps.
const SHORT: usize = 2;

/// The model's pairwise kind, in units.
pub(super) struct Kernel<T> {
    form: Form<T>,
    /// The two parameters of an edge with weight 1.
    rates: [f64; 2],
    /// No message exceeds it.
    pub(super) limit: T,
    /// About how many sums a message takes.
    pub(super) work: usize,
}

/// An edge's parameters are its slope and its cap, unless said otherwise.
enum Form<T> {
    Potts,
    Linear {
        reach: usize,
    },
    Quadratic {
        reach: usize,
    },
    /// The parameters multiply the table for a sender that picks its row, and for one that picks its
    /// column. A symmetric table has no `columns`. Both have room for a vector beyond their end.
    Table {
        labels: usize,
        rows: Vec<T>,
        columns: Option<Vec<T>>,
    },
}

/// The greatest distance between labels that costs less than the cap.
pub(super) fn reach(model: &Model) -> usize {
    let cost = |distance: usize| model.pairwise().shared_cost(0, distance as Label);
    let last = model.label_count() - 1;
    (1..last)
        .take_while(|&distance| cost(distance) < cost(last))
        .count()
}

impl<T: Number> Kernel<T> {
    /// `None` if a `T` cannot hold the product of a weight and a table's entry finely enough.
    pub(super) fn new(model: &Model, scale: &Scale) -> Option<Self> {
        let range = model.pairwise().range(model.label_count());
        let cost = |distance| {
            model
                .pairwise()
                .shared_cost(0, distance)
                .unwrap_or_default()
        };
        let mut rates = [cost(1), range.max].map(|cost| cost * scale.per_cost);
        let form = match (model.pairwise(), reach(model)) {
            (Pairwise::Table(table), _) => {
                let span = range.max - range.min;
                let per_entry = if model.weight_range().integer {
                    scale.per_cost
                } else if range.integer && span * span < scale.message_limit {
                    1.0
                } else if size_of::<T>() > 2 {
                    power_of_two(exponent_above(scale.message_limit.sqrt() / span) - 1)
                } else {
                    return None;
                };
                rates = [scale.per_cost / per_entry; 2];
                let units = |cost: &f64| T::floor((cost - range.min) * per_entry);
                let padded = |table: ArrayView2<'_, f64>| {
                    table
                        .iter()
                        .map(units)
                        .chain([T::default(); MAX_LANES])
                        .collect()
                };
                Form::Table {
                    labels: model.label_count(),
                    rows: padded(table.view()),
                    columns: (table != table.t()).then(|| padded(table.t())),
                }
            }
            (_, 0) => Form::Potts,
            (Pairwise::TruncatedQuadratic { .. }, reach) => Form::Quadratic { reach },
            (_, reach) => Form::Linear { reach },
        };
        let sums_a_label = match form {
            Form::Table { .. } => model.label_count(),
            Form::Quadratic { reach } => reach,
            _ => 1,
        };
        Some(Self {
            work: sums_a_label * model.label_count(),
            form,
            rates,
            limit: T::floor(scale.message_limit),
        })
    }

    /// How many of an edge's two parameters differ. The last stands for the rest.
    pub(super) fn parameter_count(&self) -> usize {
        match self.form {
            Form::Potts | Form::Table { columns: None, .. } => 1,
            _ => 2,
        }
    }

    /// The parameters for sending along an edge with weight 1, before they are rounded down.
    #[inline(always)]
    pub(super) fn rates(&self, from_first: bool) -> [f64; 2] {
        let [first, second] = self.rates;
        match (&self.form, from_first) {
            (
                Form::Table {
                    columns: Some(_), ..
                },
                true,
            ) => [first, 0.0],
            (
                Form::Table {
                    columns: Some(_), ..
                },
                false,
            ) => [0.0, second],
            _ => self.rates,
        }
    }

    /// Replaces the senders' costs in `block`, of which `lowest` is the least, by the messages
    /// `min(cost(a) + edge(a, b))` less their least values, which it returns.
    #[inline(always)]
    pub(super) fn send<S: Simd>(
        &self,
        simd: S,
        block: &mut [T],
        lowest: Vector<T, S>,
        [slope, cap]: [Vector<T, S>; 2],
        scratch: &mut [T],
    ) -> Vector<T, S> {
        match self.form {
            Form::Potts => level(simd, block, lowest, cap),
            Form::Linear { reach } if reach > SHORT => {
                level(simd, block, lowest, cap);
                scan_both_ways(simd, block, slope, cap);
            }
            Form::Linear { reach } => {
                erode(simd, block, slope, Some([lowest, cap]));
                for _ in 1..reach {
                    erode(simd, block, slope, None);
                }
            }
            // The square of `d` is the sum of the first `d` odd numbers.
            Form::Quadratic { reach } => {
                let mut step = slope;
                erode(simd, block, step, Some([lowest, cap]));
                for done in 1..reach {
                    step += slope + slope;
                    if done % 8 == 0 && is_gentle(simd, block, step) {
                        break;
                    }
                    erode(simd, block, step, None);
                }
            }
            Form::Table {
                ref rows,
                ref columns,
                ..
            } => {
                let limit = splat(simd, self.limit);
                level(simd, block, lowest, limit);
                let senders = &mut scratch[..block.len()];
                senders.copy_from_slice(block);
                let reverse = columns.as_deref().map(|columns| (cap, columns));
                let least = multiply(simd, senders, (slope, rows), reverse, block);
                level(simd, block, least, limit);
                return lowest + least;
            }
        }
        lowest
    }

    /// The costs of an edge to a receiver at `label`, for the sender's labels from `first` on.
    #[inline(always)]
    pub(super) fn edge_costs<S: Simd>(
        &self,
        simd: S,
        [slope, cap]: [T; 2],
        label: usize,
        first: usize,
    ) -> Vector<T, S> {
        let reach = match &self.form {
            Form::Table {
                labels,
                rows,
                columns,
            } => {
                let place = label * labels + first;
                return match columns {
                    None => load(simd, rows, place) * slope,
                    Some(columns) => {
                        load(simd, columns, place) * slope + load(simd, rows, place) * cap
                    }
                };
            }
            Form::Potts => 0,
            Form::Linear { reach } | Form::Quadratic { reach } => *reach,
        };
        let distance = (lane_numbers::<T, S>(simd) + T::wrap(first as i64 - label as i64)).abs();
        let mut steps = distance.min(T::wrap(reach as i64 + 1));
        if let Form::Quadratic { .. } = self.form {
            steps *= steps;
        }
        (steps * slope).min(cap)
    }
}
