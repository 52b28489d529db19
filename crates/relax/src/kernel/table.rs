//! A shared table, and its product with a block (equation 3).

use fearless_simd::prelude::*;
use mrf_core::memory::prefetch;

use super::{Lanes, SMALL, fits_registers, load, splat, with_labels};

/// Vectors between asking for memory and using it.
const AHEAD: usize = 80;

/// Compatibilities, with a row for the unit's own label and a column for its neighbour's.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Table {
    labels: usize,
    values: Vec<f32>,
    /// The first rows and columns.
    small: [[f32; SMALL]; SMALL],
    form: Form,
}

#[derive(Debug, Clone, PartialEq)]
enum Form {
    /// `all` everywhere, plus `equal` on the diagonal.
    Potts { equal: f32, all: f32 },
    /// Panels of `height` rows, whose sums fit the registers; each is stored column by column.
    Panels { height: usize, values: Vec<f32> },
}

impl Table {
    pub(crate) fn from_fn(labels: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let values = Vec::from_iter((0..labels * labels).map(|at| value(at / labels, at % labels)));
        Self::new(labels, values)
    }

    pub(crate) fn new(labels: usize, values: Vec<f32>) -> Self {
        let (diagonal, all) = (values[0], values.get(1).copied().unwrap_or(0.0));
        let is_potts = |(at, &value)| {
            value
                == if at % (labels + 1) == 0 {
                    diagonal
                } else {
                    all
                }
        };
        // A lower diagonal would cancel, and leave rounding errors where there is no support.
        let form = if diagonal >= all && values.iter().enumerate().all(is_potts) {
            Form::Potts {
                equal: diagonal - all,
                all,
            }
        } else {
            let height = if labels.next_multiple_of(7) < labels.next_multiple_of(8) {
                7
            } else {
                8
            };
            let entry = |at: usize| {
                let (panel, column) = (at / height / labels, at / height % labels);
                values
                    .get((panel * height + at % height) * labels + column)
                    .copied()
                    .unwrap_or(0.0)
            };
            let values = Vec::from_iter((0..labels.next_multiple_of(height) * labels).map(entry));
            Form::Panels { height, values }
        };
        let entry = |row, column| values.get(row * labels + column).copied().unwrap_or(0.0);
        let small = std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column)));
        Self {
            labels,
            values,
            small,
            form,
        }
    }

    /// It takes no memory, and has no [`Self::values`].
    pub(crate) fn identity(labels: usize) -> Self {
        let small =
            std::array::from_fn(|row| std::array::from_fn(|column| f32::from(row == column)));
        let form = Form::Potts {
            equal: 1.0,
            all: 0.0,
        };
        Self {
            labels,
            values: Vec::new(),
            small,
            form,
        }
    }

    /// Row by row.
    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn get(&self, own: usize, other: usize) -> f32 {
        self.values[own * self.labels + other]
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.labels, |own, other| self.get(other, own))
    }

    /// Adds to `out` the product with each block of `input`, which are `stride` vectors apart.
    pub(crate) fn add_products(&self, input: &[Lanes], stride: usize, out: &mut [Lanes]) {
        let labels = self.labels;
        with_labels!(labels, simd, _room => for (block, out) in out.chunks_exact_mut(labels).enumerate() {
            self.multiply(simd, labels, &input[block * stride..][..labels], out, true, [input; 2]);
        });
    }

    /// Stores in `out` the product with one block, or adds it. Meanwhile a block of each of `ahead` is
    /// fetched, a little at a time.
    #[inline(always)]
    pub(super) fn multiply<S: Simd>(
        &self,
        simd: S,
        labels: usize,
        input: &[Lanes],
        out: &mut [Lanes],
        adds: bool,
        ahead: [&[Lanes]; 2],
    ) {
        let zero = splat(simd, 0.0);
        if fits_registers(simd, labels) {
            for (label, (out, row)) in out.iter_mut().zip(&self.small).enumerate() {
                prefetch(ahead[0], label + AHEAD);
                prefetch(ahead[1], label + AHEAD);
                let mut sum = if adds { load(simd, out) } else { zero };
                for (value, &entry) in input.iter().zip(row) {
                    sum = load(simd, value).mul_add(entry, sum);
                }
                sum.store_array(out);
            }
            return;
        }
        match &self.form {
            &Form::Potts { equal, all } => {
                let mut sum = zero;
                for (label, value) in input.iter().enumerate() {
                    prefetch(ahead[0], label + AHEAD);
                    sum += load(simd, value);
                }
                sum *= all;
                for (label, (out, value)) in out.iter_mut().zip(input).enumerate() {
                    prefetch(ahead[1], label + AHEAD);
                    let base = if adds { sum + load(simd, out) } else { sum };
                    load(simd, value).mul_add(equal, base).store_array(out);
                }
            }
            Form::Panels { height: 7, values } => {
                by_panels::<S, 7>(simd, values, input, out, adds, ahead)
            }
            Form::Panels { values, .. } => by_panels::<S, 8>(simd, values, input, out, adds, ahead),
        }
    }
}

#[inline(always)]
fn by_panels<S: Simd, const HEIGHT: usize>(
    simd: S,
    values: &[f32],
    input: &[Lanes],
    out: &mut [Lanes],
    adds: bool,
    ahead: [&[Lanes]; 2],
) {
    let (labels, columns) = (input.len(), values.as_chunks::<HEIGHT>().0);
    for (panel, out) in out.chunks_mut(HEIGHT).enumerate() {
        let mut sums = [splat(simd, 0.0); HEIGHT];
        let (columns, ahead) = (&columns[panel * labels..][..labels], ahead[panel.min(1)]);
        for (label, (value, column)) in input.iter().zip(columns).enumerate() {
            prefetch(ahead, label + AHEAD);
            let value = load(simd, value);
            for row in 0..HEIGHT {
                sums[row] = value.mul_add(column[row], sums[row]);
            }
        }
        #[allow(
            clippy::needless_range_loop,
            reason = "a fixed count keeps the sums in registers"
        )]
        for row in 0..HEIGHT {
            if let Some(out) = out.get_mut(row) {
                (if adds {
                    sums[row] + load(simd, out)
                } else {
                    sums[row]
                })
                .store_array(out);
            }
        }
    }
}
