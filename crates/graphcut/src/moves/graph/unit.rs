//! The fixed point in which a graph's costs are counted, so that flows are exact and moves must end.

use std::ops::{Add, Neg, Sub};

use bytemuck::Pod;
use mrf_core::{CostRange, FactorKind, Model, Stored};

use super::gates::FAN_OUT;

/// A cost or a flow in units.
pub(super) trait Amount:
    Pod
    + Ord
    + Default
    + Send
    + Sync
    + Into<i128>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
{
    /// The unary cost of a label that a variable cannot take.
    const FORBIDDEN: Self;

    fn of(units: f64) -> Self;
    /// `units` must fit.
    fn narrow(units: i128) -> Self;
    fn shifted_down(self, bits: u32) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
}

macro_rules! amounts {
    ($($integer:ty: $of:expr),*) => {$(
        impl Amount for $integer {
            const FORBIDDEN: Self = Self::MAX;

            #[inline(always)]
            fn of(units: f64) -> Self {
                $of(units)
            }

            #[inline(always)]
            fn narrow(units: i128) -> Self {
                units as Self
            }

            #[inline(always)]
            fn shifted_down(self, bits: u32) -> Self {
                self >> bits
            }

            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}

amounts!(i32: i32::store, i64: |units| units as i64);

#[derive(Debug, Clone, Copy)]
pub(in crate::moves) struct Unit {
    /// Higher costs count as this. No move from the present labelling can afford one, or else it
    /// exceeds all finite costs together.
    ceiling: f64,
    /// Units in a cost of 1: a power of two.
    scale: f64,
    /// Nothing is rounded.
    pub(in crate::moves) is_exact: bool,
    /// Every excess fits in 32 bits.
    pub(super) is_narrow: bool,
}

impl Unit {
    /// `energy` is that of the present labelling.
    pub(in crate::moves) fn new(model: &Model, energy: f64) -> Self {
        let (weights, kind) = (
            model.weight_range(),
            model.pairwise().range(model.label_count()),
        );
        let labels = CostRange::of(model.label_costs().iter().map(|term| term.cost));
        let factors = model
            .factors()
            .iter()
            .map(|factor| factor.range().magnitude());
        let largest = [
            model.unary().range().magnitude(),
            weights.magnitude() * kind.magnitude(),
            labels.magnitude(),
        ];
        // A robust term's slope matters up to the difference of two of its costs.
        let mut ceiling = 2.0 * largest.into_iter().chain(factors).fold(0.0, f64::max);
        if weights.forbids || kind.forbids || labels.forbids {
            let others = model.factors().len() + model.label_costs().len();
            let terms = model.variable_count() + super::edge_slots(model) + others;
            ceiling = ceiling * terms as f64 + if ceiling == 0.0 { 1.0 } else { ceiling };
        }
        let lowest = model.lowest_sum();
        let affordable = 2.0 * (energy - lowest).max(-lowest);
        if affordable > 0.0 {
            ceiling = ceiling.min(affordable);
        }
        let ceiling = ceiling.clamp(1e-280, f64::MAX);

        let bits =
            (ceiling.log2() + (8.0 * most_terms_at_a_node(model) as f64).log2()).ceil() as i32;
        let is_exact = model.is_integer() && bits <= 62;
        Self {
            ceiling: if is_exact { ceiling.ceil() } else { ceiling },
            scale: if is_exact { 1.0 } else { 2f64.powi(62 - bits) },
            is_exact,
            is_narrow: is_exact && bits <= 30,
        }
    }

    pub(in crate::moves) fn is_much_finer_than(self, other: Self) -> bool {
        self.scale > 1024.0 * other.scale || self.is_exact && !other.is_exact
    }

    #[inline(always)]
    pub(super) fn count<F: Amount>(self, cost: f64) -> F {
        F::of(
            if cost < self.ceiling {
                cost
            } else {
                self.ceiling
            } * self.scale,
        )
    }

    /// Enough that no multiple of a slope falls short of the cap that it should just reach.
    pub(super) fn count_generously(self, slope: f64) -> i64 {
        let units: i64 = self.count(slope);
        if self.is_exact {
            units
        } else {
            units + (units >> 48) + 2
        }
    }

    /// [`Self::count`] of a number that may also lie below every cost.
    pub(super) fn count_either_way<F: Amount>(self, cost: f64) -> F {
        self.count(cost.max(-self.ceiling))
    }
}

fn most_terms_at_a_node(model: &Model) -> usize {
    let mut counts = Vec::new();
    let mut count = |variable: usize| {
        counts.resize(model.variable_count(), 0u32);
        counts[variable] += 1;
    };
    if let mrf_core::Topology::Graph(edges) = model.topology() {
        edges
            .as_flattened()
            .iter()
            .for_each(|&end| count(end as usize));
    }
    for factor in model.factors() {
        debug_assert!(matches!(factor.kind(), FactorKind::RobustPotts { .. }));
        factor.scope().iter().for_each(|&variable| count(variable));
    }
    let listed = counts.into_iter().max().unwrap_or(0) as usize;
    listed + 2 * model.weights().len() + model.label_costs().len() + FAN_OUT
}
