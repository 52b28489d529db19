//! Turning costs into narrow units.
//!
//! Capacities round down, so that a narrow flow is feasible. Terminal costs round to the nearest
//! unit, so that over a region their errors cancel.

use fearless_simd::{Level, dispatch, f32x8, f64x4, i32x8, prelude::*};
use mrf_core::{CostSlice, Model, Stored, vectorized};

use super::link::Capacity;
use super::scale::{NARROW_TERMINAL_LIMIT, Scale};
use super::terms::{BLOCK, Terms};

const LANES: usize = 16;

/// Fills `narrow` with the capacities whose costs are stored from `start` on.
pub(super) fn capacities(capacity: &Capacity, scale: &Scale, start: usize, narrow: &mut [i16]) {
    let mut scratch = [0.0; BLOCK];
    for (narrow, start) in narrow.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
        let costs = capacity.costs.view(start, &mut scratch[..narrow.len()]);
        round::<true>(costs, capacity.factor, scale, scale.narrow_limit, narrow);
    }
}

/// Fills `narrow` with the cost of label 1 less that of label 0, for the cells from `start` on.
pub(super) fn terminals(
    model: &Model,
    terms: &Terms,
    scale: &Scale,
    start: usize,
    narrow: &mut [i16],
) {
    if let (CostSlice::I16(costs), None, 0) = (
        model.unary().as_slice(),
        &terms.extra,
        scale.narrow_exponent,
    ) {
        return subtract_shorts(&costs[2 * start..], narrow);
    }
    let mut differences = [0.0; BLOCK];
    terms.for_each_terminal_block(model, start..start + narrow.len(), |place, costs| {
        let (differences, narrow) = (
            &mut differences[..costs.len()],
            &mut narrow[place..][..costs.len()],
        );
        vectorized(
            #[inline(always)]
            || {
                differences
                    .iter_mut()
                    .zip(costs)
                    .for_each(|(difference, [zero, one])| *difference = one - zero);
            },
        );
        round::<false>(differences, 1.0, scale, NARROW_TERMINAL_LIMIT, narrow);
    });
}

fn subtract_shorts(costs: &[i16], differences: &mut [i16]) {
    const LIMIT: i16 = NARROW_TERMINAL_LIMIT;
    vectorized(
        #[inline(always)]
        || {
            for (difference, &[zero, one]) in differences.iter_mut().zip(costs.as_chunks().0) {
                let forbidden =
                    i16::from(one == i16::FORBIDDEN) - i16::from(zero == i16::FORBIDDEN);
                *difference = if forbidden == 0 {
                    one.saturating_sub(zero).clamp(-LIMIT, LIMIT)
                } else {
                    forbidden * LIMIT
                };
            }
        },
    );
}

/// `factor` times each cost, in units and within `±limit`.
fn round<const DOWN: bool>(
    costs: &[f64],
    factor: f64,
    scale: &Scale,
    limit: i16,
    narrow: &mut [i16],
) {
    let rounding = Rounding::<DOWN> {
        factor,
        per_unit: 1.0 / scale.narrow_unit(),
        limit: limit.into(),
    };
    let ((costs, last_costs), (narrow, last_narrow)) = (costs.as_chunks(), narrow.as_chunks_mut());
    dispatch!(Level::new(), simd => {
        for (narrow, costs) in narrow.iter_mut().zip(costs) {
            *narrow = rounding.sixteen(simd, costs);
        }
        if !last_costs.is_empty() {
            let mut padded = [0.0; LANES];
            padded[..last_costs.len()].copy_from_slice(last_costs);
            last_narrow.copy_from_slice(&rounding.sixteen(simd, &padded)[..last_costs.len()]);
        }
    });
}

struct Rounding<const DOWN: bool> {
    factor: f64,
    per_unit: f64,
    limit: f32,
}

impl<const DOWN: bool> Rounding<DOWN> {
    #[inline(always)]
    fn sixteen<S: Simd>(&self, simd: S, costs: &[f64; LANES]) -> [i16; LANES] {
        self.eight(simd, &costs[..8])
            .saturating_narrow(self.eight(simd, &costs[8..]))
            .to_array()
    }

    #[inline(always)]
    fn eight<S: Simd>(&self, simd: S, costs: &[f64]) -> i32x8<S> {
        // Whole numbers within the limit are exact in 32 bits, and the others stay beyond it.
        let units = self
            .four(simd, &costs[..4])
            .narrow(self.four(simd, &costs[4..]));
        // Zero times +inf, and +inf less +inf, are NaN here and mean zero.
        let units = units.simd_eq(units).select(units, f32x8::splat(simd, 0.0));
        units.min(self.limit).max(-self.limit).to_int()
    }

    #[inline(always)]
    fn four<S: Simd>(&self, simd: S, costs: &[f64]) -> f64x4<S> {
        let units = f64x4::from_slice(simd, costs) * self.factor * self.per_unit;
        if DOWN {
            units.floor()
        } else {
            units.round_ties_even()
        }
    }
}
