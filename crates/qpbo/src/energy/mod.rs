//! A quadratic function of binary variables, in exact integers:
//!
//! ```text
//! 2 E(x) = constant + Σ linear[p] · x_p + Σ weights[e] · [the ends of e differ]
//! ```
//!
//! An edge is submodular if its weight is positive. No two edges of any weight join the same pair.

mod links;
mod literal;
mod terms;

use graphcut::residual::Amount;
use mrf_core::memory::Buffer;

pub(crate) use links::{Layout, Links, Listed, Strided};
pub(crate) use literal::{Literal, Substitution};
pub(crate) use terms::{Terms, check_size};

#[derive(Debug, Clone)]
pub(crate) struct Energy<A: Amount, L> {
    pub(crate) constant: i128,
    pub(crate) linear: Buffer<A>,
    pub(crate) weights: Buffer<A>,
    pub(crate) links: L,
}

/// The form that has room for any sum of coefficients, and so for merging variables.
pub(crate) type Wide = Energy<i128, Listed>;

#[inline(always)]
pub(crate) fn magnitude<A: Amount>(amount: A) -> A {
    amount.max(-amount)
}

#[inline(always)]
pub(crate) fn negated_if<A: Amount>(negate: bool, amount: A) -> A {
    if negate { -amount } else { amount }
}

impl<A: Amount, L: Links> Energy<A, L> {
    pub(crate) fn variable_count(&self) -> usize {
        self.linear.len()
    }

    /// Visits the ends and the weight of each edge that has one.
    #[inline(always)]
    pub(crate) fn for_each_edge(&self, mut visit: impl FnMut([usize; 2], A)) {
        self.links.for_each_edge(|edge, ends| {
            if self.weights[edge] != A::ZERO {
                visit(ends, self.weights[edge]);
            }
        });
    }

    /// The neighbours of `variable`, each with the weight of its edge.
    #[inline(always)]
    pub(crate) fn neighbours(&self, variable: usize) -> impl Iterator<Item = (usize, A)> {
        let slots = self.links.slots(variable);
        slots.filter_map(move |slot| {
            let (arc, neighbour) = self.links.slot(variable, slot)?;
            let first = if arc & 1 == 0 { variable } else { neighbour };
            let weight = self.weights[self.links.edge(arc, first)];
            (weight != A::ZERO).then_some((neighbour, weight))
        })
    }

    /// Exchanges the two values of each variable that `flips` marks.
    pub(crate) fn flip(&mut self, flips: &[bool]) {
        let mut negate = |coefficient: &mut A| {
            self.constant += (*coefficient).into();
            *coefficient = -*coefficient;
        };
        let flipped = self.linear.iter_mut().zip(flips).filter(|(_, flip)| **flip);
        flipped.for_each(|(linear, _)| negate(linear));
        self.links.for_each_edge(|edge, [first, second]| {
            if flips[first] != flips[second] {
                negate(&mut self.weights[edge]);
            }
        });
    }

    /// The terms that result from writing the literals of `substitution` for the variables.
    pub(crate) fn substitute(&self, substitution: &Substitution) -> Terms {
        let mut terms = Terms::new(substitution.count);
        terms.constant = self.constant;
        let literals = &substitution.literals;
        for (&literal, &linear) in literals.iter().zip(self.linear.iter()) {
            terms.add_linear(literal, linear.into());
        }
        self.for_each_edge(|ends, weight| {
            terms.add_edge(ends.map(|end| literals[end]), weight.into());
        });
        terms
    }
}

impl Wide {
    /// Twice the energy of `values`.
    pub(crate) fn twice(&self, values: &[bool]) -> i128 {
        let chosen = |amount: i128, is_chosen: bool| amount & -i128::from(is_chosen);
        let linear = self.linear.iter().zip(values);
        let mut sum = self.constant + linear.map(|(&h, &x)| chosen(h, x)).sum::<i128>();
        self.links.for_each_edge(|edge, [first, second]| {
            sum += chosen(self.weights[edge], values[first] != values[second]);
        });
        sum
    }

    /// More than flipping `variable` can change.
    pub(crate) fn strength(&self, variable: usize) -> i128 {
        let edges = self.neighbours(variable).map(|(_, weight)| weight.abs());
        1 + self.linear[variable].abs() + edges.sum::<i128>()
    }
}
