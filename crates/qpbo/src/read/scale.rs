//! The fixed-point unit in which costs become integers, and the width that those need.
//!
//! The unit divides every cost. A forbidden choice costs more than all finite ones together, so the
//! optima stay the same. Only costs that span more than 128 bits can hold are rounded, and
//! [`Scale::tolerance`] says by how much.

use graphcut::residual::Amount;
use mrf_core::powers::{exponent_above, power_of_two};
use mrf_core::{CostRange, FactorKind, Model, vectorized};

use super::Choices;
use super::factors::growth;

/// All coefficients together stay below two to this power, which leaves room for bounds and probing.
const TOTAL_BITS: i32 = 119;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    /// The bits of an amount in which the sums at one variable fit: 32, 64 or 128.
    pub(crate) width: i32,
    /// Their product is the inverse of the unit, which may not be an `f64` itself.
    factors: [f64; 2],
    /// Costs above this are forbidden.
    ceiling: f64,
    /// What a forbidden choice costs, in units. No feasible labelling costs a quarter of it.
    forbidden: f64,
    /// The most units by which rounding changes an energy.
    error: f64,
    constant: f64,
}

/// What is known of the costs of one kind.
#[derive(Clone, Copy)]
struct Survey {
    ceiling: f64,
    /// Of the magnitudes of the costs that are allowed.
    top: f64,
    /// Two to this power divides them.
    grain: i32,
    forbids: bool,
}

impl Survey {
    fn new(ceiling: f64) -> Self {
        Self {
            ceiling,
            top: 0.0,
            grain: i32::MAX,
            forbids: false,
        }
    }

    fn of_integers(top: f64) -> Self {
        Self {
            top,
            grain: 0,
            ..Self::new(f64::MAX)
        }
    }

    /// Floats that are not negative have the order of their bits, and integers vectorise freely.
    fn add(&mut self, costs: &[f64]) {
        let ceiling = self.ceiling;
        let (top, below_bit, forbidden) = vectorized(
            #[inline(always)]
            || {
                let (mut top, mut below_bit, mut forbidden) = (0, u64::MAX, 0);
                for &cost in costs {
                    let size = if cost > ceiling { 0.0 } else { cost.abs() };
                    top = top.max(size.to_bits());
                    below_bit = below_bit.min(lowest_bit(size).to_bits().wrapping_sub(1));
                    forbidden += u64::from(cost > ceiling);
                }
                (top, below_bit, forbidden)
            },
        );
        self.top = self.top.max(f64::from_bits(top));
        self.forbids |= forbidden > 0;
        if let Some(bit) = below_bit.checked_add(1).map(f64::from_bits) {
            self.grain = self.grain.min(if bit.is_normal() {
                exponent_above(bit) - 1
            } else {
                -1074
            });
        }
    }
}

/// The greatest power of two that divides `size`, which is not negative; or 0.
#[inline(always)]
fn lowest_bit(size: f64) -> f64 {
    let bits = size.to_bits();
    let others = if bits << 12 == 0 {
        0
    } else {
        bits & bits.wrapping_sub(1)
    };
    size - f64::from_bits(others)
}

/// The whole part of `units`, by shifting their mantissa. A cast to 128 bits is a slow call.
#[inline(always)]
fn whole_part(units: f64) -> i128 {
    let mantissa = i128::from(units.to_bits() << 11 | 1 << 63);
    let size = (mantissa << 63) >> (127 - exponent_above(units)).clamp(0, 127);
    if units < 0.0 { -size } else { size }
}

