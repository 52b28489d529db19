//! Literals that are known to be equivalent: disjoint sets with a sign.

use crate::energy::{Literal, Substitution};

pub(super) struct Relations {
    /// For each variable, what holds exactly if it is 1: a constant, or a literal of no later variable.
    parents: Vec<Literal>,
    has_any: bool,
}

impl Relations {
    pub(super) fn new(variables: usize) -> Self {
        let parents = Substitution::identity(variables).literals;
        Self {
            parents,
            has_any: false,
        }
    }

    pub(super) fn has_any(&self) -> bool {
        self.has_any
    }

    /// The one literal that stands for all that are equivalent to `literal`.
    pub(super) fn root(&mut self, mut literal: Literal) -> Literal {
        let up = |parents: &[Literal], literal: Literal| {
            literal.variable().map_or(literal, |variable| {
                parents[variable].negated_if(!literal.value())
            })
        };
        loop {
            let grandparent = up(&self.parents, up(&self.parents, literal));
            match literal.variable() {
                Some(variable) if grandparent != literal => {
                    self.parents[variable] = grandparent.negated_if(!literal.value());
                    literal = grandparent;
                }
                _ => return literal,
            }
        }
    }

    pub(super) fn equate(&mut self, one: Literal, other: Literal) {
        let mut roots = [self.root(one), self.root(other)];
        roots.sort_by_key(|root| root.variable());
        let [earlier, later] = roots;
        if let Some(variable) = later
            .variable()
            .filter(|_| later.variable() != earlier.variable())
        {
            self.parents[variable] = earlier.negated_if(!later.value());
            self.has_any = true;
        }
    }

    /// Leaves one variable of each set that has no constant.
    pub(super) fn substitution(self) -> Substitution {
        let mut substitution = Substitution::identity(0);
        for (variable, &parent) in self.parents.iter().enumerate() {
            let is_root = parent.variable() == Some(variable);
            let literal = match is_root {
                true => Literal::new(substitution.count, true),
                false => substitution.apply(parent),
            };
            substitution.literals.push(literal);
            substitution.count += usize::from(is_root);
        }
        substitution
    }
}
