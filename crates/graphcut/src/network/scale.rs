//! The fixed-point scale in which flow is counted.
//!
//! The unit divides every capacity, and capacities are capped at a limit under which no excess can
//! overflow. A minimum cut that crosses no capped arc is one of the true network. If it crosses
//! one, the network is solved again in a wider scale.
//!
//! Floats can span more than the widest scale's 128 bits. The lowest bits are then dropped, and the
//! limit is lowered until all that they add up to is below the rounding of the flow as an `f64`.

use mrf_core::{CostRange, Costs, FlowNetwork, sample_places};

use super::amount::Amount;
use super::profile::Profile;
use crate::powers::{exponent_above, power_of_two};

/// The limit leaves room for so many bits above a typical capacity.
const HEADROOM: i32 = 8;
/// The number of all capacities has at most so many bits.
const COUNT_BITS: i32 = 34;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Scale {
    /// The bits of an amount: 32, 64 or 128.
    pub(super) width: i32,
    /// The unit is two to this power.
    exponent: i32,
    /// Two to this power divides every capacity, if that is known.
    grain: Option<i32>,
    /// Two to this power exceeds the number of capacities at a node.
    degree_bits: i32,
    /// Their product is the inverse of the unit, which may not be an `f64` itself.
    factors: [f64; 2],
    /// The limit in units.
    limit: f64,
    /// The most capacities that a cut adds up.
    terms: f64,
}

/// The greatest power of two that divides `capacity`.
#[inline(always)]
fn grain_of(capacity: f64) -> i32 {
    if capacity == 0.0 || capacity.is_infinite() {
        return i32::MAX;
    }
    (exponent_above(capacity) - 53).max(-1075)
        + (capacity.to_bits() | 1 << 52).trailing_zeros() as i32
}

fn all_costs(network: &FlowNetwork) -> [&Costs; 4] {
    [
        network.source(),
        network.sink(),
        network.forward(),
        network.reverse(),
    ]
}

pub(super) fn range_of(network: &FlowNetwork) -> CostRange {
    let ranges = all_costs(network).map(Costs::range);
    ranges
        .into_iter()
        .fold(CostRange::of([0.0]), CostRange::union)
}

/// `None` if a sample shows that it is below `lowest`.
fn grain(network: &FlowNetwork, lowest: i32) -> Option<i32> {
    let grain_of_all = |costs: &Costs| {
        if costs.range().integer {
            return Some(0);
        }
        let mut sample = sample_places(costs.len(), 256).map(|index| grain_of(costs.get(index)));
        sample.all(|grain| grain >= lowest).then(|| {
            mrf_core::with_stored!(costs, values => {
                values.iter().map(|&value| grain_of(mrf_core::Stored::cost(value))).fold(0, i32::min)
            })
        })
    };
    let mut all = all_costs(network).into_iter();
    all.try_fold(0, |grain, costs| Some(grain.min(grain_of_all(costs)?)))
}

impl Scale {
    /// The narrowest scale that is likely to do.
    pub(super) fn new(network: &FlowNetwork, profile: &Profile, max_degree: usize) -> Self {
        let degree_bits = (usize::BITS - (max_degree + 1).leading_zeros()) as i32;
        let range = range_of(network);
        let top = exponent_above(range.max);
        let typical = match profile.small_capacity() {
            0.0 => top,
            typical => exponent_above(typical),
        };
        let needed = (typical + HEADROOM).min(top + HEADROOM * i32::from(range.forbids));
        let grain = grain(network, needed - limit_bits(64, degree_bits));
        let fits = |&width: &i32| {
            grain.is_some_and(|grain| {
                (needed - grain).max(HEADROOM) <= limit_bits(width, degree_bits)
            })
        };
        let width = [32, 64].into_iter().find(fits).unwrap_or(128);
        let terms = (2 * network.node_count() + network.pairs().len()) as f64;
        Self::with(width, grain, degree_bits, top + 1, terms)
    }

