//! What a unit works out from its probabilities `p` and its support `Q`.
//!
//! Scaling a unit's `Q` changes nothing here, so the engines need not divide by its neighbours.
//! Lanes that hold no unit have `p = 0`, and keep it.

use fearless_simd::{f32x16, prelude::*};

use super::{Lanes, Operand, Tally, load, splat, with_labels};
use crate::Criterion;

/// In a gradient, it marks a unit that keeps its probabilities.
pub(crate) const HELD: f32 = f32::NAN;
/// Less support is none. This keeps gradients within the range of floats.
const LEAST_SUPPORT: f32 = 1e-18;
/// A lower probability becomes 0, since subnormal numbers are slow.
const LEAST_PROBABILITY: f32 = 1e-30;

/// Equation 4. The tally has `J'`, and the largest rise.
pub(crate) fn rosenfeld(
    labels: usize,
    p: &[Lanes],
    support: Operand<'_>,
    out: &mut [Lanes],
) -> Tally {
    with_labels!(labels, simd, room => multiply(simd, labels, p, support.trimmed(p.len()), room, &mut out[..p.len()]))
}

#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    labels: usize,
    p: &[Lanes],
    support: Operand<'_>,
    room: &mut [Lanes],
    out: &mut [Lanes],
) -> Tally {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let (mut criterion, mut rise) = (zero, zero);
    for (block, p) in p.chunks_exact(labels).enumerate() {
        let support = &*support.block(simd, labels, block * labels, room, out);
        let (mut total, mut product) = (zero, zero);
        for (p, support) in p.iter().zip(support) {
            total += load(simd, support);
            product = load(simd, p).mul_add(load(simd, support), product);
        }
        criterion -= product / total.max(LEAST_SUPPORT);
        let moves = product.simd_gt(LEAST_PROBABILITY);
        let (scale, kept) = (moves.select(one / product, zero), moves.select(zero, one));
        for ((p, support), out) in p
            .iter()
            .zip(support)
            .zip(&mut out[block * labels..][..labels])
        {
            let old = load(simd, p);
            let new = old * load(simd, support).mul_add(scale, kept);
            rise = rise.max(new - old);
            new.simd_gt(LEAST_PROBABILITY)
                .select(new.min(one), zero)
                .store_array(out);
        }
    }
    Tally {
        criterion: criterion.reduce_sum().into(),
        movement: rise.reduce_max(),
    }
}

/// The sum of the units' criteria, each times its weight if there is a vector of them for each block.
///
/// `slopes` get their derivatives by `p`, where `q` is held fixed, and by `Q`.
pub(crate) fn assess(
    criterion: Criterion,
    labels: usize,
    p: &[Lanes],
    support: Operand<'_>,
    weights: Option<&[Lanes]>,
    slopes: [&mut [Lanes]; 2],
) -> f64 {
    let [by_p, by_support] = slopes.map(|slopes| &mut slopes[..p.len()]);
    with_labels!(labels, simd, room => {
        let (mut sum, support) = (splat(simd, 0.0), support.trimmed(p.len()));
        for (block, p) in p.chunks_exact(labels).enumerate() {
            let at = block * labels;
            let weight = match weights {
                Some(weights) => load(simd, &weights[block]),
                None => splat(simd, 1.0),
            };
            let units = Units::new(simd, p, support.block(simd, labels, at, room, by_support), weight);
            let slopes = [&mut by_p[at..at + labels], &mut by_support[at..at + labels]];
            sum += match criterion {
                Criterion::Agreement => units.agreement(simd, slopes),
                Criterion::Consistency { alpha, beta, squared } => units.consistency(simd, [alpha, beta], squared, slopes),
            };
        }
        sum.reduce_sum().into()
    })
}

/// A block, and what both criteria begin with.
struct Units<'a, S: Simd> {
    p: &'a [Lanes],
    support: &'a [Lanes],
    /// 0 where there is no unit.
    weight: f32x16<S>,
    /// Turns `Q` into `q`; 0 without support.
    scale: f32x16<S>,
    /// `p · Q`.
    product: f32x16<S>,
    /// [`HELD`] without support, else 0.
    held: f32x16<S>,
}

impl<'a, S: Simd> Units<'a, S> {
    #[inline(always)]
    fn new(simd: S, p: &'a [Lanes], support: &'a [Lanes], weight: f32x16<S>) -> Self {
        let zero = splat(simd, 0.0);
        let (mut mass, mut total, mut product) = (zero, zero, zero);
        for (p, support) in p.iter().zip(support) {
            mass += load(simd, p);
            total += load(simd, support);
            product = load(simd, p).mul_add(load(simd, support), product);
        }
        let is_supported = mass.simd_gt(zero) & total.simd_gt(LEAST_SUPPORT);
        Self {
            p,
            support,
            weight: mass.simd_gt(zero).select(weight, zero),
            scale: is_supported.select(splat(simd, 1.0) / total, zero),
            product,
            held: is_supported.select(zero, splat(simd, HELD)),
        }
    }

    #[inline(always)]
    fn agreement(self, simd: S, [by_p, by_support]: [&mut [Lanes]; 2]) -> f32x16<S> {
        let (agreement, scale) = (self.product * self.scale, self.weight * self.scale);
        for label in 0..self.p.len() {
            load(simd, &self.support[label])
                .mul_add(-scale, self.held)
                .store_array(&mut by_p[label]);
            ((agreement - load(simd, &self.p[label])) * scale).store_array(&mut by_support[label]);
        }
        -self.weight * agreement
    }

    #[inline(always)]
    fn consistency(
        self,
        simd: S,
        [alpha, beta]: [f32; 2],
        squared: bool,
        [by_p, by_support]: [&mut [Lanes]; 2],
    ) -> f32x16<S> {
        let (
            zero,
            Self {
                p,
                support,
                weight,
                scale,
                held,
                ..
            },
        ) = (splat(simd, 0.0), self);
        let (mut square, mut along_q, mut ambiguity) = (zero, zero, zero);
        for (p, support) in p.iter().zip(support) {
            let (p, q) = (load(simd, p), load(simd, support) * scale);
            square = (p - q).mul_add(p - q, square);
            along_q = (p - q).mul_add(q, along_q);
            ambiguity += p.mul_add(-p, p);
        }
        let alpha = scale.simd_gt(zero).select(weight * alpha, zero);
        let (consistency, pull) = if squared {
            (square, alpha * 2.0)
        } else {
            let norm = square.sqrt();
            (norm, norm.simd_gt(1e-6).select(alpha / norm, zero))
        };
        let push = weight * (-2.0 * beta);
        for label in 0..p.len() {
            let p = load(simd, &p[label]);
            let difference = p - load(simd, &support[label]) * scale;
            difference
                .mul_add(pull, p.mul_add(push, held))
                .store_array(&mut by_p[label]);
            ((along_q - difference) * (pull * scale)).store_array(&mut by_support[label]);
        }
        alpha * consistency + weight * beta * ambiguity
    }
}
