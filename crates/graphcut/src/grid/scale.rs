//! The two fixed-point scales in which flow is counted.
//!
//! Nearly all flow moves in 16-bit *narrow* units, on capacities that are rounded down and capped,
//! so it is feasible in the true network. If that lost anything, the flow is completed in 128-bit
//! *wide* units. These hold every cost exactly unless costs span more than about 2^65.

use mrf_core::{CostRange, Model, weighted};

use super::flow::Problem;
use super::terms::Terms;
use crate::powers::{self, power_of_two};

/// Narrow terminal costs are capped here: above all that a cell's arcs can carry, which keeps the
/// minimum cuts, and low enough that an excess fits in 16 bits.
pub(super) const NARROW_TERMINAL_LIMIT: i16 = 1 << 14;

/// Keeps the narrow unit and its inverse a normal `f64`.
const LOWEST_EXPONENT: i32 = -980;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Scale {
    /// The narrow unit is two to this power.
    pub(super) narrow_exponent: i32,
    /// The costs are not small integers, and the unit was chosen to fill the 16 bits.
    pub(super) is_rescaled: bool,
    /// The highest narrow capacity.
    pub(super) narrow_limit: i16,
    /// Two to this power is at least every capacity, or else more than a minimum cut.
    /// Either way, capping capacities there changes nothing.
    pub(super) ceiling_exponent: i32,
    /// Two to this power exceeds the number of arcs at a cell.
    degree_bits: i32,
}

fn exponent_above(value: f64) -> i32 {
    powers::exponent_above(value).max(LOWEST_EXPONENT)
}

fn capacity_range(terms: &Terms) -> CostRange {
    let ranges = terms.capacities().map(|capacity| {
        let (range, factor) = (capacity.costs.range(), capacity.factor);
        let extremes = [
            range.max.max(0.0),
            if range.forbids { f64::INFINITY } else { 0.0 },
        ];
        let products = CostRange::of(extremes.map(|cost| weighted(cost, factor)));
        // Where the largest product overflows, smaller ones need not.
        let max = if products.forbids && !range.forbids && factor.is_finite() {
            f64::MAX
        } else {
            products.max
        };
        CostRange {
            max,
            integer: range.integer && factor.fract() == 0.0,
            ..products
        }
    });
    ranges.fold(CostRange::of([0.0]), CostRange::union)
}

fn terminal_range(model: &Model, terms: &Terms) -> CostRange {
    terms
        .extra
        .as_ref()
        .map_or(CostRange::EMPTY, |extra| extra.range())
        .union(model.unary().range())
}

impl Scale {
    /// `known_cut` is the capacity of some cut, if an earlier scale was too coarse for it.
    pub(super) fn new(model: &Model, terms: &Terms, known_cut: Option<f64>) -> Self {
        let degree = 2 * terms.links.len();
        let degree_bits = (usize::BITS - degree.leading_zeros()) as i32;
        let narrow_limit = ((NARROW_TERMINAL_LIMIT as usize - 1) / degree.max(1)) as i16;
        let capacities = capacity_range(terms);
        let terminals = terminal_range(model, terms);

        let mut ceiling_exponent = exponent_above(capacities.max);
        if capacities.forbids {
            // More than all finite costs together.
            let largest = exponent_above(terminals.magnitude().max(capacities.max));
            ceiling_exponent =
                largest + 3 + degree_bits + exponent_above(model.variable_count() as f64).max(0);
        }
        if let Some(cut) = known_cut {
            ceiling_exponent = ceiling_exponent.min(exponent_above(cut) + 1);
        }

        let integer = capacities.integer && terminals.integer;
        let is_rescaled = !integer || capacities.max > f64::from(narrow_limit);
        let narrow_exponent = if !is_rescaled {
            0
        } else {
            // A few huge capacities must not round all the others to nothing.
            let typical = typical_capacity(terms)
                .map_or(capacities.max, |typical| capacities.max.min(4.0 * typical));
            // Nor may the capacities round all terminal costs to nothing.
            let strongest = terminals.magnitude();
            let typical = match (typical > 0.0, strongest > 0.0 && !terminals.forbids) {
                (true, true) => typical.min(64.0 * strongest),
                (true, false) => typical,
                (false, _) => strongest,
            };
            let exponent = exponent_above(
                typical.min(power_of_two(ceiling_exponent)) / f64::from(narrow_limit.max(1)),
            );
            if integer { exponent.max(0) } else { exponent }
        };
        let mut scale = Self {
            narrow_exponent,
            is_rescaled,
            narrow_limit,
            ceiling_exponent,
            degree_bits,
        };
        if integer {
            scale.ceiling_exponent = scale.ceiling_exponent.max(0);
        }
        scale.narrow_exponent = narrow_exponent
            .max(scale.wide_exponent())
            .min(scale.ceiling_exponent)
            .min(1000);
        if scale.ceiling_exponent - scale.narrow_exponent < 15 {
            scale.narrow_limit =
                narrow_limit.min(1 << (scale.ceiling_exponent - scale.narrow_exponent));
        }
        scale
    }

