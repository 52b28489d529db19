//! Literals, and the replacing of variables by them.

use std::ops::Not;

/// A constant, or the statement that a variable has a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Literal(u32);

impl Literal {
    pub(crate) const FALSE: Self = Self(u32::MAX - 1);
    pub(crate) const TRUE: Self = Self(u32::MAX);

    #[inline(always)]
    pub(crate) fn new(variable: usize, value: bool) -> Self {
        Self(2 * variable as u32 + u32::from(value))
    }

    #[inline(always)]
    pub(crate) fn constant(truth: bool) -> Self {
        Self(Self::FALSE.0 + u32::from(truth))
    }

    #[inline(always)]
    pub(crate) fn node(self) -> usize {
        self.0 as usize
    }

    /// `None` for a constant.
    #[inline(always)]
    pub(crate) fn variable(self) -> Option<usize> {
        (self < Self::FALSE).then_some(self.node() / 2)
    }

    /// The value that it states, or a constant's truth.
    #[inline(always)]
    pub(crate) fn value(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    #[inline(always)]
    pub(crate) fn holds(self, values: &[bool]) -> bool {
        self.variable().is_none_or(|variable| values[variable]) == self.value()
    }
}

impl Not for Literal {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// Old variables in terms of new ones.
#[derive(Debug, Clone)]
pub(crate) struct Substitution {
    /// For each old variable, what holds exactly if it is 1.
    pub(crate) literals: Vec<Literal>,
    /// The number of new variables.
    pub(crate) count: usize,
}

impl Substitution {
    /// Fixes the variables that have a value, and numbers the others in order.
    pub(crate) fn fixing(values: impl IntoIterator<Item = Option<bool>>) -> Self {
        let mut count = 0;
        let literal = |value: Option<bool>| {
            let free = Literal::new(count, true);
            count += usize::from(value.is_none());
            value.map_or(free, Literal::constant)
        };
        let literals = values.into_iter().map(literal).collect();
        Self { literals, count }
    }

    pub(crate) fn identity(count: usize) -> Self {
        Self::fixing(std::iter::repeat_n(None, count))
    }

    /// Whether it leaves fewer variables.
    pub(crate) fn shrinks(&self) -> bool {
        self.count < self.literals.len()
    }

    /// A literal of the old variables as one of the new.
    pub(crate) fn apply(&self, literal: Literal) -> Literal {
        literal.variable().map_or(literal, |variable| {
            self.literals[variable].negated_if(!literal.value())
        })
    }

    /// Goes on to replace the new variables by those of `next`.
    pub(crate) fn then(&mut self, next: &Self) {
        for literal in &mut self.literals {
            *literal = next.apply(*literal);
        }
        self.count = next.count;
    }

    /// The old variables' values, given the new ones'.
    pub(crate) fn lift(&self, values: &[bool]) -> impl Iterator<Item = bool> {
        self.literals.iter().map(|literal| literal.holds(values))
    }

    /// Values of the new variables that follow those of the first old ones. The others are 0.
    pub(crate) fn project(&self, old: impl IntoIterator<Item = bool>) -> Vec<bool> {
        let mut values = vec![false; self.count];
        for (literal, value) in self.literals.iter().zip(old) {
            if let Some(variable) = literal.variable() {
                values[variable] = value == literal.value();
            }
        }
        values
    }
}