/// Of the unary costs, and of all others.
fn surveys(choices: &Choices<'_>, ceiling: f64) -> [Survey; 2] {
    let model = choices.model;
    let ranges = [
        model.unary().range(),
        model.weight_range(),
        model.pairwise().range(model.label_count()),
    ];
    let tops = [
        ranges[0].magnitude(),
        ranges[1].magnitude() * ranges[2].magnitude(),
    ];
    let is_plain = |range: &CostRange| range.integer && !range.forbids;
    let is_known = ranges.iter().all(is_plain) && tops.iter().all(|&top| top < 1e15);
    let [mut unary, mut others] = tops.map(Survey::of_integers);
    if !is_known || ceiling < f64::MAX || model.label_sets().is_listed() {
        [unary, others] = [Survey::new(ceiling); 2];
        choices.for_each_unary_block(|_, costs| unary.add(costs.as_flattened()));
        choices.for_each_edge_block(&mut |block| block.tables.iter().for_each(|c| others.add(c)));
    }
    let mut costs = Vec::from_iter(model.label_costs().iter().map(|term| term.cost));
    others.add(&costs);
    for factor in model.factors() {
        costs.clear();
        match factor.kind() {
            // Of a large table of many labels, few entries are among the choices.
            FactorKind::Dense { table, .. } if table.len() <= 64 => costs.extend(table.iter()),
            FactorKind::Dense { .. } => super::factors::table(choices, factor, &mut costs),
            FactorKind::Sparse { default, entries } => {
                costs.extend(entries.values().chain([default]))
            }
            FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } => costs.extend(unanimous.iter().chain(slope).chain([cap])),
        }
        others.add(&costs);
    }
    [unary, others]
}

/// The most costs that an energy adds up.
fn term_count(model: &Model) -> f64 {
    let factors = model
        .factors()
        .iter()
        .map(|factor| 1 + factor.scope().len());
    let terms = model.variable_count() + model.edge_slots() + model.label_costs().len();
    (1 + terms + factors.sum::<usize>()) as f64
}

impl Scale {
    /// No variable has more than `degree` edges. Costs above `ceiling` count as forbidden.
    pub(super) fn new(choices: &Choices<'_>, degree: usize, ceiling: f64) -> Self {
        let model = choices.model;
        let [unary, others] = surveys(choices, ceiling);
        let (terms, forbids) = (term_count(model), unary.forbids || others.forbids);
        let top = exponent_above(unary.top.max(others.top));
        let forbidden = top + exponent_above(terms) + 2;
        let total =
            if forbids { forbidden } else { top } + exponent_above(8.0 * terms + growth(choices));

        let grain = unary.grain.min(others.grain).min(top);
        let exponent = grain.max(total - TOTAL_BITS);
        let mut scale = Self {
            width: 128,
            factors: [exponent / 2, exponent - exponent / 2].map(|part| power_of_two(-part)),
            ceiling,
            forbidden: power_of_two(forbidden - exponent),
            error: if exponent > grain { terms } else { 0.0 },
            constant: model.constant(),
        };
        let [unary, others] = [unary, others].map(|survey| match survey.forbids {
            true => scale.forbidden,
            false => scale.in_units(survey.top),
        });
        // The sweeps take the difference of two excesses, and round it.
        let bits = exponent_above(4.0 * unary + 8.0 * degree as f64 * others) + 3;
        scale.width = [32, 64]
            .into_iter()
            .find(|&width| bits <= width)
            .unwrap_or(128);
        scale
    }

    pub(super) fn is_exact(&self) -> bool {
        self.error == 0.0
    }

    #[inline(always)]
    fn in_units(&self, cost: f64) -> f64 {
        cost * self.factors[0] * self.factors[1]
    }

    fn value_of(&self, units: f64) -> f64 {
        units / self.factors[0] / self.factors[1]
    }

    #[inline(always)]
    pub(super) fn amount<A: Amount>(&self, cost: f64) -> A {
        let units = self.in_units(cost);
        let units = if cost > self.ceiling {
            self.forbidden
        } else {
            units
        };
        match size_of::<A>() {
            16 => A::of(whole_part(units)),
            _ => A::of_float(units),
        }
    }

    /// By how much a labelling that is optimal in units can miss the optimum.
    pub(crate) fn tolerance(&self) -> f64 {
        self.value_of(2.0 * self.error)
    }

    /// The model's lower bound, from one of the quadratic form in eighths of a unit.
    pub(crate) fn lower_bound(&self, eighths: i128) -> f64 {
        let units = eighths as f64 / 8.0;
        if units >= self.forbidden / 2.0 || self.constant == f64::INFINITY {
            return f64::INFINITY;
        }
        self.constant + self.value_of(units - self.error)
    }
}