    /// Whether a flow in this scale can be carried on where `wanted` would be chosen afresh.
    pub(super) fn serves_for(&self, wanted: &Self) -> bool {
        self.ceiling_exponent >= wanted.ceiling_exponent
    }

    /// A scale with a lower ceiling, if what wide units round off could show in `energy`.
    /// That takes capacities some 2^35 times the minimum cut, such as 1e100 standing for infinity.
    pub(super) fn finer(
        &self,
        problem: Problem<'_>,
        energy: f64,
        cut_capacity: impl FnOnce() -> f64,
    ) -> Option<Self> {
        let Problem { model, terms, .. } = problem;
        let rounded_terms = (model.variable_count() * (2 + 2 * terms.links.len())) as f64;
        let error = self.cost_of_wide(rounded_terms);
        let is_exact = self.wide_exponent() <= 0 && model.is_integer();
        if is_exact
            || energy.is_infinite() && model.upper_bound().is_infinite()
            || error <= f64::EPSILON * energy.abs() && energy.is_finite()
        {
            return None;
        }
        let cut = cut_capacity();
        let finer = Self::new(model, terms, Some(cut));
        (cut > 0.0 && error > f64::EPSILON * cut && finer.ceiling_exponent < self.ceiling_exponent)
            .then_some(finer)
    }

    /// Whether narrow units lose nothing, so that their maximum flow is the answer.
    pub(super) fn is_narrow_exact(&self, model: &Model, terms: &Terms) -> bool {
        let capacities = capacity_range(terms);
        self.narrow_exponent == 0
            && capacities.integer
            && !capacities.forbids
            && capacities.max <= f64::from(self.narrow_limit)
            && terminal_range(model, terms).integer
            && terms.links.iter().all(|link| !link.wraps)
    }

    pub(super) fn narrow_unit(&self) -> f64 {
        power_of_two(self.narrow_exponent)
    }

    /// Leaves room for a capped terminal cost and all the flow through a cell's arcs.
    fn wide_exponent(&self) -> i32 {
        self.ceiling_exponent + self.degree_bits - 124
    }

    /// The cost of so many wide units. The unit itself may be too small for an `f64`.
    pub(super) fn cost_of_wide(&self, units: f64) -> f64 {
        let half = self.wide_exponent() / 2;
        units * power_of_two(half) * power_of_two(self.wide_exponent() - half)
    }

    /// A flow in narrow units, in wide ones.
    #[inline]
    pub(super) fn widen(&self, narrow: i16) -> i128 {
        i128::from(narrow) << (self.narrow_exponent - self.wide_exponent())
    }

    /// A flow in wide units, in narrow ones and rounded down.
    #[inline]
    pub(super) fn whole_narrow_units(&self, wide: i128) -> i128 {
        wide >> (self.narrow_exponent - self.wide_exponent())
    }

    #[inline]
    pub(super) fn wide_capacity(&self, capacity: f64) -> i128 {
        self.to_wide(capacity, 124 - self.degree_bits)
    }

    /// The cost of label 1 less that of label 0, capped above what a cell's arcs can carry.
    #[inline]
    pub(super) fn wide_terminal(&self, [zero, one]: [f64; 2]) -> i128 {
        if zero == one {
            return 0;
        }
        // Knuth's two-sum: `rounded + error` is the difference exactly.
        let rounded = one - zero;
        let one_rounded = rounded + zero;
        let error = (one - one_rounded) - (zero - (one_rounded - rounded));
        let wide = self.to_wide(rounded, 124);
        if wide.unsigned_abs() < 1 << 124 && error.is_finite() {
            wide + self.to_wide(error, 124)
        } else {
            wide
        }
    }

    /// Rounds towards zero, and caps the magnitude at two to the power `limit_bits`.
    #[inline]
    fn to_wide(self, value: f64, limit_bits: i32) -> i128 {
        let bits = value.to_bits();
        let field = ((bits >> 52) & 0x7ff) as i32;
        let mantissa = i128::from(bits & ((1 << 52) - 1) | u64::from(field > 0) << 52);
        let shift = field.max(1) - 1075 - self.wide_exponent();
        let magnitude = if field == 0x7ff || (shift + 52 >= limit_bits && mantissa != 0) {
            1 << limit_bits
        } else if shift >= 0 {
            mantissa << shift.min(127)
        } else {
            mantissa >> (-shift).min(127)
        };
        if value < 0.0 { -magnitude } else { magnitude }
    }
}

/// The ninth decile of a sample of the finite capacities that are not zero.
fn typical_capacity(terms: &Terms) -> Option<f64> {
    let per_capacity = (128 / terms.links.len().max(1)).max(2);
    let samples = terms
        .capacities()
        .enumerate()
        .flat_map(|(number, capacity)| {
            (0..per_capacity.min(capacity.costs.len())).map(move |sample| {
                let cell =
                    mrf_core::scattered(number * per_capacity + sample, capacity.costs.len());
                capacity.of(cell, cell)
            })
        });
    let mut samples: Vec<f64> = samples.filter(|sample| sample.is_normal()).collect();
    let decile = samples.len().checked_sub(1)? * 9 / 10;
    Some(*samples.select_nth_unstable_by(decile, f64::total_cmp).1)
}
