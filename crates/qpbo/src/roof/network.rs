//! The doubled network, which is never written out.
//!
//! Node `2p + b` is the literal that variable `p` is `b`, and the source's side holds the true ones.
//! An edge joins each literal of its first end to the literal of its second end that satisfies it,
//! with its weight's magnitude as the capacity both ways. So it has two flows, but no arcs of its own.

use std::cell::Cell;
use std::ops::Range;

use graphcut::residual::{Amount, Network};

use crate::energy::{Links, magnitude};

pub(super) struct View<'a, A, L> {
    pub(super) links: &'a L,
    pub(super) weights: &'a [A],
    /// Of each edge, from the literals 0 and 1 of its first end.
    pub(super) flows: [&'a mut [A]; 2],
    pub(super) excess: &'a mut [A],
    /// 1 in the doubled network. With 0 there are only the literals 0, and no negative edges.
    pub(super) doubling: usize,
    /// Counts the arcs of lists that were looked at.
    pub(super) work: &'a Cell<u64>,
}

impl<A: Amount, L: Links> View<'_, A, L> {
    /// The literal that an arc of the variable of `node` leads to.
    #[inline(always)]
    fn across(&self, node: usize, arc: usize, neighbour: usize) -> (usize, A) {
        let first = if arc & 1 == 0 {
            node >> self.doubling
        } else {
            neighbour
        };
        let weight = self.weights[self.links.edge(arc, first)];
        let value = (node ^ usize::from(weight < A::ZERO)) & self.doubling;
        (neighbour << self.doubling | value, weight)
    }

    /// Which of the flows an arc uses, and its edge.
    #[inline(always)]
    fn place(&self, node: usize, arc: usize, neighbour: usize) -> (usize, usize) {
        let first = if arc & 1 == 0 { node } else { neighbour };
        (
            first & self.doubling & 1,
            self.links.edge(arc, first >> self.doubling),
        )
    }

    /// Where the arc in a slot of the variable of `node` leads, if it is open and the variable
    /// there `matters`.
    #[inline(always)]
    pub(super) fn open_arc(
        &self,
        node: usize,
        slot: usize,
        matters: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (arc, variable) = self
            .links
            .slot(node >> self.doubling, slot)
            .filter(|&(_, variable)| matters(variable))?;
        let (neighbour, _) = self.across(node, arc, variable);
        (self.residual(node, arc, neighbour) > A::ZERO).then_some(neighbour)
    }
}

impl<A: Amount, L: Links> Network for View<'_, A, L> {
    type Flow = A;
    const IS_REGULAR: bool = L::IS_REGULAR;

    #[inline(always)]
    fn max_degree(&self) -> usize {
        self.links.max_degree()
    }

    #[inline(always)]
    fn neighbour(&self, node: usize, arc: usize) -> Option<usize> {
        let (_, variable) = self.links.slot(node >> self.doubling, arc)?;
        Some(self.across(node, arc, variable).0)
    }

    /// Those of the literals 1 follow those of all literals 0.
    #[inline(always)]
    fn slots(&self, node: usize) -> Range<usize> {
        let slots = self.links.slots(node >> self.doubling);
        self.work.set(self.work.get() + slots.len() as u64);
        let offset = (node & self.doubling) * 2 * self.weights.len();
        slots.start + offset..slots.end + offset
    }

    #[inline(always)]
    fn slot(&self, slot: usize) -> (usize, usize) {
        let value = usize::from(slot >= 2 * self.weights.len());
        let own = slot - value * 2 * self.weights.len();
        let (arc, variable) = self.links.slot(0, own).unwrap_or_default();
        (arc, self.across(value, arc, variable).0)
    }

    #[inline(always)]
    fn residual(&self, node: usize, arc: usize, neighbour: usize) -> A {
        let (copy, edge) = self.place(node, arc, neighbour);
        let (weight, flow) = (self.weights[edge], self.flows[copy][edge]);
        match arc & 1 {
            _ if self.doubling == 0 && weight < A::ZERO => A::ZERO,
            0 => magnitude(weight) - flow,
            _ => magnitude(weight) + flow,
        }
    }

    #[inline(always)]
    fn push(&mut self, node: usize, arc: usize, neighbour: usize, amount: A) {
        let (copy, edge) = self.place(node, arc, neighbour);
        self.flows[copy][edge] += if arc & 1 == 0 { amount } else { -amount };
    }

    #[inline(always)]
    fn excess(&mut self) -> &mut [A] {
        self.excess
    }
}
