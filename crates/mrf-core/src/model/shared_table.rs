//! Recognising that the tables of all edges are multiples of one table.

use ndarray::Array2;

use super::Model;
use crate::{Costs, ModelError, Pairwise, Workers, weighted};

impl Model {
    /// Replaces tables per edge by a shared kind and weights, if every cost stays exactly the same.
    pub(super) fn share_proportional_tables(&mut self) -> Result<(), ModelError> {
        let Pairwise::PerEdge(tables) = &self.pairwise else {
            return Ok(());
        };
        let label_count = self.label_count();
        let size = label_count * label_count;
        if !self.label_sets.is_uniform() || self.weights.iter().all(Costs::is_empty) {
            return Ok(());
        }
        let cost = |direction: usize, index: usize, entry: usize| {
            weighted(
                self.weights[direction].get(index),
                tables.costs[direction].get(index * size + entry),
            )
        };
        let edges = || {
            let counts = self.weights.iter().map(Costs::len).enumerate();
            counts.flat_map(|(direction, count)| (0..count).map(move |index| (direction, index)))
        };

        // The first finite cost that is not zero anchors the shared table at ±1.
        let anchor = edges().find_map(|(direction, index)| {
            let entry = (0..size).find(|&entry| cost(direction, index, entry).is_normal())?;
            Some((direction, index, entry))
        });
        let Some((direction, index, anchor)) = anchor else {
            return Ok(());
        };
        let first: Vec<f64> = (0..size)
            .map(|entry| cost(direction, index, entry))
            .collect();
        for divisor in [first[anchor].abs(), 1.0] {
            let shared: Vec<f64> = first.iter().map(|cost| cost / divisor).collect();
            let weight = |direction, index| cost(direction, index, anchor) / shared[anchor];
            let is_multiple = |(direction, index)| {
                let weight: f64 = weight(direction, index);
                let matches =
                    |entry: usize| weighted(weight, shared[entry]) == cost(direction, index, entry);
                weight > f64::NEG_INFINITY && (0..size).all(matches)
            };
            let keeps_integers = divisor == 1.0 || shared.iter().all(|cost| cost.fract() == 0.0);
            if !keeps_integers || shared.contains(&f64::NEG_INFINITY) || !edges().all(is_multiple) {
                continue;
            }
            let weights = self.weights.iter().enumerate().map(|(direction, old)| {
                Costs::from_blocks(
                    "weights",
                    &[old.len()],
                    Workers::ALL,
                    |start, block: &mut [f64]| {
                        block
                            .iter_mut()
                            .zip(start..)
                            .for_each(|(value, index)| *value = weight(direction, index));
                    },
                )
            });
            let weights: Vec<Costs> = weights.collect::<Result<_, _>>()?;
            if self.is_integer() && !weights.iter().all(|weights| weights.range().integer) {
                continue;
            }
            let table = Array2::from_shape_fn((label_count, label_count), |(a, b)| {
                shared[a * label_count + b]
            });
            self.pairwise = Pairwise::table(&table).validated(label_count)?;
            (self.weights, self.weights_hold_tables) = (weights, true);
            break;
        }
        Ok(())
    }
}
