//! Compatibilities among any number of units.

use std::sync::Arc;

/// Tuples of units that share a table.
#[derive(Debug, Clone)]
pub(crate) struct Tuples {
    pub(crate) arity: usize,
    /// One tuple after another.
    pub(crate) units: Vec<u32>,
    /// With an axis for each place, in C order.
    pub(crate) table: Arc<[f32]>,
}

impl Tuples {
    /// Adds to `out`, for each label at the place `free`, the table's sum over the other places,
    /// weighted by their `vectors`.
    pub(super) fn contract(&self, vectors: &[&[f32]], free: usize, out: &mut [f32]) {
        fn add(table: &[f32], vectors: &[&[f32]], free: usize, factor: f32, out: &mut [f32]) {
            let parts = table.chunks_exact(table.len() / out.len());
            if free == 0 {
                out.iter_mut()
                    .zip(parts)
                    .for_each(|(out, part)| *out += factor * total(part, &vectors[1..]));
                return;
            }
            for (part, &weight) in parts.zip(vectors[0]).filter(|(_, weight)| **weight != 0.0) {
                add(part, &vectors[1..], free - 1, factor * weight, out);
            }
        }

        fn total(table: &[f32], vectors: &[&[f32]]) -> f32 {
            match vectors {
                [] => table[0],
                [last] => table
                    .iter()
                    .zip(*last)
                    .map(|(value, weight)| value * weight)
                    .sum(),
                [first, rest @ ..] => {
                    let parts = table.chunks_exact(table.len() / first.len()).zip(*first);
                    parts.map(|(part, weight)| weight * total(part, rest)).sum()
                }
            }
        }

        add(&self.table, vectors, free, 1.0, out);
    }

    /// The same tuples, `first` units further on, with zeros for the labels from `labels` to `more`.
    pub(crate) fn embedded(
        &self,
        first: u32,
        labels: usize,
        more: usize,
    ) -> Result<Self, mrf_core::ModelError> {
        let mut table = mrf_core::memory::zeros(more.saturating_pow(self.arity as u32))?;
        for (at, &value) in self.table.iter().enumerate() {
            let index = mrf_core::coordinates(&vec![labels; self.arity], at);
            table[index.iter().fold(0, |at, label| at * more + label)] = value;
        }
        let units = self.units.iter().map(|unit| unit + first).collect();
        Ok(Self {
            arity: self.arity,
            units,
            table: table.into(),
        })
    }
}
