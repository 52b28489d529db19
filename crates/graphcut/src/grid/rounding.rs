//! Turning costs into narrow units. Everything rounds towards zero and is capped.

use fearless_simd::{Level, dispatch, f64x4, i32x8, prelude::*};
use mrf_core::{CostSlice, Model, Stored, vectorized};

use super::scale::{NARROW_TERMINAL_LIMIT, Scale};
use super::terms::{Capacity, Terms};

const LANES: usize = 16;
/// Cells converted at a time, through the first-level cache.
const BLOCK: usize = 16 * LANES;

/// Fills `narrow` with the capacities whose costs are stored from `start` on.
pub(super) fn capacities(capacity: &Capacity, scale: &Scale, start: usize, narrow: &mut [i16]) {
    let mut costs = [0.0; BLOCK];
    for (narrow, start) in narrow.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
        capacity.costs.read(start, &mut costs[..narrow.len()]);
        if capacity.factor != 1.0 {
            // Zero times +inf is NaN here, and truncates to zero as it should.
            costs.iter_mut().for_each(|cost| *cost *= capacity.factor);
        }
        truncate(&costs, scale, scale.narrow_limit, narrow);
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
        terms.extra(),
        scale.narrow_exponent,
    ) {
        return subtract_shorts(&costs[2 * start..], narrow);
    }
    let (mut costs, mut extras, mut differences) =
        ([0.0; 2 * BLOCK], [0.0; 2 * BLOCK], [0.0; BLOCK]);
    for (narrow, start) in narrow.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
        let costs = &mut costs[..2 * narrow.len()];
        model.unary().read(2 * start, costs);
        if let Some(extra) = terms.extra() {
            extra.read(2 * start, &mut extras[..costs.len()]);
            costs
                .iter_mut()
                .zip(&extras)
                .for_each(|(cost, extra)| *cost += extra);
        }
        vectorized(
            #[inline(always)]
            || {
                for (difference, [zero, one]) in differences.iter_mut().zip(costs.as_chunks().0) {
                    *difference = one - zero;
                }
            },
        );
        truncate(&differences, scale, NARROW_TERMINAL_LIMIT, narrow);
    }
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

/// NaN gives zero.
fn truncate(costs: &[f64; BLOCK], scale: &Scale, limit: i16, narrow: &mut [i16]) {
    #[inline(always)]
    fn four<S: Simd>(simd: S, costs: &[f64], per_unit: f64, limit: f64) -> f64x4<S> {
        let units = f64x4::from_slice(simd, &costs[..4]) * per_unit;
        units
            .simd_eq(units)
            .select(units, f64x4::splat(simd, 0.0))
            .min(limit)
            .max(-limit)
            .trunc()
    }

    #[inline(always)]
    fn eight<S: Simd>(simd: S, costs: &[f64], per_unit: f64, limit: f64) -> i32x8<S> {
        four(simd, costs, per_unit, limit)
            .narrow(four(simd, &costs[4..], per_unit, limit))
            .to_int()
    }

    let (per_unit, limit) = (1.0 / scale.narrow_unit(), f64::from(limit));
    let mut block = [0; BLOCK];
    let vectors = block
        .as_chunks_mut::<LANES>()
        .0
        .iter_mut()
        .zip(costs.as_chunks::<LANES>().0);
    dispatch!(Level::new(), simd => {
        for (units, costs) in vectors.take(narrow.len().div_ceil(LANES)) {
            let (low, high) = (eight(simd, costs, per_unit, limit), eight(simd, &costs[8..], per_unit, limit));
            low.saturating_narrow(high).store_slice(units);
        }
    });
    narrow.copy_from_slice(&block[..narrow.len()]);
}
