//! A level's weights and step sizes in 16 bits.
//!
//! Heights and flows are counted in the level's *quanta*. Their arithmetic saturates, which only
//! makes a worse hint.

use fearless_simd::i16x16;
use fearless_simd::prelude::*;
use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{sample_places, vectorized};

use super::level::Level;

/// Labels in a vector.
pub(super) const LANES: usize = 16;
/// The sum of a node's shares.
pub(super) const WHOLE: i32 = 1 << 14;
/// The highest unary cost, which leaves room for the flows.
pub(super) const HIGHEST: i16 = 24_000;
/// Four times a weight must fit.
const HEAVIEST: f32 = 8190.0;
/// Most nodes' edges weigh less than this together.
const USUAL_STRENGTH: f32 = 8192.0;
/// A typical difference of unary costs gets at least this much, even if that caps the weights.
const LEAST_DIFFERENCE: f32 = 8.0;
/// The product of the two step sizes, over the highest that is sure to converge.
const BOLDNESS: f32 = 1.35;

pub(super) type Vector<S> = i16x16<S>;

#[derive(Clone, Copy)]
pub(super) struct Bond {
    pub(super) weight: i16,
    /// The [`product`] with a difference of shares is the flow that it causes.
    pub(super) rate: i16,
}

#[derive(Clone, Copy)]
pub(super) struct Mobility {
    /// How far a node's shares move for four quanta of height.
    pub(super) step: i16,
    /// The greatest height whose product with the step fits.
    pub(super) reach: i16,
}

pub(super) struct Quanta {
    pub(super) bonds: Vec<Bond>,
    pub(super) mobilities: Vec<Mobility>,
}

impl Quanta {
    /// `scale` is the quanta in a unit. `pace` is how fast flows change, and how slowly shares do.
    pub(super) fn new(level: &Level<'_>, scale: f32, pace: f32) -> Result<Self, OutOfMemory> {
        let mut bonds = memory::with_capacity(level.weights.len())?;
        let mut mobilities = memory::with_capacity(level.strengths.len())?;
        let rate = pace * (1 << 16) as f32 / WHOLE as f32;
        let step = 4.0 * WHOLE as f32 * BOLDNESS / (pace * scale);
        bonds.resize(level.weights.len(), Bond { weight: 0, rate: 0 });
        mobilities.resize(level.strengths.len(), Mobility { step: 0, reach: 0 });
        vectorized(
            #[inline(always)]
            || {
                for (bond, weight) in bonds.iter_mut().zip(&level.weights) {
                    let weight = (weight * scale).min(HEAVIEST);
                    (bond.weight, bond.rate) = (nearest(weight), nearest(weight * rate));
                }
                for (mobility, strength) in mobilities.iter_mut().zip(&level.strengths) {
                    let step = nearest((step / strength).clamp(1.0, 2048.0));
                    let reach = nearest(f32::from(i16::MAX) / f32::from(step) - 0.51);
                    *mobility = Mobility { step, reach };
                }
            },
        );
        Ok(Self { bonds, mobilities })
    }
}

/// The strength that nine nodes in ten stay below.
fn usual_strength(level: &Level<'_>) -> f32 {
    let sample = sample_places(level.strengths.len(), 256);
    let mut sample = Vec::from_iter(sample.map(|node| level.strengths[node]));
    let place = sample.len() * 9 / 10;
    *sample.select_nth_unstable_by(place, f32::total_cmp).1
}

/// A power of two, so that small integers stay exact.
pub(super) fn finest_scale(level: &Level<'_>, typical_difference: f32) -> f32 {
    let fitting = (USUAL_STRENGTH / usual_strength(level)).log2().floor();
    let resolving = (LEAST_DIFFERENCE / typical_difference).log2().ceil();
    match resolving.is_finite() {
        true => fitting.max(resolving).exp2(),
        false => fitting.exp2(),
    }
}

/// Whether a coarse level needs quanta twice as large as those of the next finer one.
pub(super) fn outgrows(level: &Level<'_>, scale: f32) -> bool {
    usual_strength(level) * scale > USUAL_STRENGTH
}

/// Saturates. Unlike a cast, it is quick in a vectorised loop.
#[inline(always)]
pub(super) fn nearest(value: f32) -> i16 {
    const ROUNDER: f32 = (3 << 22) as f32;
    (value.clamp(-32767.0, 32767.0) + ROUNDER).to_bits() as i16
}

/// `a * b / 2^16`, rounded down.
#[inline(always)]
pub(super) fn high_half<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    let (low, high) = a.widening_mul(b);
    low.bitcast::<Vector<S>>()
        .unzip_high(high.bitcast::<Vector<S>>())
}

/// `a * b / 2^17`, rounded to the nearest: a bias would add up over the passes.
#[inline(always)]
pub(super) fn product<S: Simd>(a: Vector<S>, b: i16) -> Vector<S> {
    (high_half(a, Vector::splat(a.simd, b)) + 1) >> 1
}

/// Values saturate at half the heaviest weight, and the factor at 2.
#[inline(always)]
pub(super) fn times<S: Simd>(values: Vector<S>, factor: f32) -> Vector<S> {
    const MOST: i16 = i16::MAX >> 3;
    product(
        values.min(MOST).max(-MOST) << 3,
        nearest(factor * (1 << 14) as f32),
    )
}
