//! The costs and messages of one part of a graph.

use mrf_core::memory::{Buffer, OutOfMemory};
use mrf_core::{Workers, compensated_sum, vectorized};

use super::chains::{Chains, Part};
use crate::lanes::engine::{Engine, Pass, Rounded};
use crate::lanes::number::{MAX_LANES, Number};
use crate::lanes::transpose::record_len;

/// Every array has room for a vector beyond its last record.
pub(super) struct Records<T> {
    pub(super) unary: Buffer<T>,
    pub(super) messages: Buffer<T>,
    /// For each pass and parameter, its value for the edge that each slot sends along.
    pub(super) parameters: [[Buffer<T>; 2]; 2],
    /// The sum of the variables' lowest unary costs.
    pub(super) set_aside: f64,
}

impl<T: Number> Records<T> {
    pub(super) fn new(
        rounded: &Rounded<T>,
        chains: &Chains,
        part: &Part,
    ) -> Result<Self, OutOfMemory> {
        let (labels, len) = (rounded.labels, record_len(rounded.labels));
        let zeros = |len: usize| Buffer::zeros(len + MAX_LANES, Workers::ONE);
        let slots = part.arcs.len();
        let mut records = Self {
            unary: zeros(part.variables.len() * len)?,
            messages: zeros((slots + 1 + part.copies.len()) * len)?,
            parameters: [
                [zeros(slots)?, zeros(slots)?],
                [zeros(slots)?, zeros(slots)?],
            ],
            set_aside: 0.0,
        };
        let mut lowest = vec![0.0; part.variables.len()];
        vectorized(
            #[inline(always)]
            || {
                let unary = records.unary.chunks_mut(len).zip(&mut lowest);
                for ((record, lowest), &variable) in unary.zip(&part.variables) {
                    *lowest = rounded.scale.unary(
                        &rounded.model,
                        variable as usize,
                        &mut record[..labels],
                    );
                }
                for (slot, arcs) in part.arcs.iter().enumerate() {
                    for pass in [Pass::Forward, Pass::Backward] {
                        let arc = arcs[pass as usize] as usize;
                        let Some(&[direction, index]) = chains.places.get(arc / 2) else {
                            continue;
                        };
                        let weight =
                            rounded.model.weights()[direction as usize].get(index as usize);
                        let rates = rounded.kernel.rates(arc.is_multiple_of(2));
                        for (values, rate) in
                            records.parameters[pass as usize].iter_mut().zip(rates)
                        {
                            values[slot] = T::floor(weight * rate);
                        }
                    }
                }
            },
        );
        records.set_aside = compensated_sum(lowest.into_iter());
        Ok(records)
    }

    /// Takes the messages of an engine for a model of the same structure.
    pub(super) fn adopt(&mut self, rounded: &Rounded<T>, part: &Part, earlier: &dyn Engine) {
        let mut costs = vec![0.0; rounded.labels];
        let records = self.messages.chunks_mut(record_len(rounded.labels));
        for (slot, record) in records.take(part.arcs.len()).enumerate() {
            earlier.dual(part.first_slot + slot, &mut costs);
            for (units, &cost) in record.iter_mut().zip(&costs) {
                *units = rounded.adopt(cost, 0.0);
            }
        }
    }

    /// The vectors of parameters that [`crate::lanes::kernel::Kernel::send`] takes.
    #[inline(always)]
    pub(super) fn parameters(&self, rounded: &Rounded<T>, pass: Pass) -> [&[T]; 2] {
        let both = &self.parameters[pass as usize];
        [&both[0], &both[rounded.kernel.parameter_count() - 1]]
    }
}