    /// In 128 bits, the limit is at least two to the power `ceiling`.
    fn with(width: i32, grain: Option<i32>, degree_bits: i32, ceiling: i32, terms: f64) -> Self {
        let limit_bits = limit_bits(width, degree_bits);
        let exponent = match grain {
            Some(grain) if width < 128 => grain,
            _ => (ceiling - limit_bits).max(grain.unwrap_or(-1075)),
        };
        Self {
            width,
            exponent,
            grain,
            degree_bits,
            factors: [exponent / 2, exponent - exponent / 2].map(|part| power_of_two(-part)),
            limit: power_of_two(limit_bits),
            terms,
        }
    }

    /// The scale to try if a minimum cut crosses a capped arc.
    pub(super) fn wider(&self, network: &FlowNetwork) -> Self {
        let top = exponent_above(range_of(network).max);
        let ceiling = top + if self.width == 128 { COUNT_BITS } else { 1 };
        Self::with(
            (2 * self.width).min(128),
            self.grain,
            self.degree_bits,
            ceiling,
            self.terms,
        )
    }

    /// A scale with a lower limit, if what this one drops could show in a cut of so many `units`.
    pub(super) fn finer(&self, units: f64) -> Option<Self> {
        let error = self.error();
        let ceiling = exponent_above(units + error) + 1 + self.exponent;
        let finer = Self::with(128, self.grain, self.degree_bits, ceiling, self.terms);
        (units > 0.0 && 256.0 * error > f64::EPSILON * units && finer.exponent < self.exponent)
            .then_some(finer)
    }

    /// The most units by which rounding changes a cut.
    pub(super) fn error(&self) -> f64 {
        match self.is_exact() {
            true => 0.0,
            false => self.terms,
        }
    }

    fn is_exact(&self) -> bool {
        self.grain == Some(self.exponent)
    }

    /// Whether the scale also serves a network that has this capacity.
    pub(super) fn admits(&self, capacity: f64) -> bool {
        self.grain.is_none_or(|grain| grain_of(capacity) >= grain)
    }

    pub(super) fn caps(&self, capacity: f64) -> bool {
        self.in_units(capacity) >= self.limit
    }

    /// Whether a cut of so many `units` can cross a capped arc, if capacities are within `range`.
    pub(super) fn may_cap_cut(&self, units: f64, range: CostRange) -> bool {
        units >= self.limit && (range.forbids || self.caps(range.max))
    }

    /// The highest capacity in 32 bits.
    pub(super) fn narrow_limit(&self) -> i32 {
        1 << limit_bits(32, self.degree_bits).max(0)
    }

    #[inline(always)]
    pub(super) fn in_units(&self, capacity: f64) -> f64 {
        capacity * self.factors[0] * self.factors[1]
    }

    pub(super) fn value_of(&self, units: f64) -> f64 {
        units / self.factors[0] / self.factors[1]
    }

    /// An arc that has any capacity stays open.
    #[inline(always)]
    pub(super) fn capacity<A: Amount>(&self, capacity: f64) -> A {
        let units = self.in_units(capacity);
        let units = if units < self.limit {
            units
        } else {
            self.limit
        };
        A::of_float(if capacity > 0.0 && units < 1.0 {
            1.0
        } else {
            units
        })
    }

    /// The capacity from the source less that to the sink. They must not both be infinite.
    #[inline(always)]
    pub(super) fn terminal<A: Amount>(&self, source: f64, sink: f64) -> A {
        let difference = source - sink;
        let mut magnitude = self.capacity::<A>(difference.abs());
        // A difference below 2^53 units is exact. Else this is what its rounding lost.
        if size_of::<A>() > 4 && !self.caps(difference.abs()) {
            let lost = (source.max(sink) - difference.abs()) - source.min(sink);
            if lost != 0.0 {
                magnitude += A::of_float(self.in_units(lost));
            }
        }
        if difference < 0.0 {
            -magnitude
        } else {
            magnitude
        }
    }
}

/// Leaves room for the difference of two excesses.
fn limit_bits(width: i32, degree_bits: i32) -> i32 {
    width - 2 - degree_bits
}
