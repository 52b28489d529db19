//! The fixed point in which a graph's costs are counted, so that flows are exact and moves must end.

use mrf_core::{CostRange, Model, Stored, Topology};
use num_traits::{Bounded, WrappingAdd, WrappingSub};

use crate::network;

/// A cost or a flow in units. The highest value is the unary cost of a label that is not allowed.
pub(super) trait Amount: network::Amount + Bounded + WrappingAdd + WrappingSub {
    /// Quicker than `of_float` outside a vectorised loop. A narrow amount's `units` are rounded.
    fn of_units(units: f64) -> Self;
}

impl Amount for i32 {
    #[inline(always)]
    fn of_units(units: f64) -> Self {
        Self::store(units)
    }
}

impl Amount for i64 {
    #[inline(always)]
    fn of_units(units: f64) -> Self {
        units as Self
    }
}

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
            let terms = model.variable_count() + model.edge_slots() + others;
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
        F::of_units(
            if cost < self.ceiling {
                cost
            } else {
                self.ceiling
            } * self.scale,
        )
    }

    /// For hints.
    #[inline(always)]
    pub(super) fn roughly(self, cost: f64) -> f32 {
        (cost * self.scale) as f32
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
    if let Topology::Graph(edges) = model.topology() {
        edges
            .as_flattened()
            .iter()
            .for_each(|&end| count(end as usize));
    }
    for factor in model.factors() {
        factor.scope().iter().for_each(|&variable| count(variable));
    }
    let listed = counts.into_iter().max().unwrap_or(0) as usize;
    // A gate is a node too.
    let scopes = model.factors().iter().map(|factor| factor.scope().len());
    let gates = scopes.chain(model.label_costs().first().map(|_| model.variable_count()));
    listed + 2 * model.weights().len() + model.label_costs().len() + gates.max().unwrap_or(0) + 2
}
