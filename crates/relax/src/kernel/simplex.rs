//! The step of equation 14, for 16 units at a time.
//!
//! A unit moves to the point of the simplex that is nearest to `p - step · gradient`. As the step
//! grows from 0, that path leaves along `P_i` of the negative gradient, and bends at each face. So a
//! unit that reaches one limits no other.

use fearless_simd::{f32x16, prelude::*};

use super::{Lanes, Operand, load, splat, with_labels};

/// What a unit's probabilities may sum to beyond 1.
const EXCESS: f32 = 5e-7;

/// Returns the largest change. A label whose gradient is `+inf` gets 0, and a unit is held if its
/// first label's is NaN.
pub(crate) fn descend(
    labels: usize,
    p: &[Lanes],
    gradient: Operand<'_>,
    step: f32,
    out: &mut [Lanes],
) -> f32 {
    let out = &mut out[..p.len()];
    with_labels!(labels, simd, room => {
        let (mut movement, gradient) = (splat(simd, 0.0), gradient.trimmed(p.len()));
        for (block, p) in p.chunks_exact(labels).enumerate() {
            let gradient = gradient.block(simd, labels, block * labels, room, out);
            let out = &mut out[block * labels..][..labels];
            movement = movement.max(match labels {
                2 => on_segment(simd, p, gradient, step, out),
                _ => on_simplex(simd, p, gradient, step, out),
            });
        }
        movement.reduce_max()
    })
}

#[inline(always)]
fn on_segment<S: Simd>(
    simd: S,
    p: &[Lanes],
    gradient: &[Lanes],
    step: f32,
    out: &mut [Lanes],
) -> f32x16<S> {
    let (old, slope) = (
        load(simd, &p[0]),
        load(simd, &gradient[0]) - load(simd, &gradient[1]),
    );
    let (is_held, moved) = (slope.is_nan(), slope.mul_add(-0.5 * step, old));
    let new = is_held.select(old, moved.max(0.0).min(1.0));
    new.store_array(&mut out[0]);
    is_held
        .select(load(simd, &p[1]), splat(simd, 1.0) - new)
        .store_array(&mut out[1]);
    (new - old).abs()
}

/// Michelot's method: a threshold rises until what the moved point has above it sums to 1.
#[inline(always)]
fn on_simplex<S: Simd>(
    simd: S,
    p: &[Lanes],
    point: &mut [Lanes],
    step: f32,
    out: &mut [Lanes],
) -> f32x16<S> {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    // Measured from the least gradient, the values that matter lie within [-1, 1].
    let mut least = load(simd, &point[0]);
    let moves = least.simd_eq(least);
    for gradient in &point[1..] {
        least = least.min(load(simd, gradient));
    }
    // Any set of labels gives a threshold that is not too high, and the last one is often right.
    let (mut highest, mut sum, mut count) = (zero, -one, zero);
    for (p, point) in p.iter().zip(&mut *point) {
        let old = load(simd, p);
        let moved = moves.select((least - load(simd, point)).mul_add(step, old), old);
        let was_positive = old.simd_gt(zero);
        highest = highest.max(moved);
        sum += was_positive.select(moved, zero);
        count += was_positive.select(one, zero);
        moved.store_array(point);
    }
    let mut threshold = moves.select((highest - one).max(sum / count), zero);
    loop {
        let (mut excess, mut count, mut movement) = (-one, zero, zero);
        for ((p, point), out) in p.iter().zip(&*point).zip(&mut *out) {
            let above = (load(simd, point) - threshold).max(zero);
            excess += above;
            count += above.simd_gt(zero).select(one, zero);
            movement = movement.max((above - load(simd, p)).abs());
            above.min(one).store_array(out);
        }
        let rises = moves & excess.simd_gt(EXCESS);
        if !rises.any_true() {
            return movement;
        }
        // The least rise is one that no rounding undoes.
        threshold = rises.select(
            threshold + (excess / count).max(threshold.abs() * f32::EPSILON),
            threshold,
        );
    }
}
