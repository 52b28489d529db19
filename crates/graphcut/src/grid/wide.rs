//! The true network in 128-bit units, as an overlay on the narrow flow.
//!
//! The flow starts as the narrow one, with the arcs of its cut filled to their true capacities, and
//! with the handovers of `gather.rs`. That leaves little to do, so only the cells that more flow
//! passes through get a record.

use super::flow::Problem;
use super::narrow::Narrow;
use super::overlay::{Overlay, UNTOUCHED};
use super::scale::Scale;
use crate::search::{Network, for_each_arc};

/// Arcs are numbered as in a slab, and here include those that wrap round.
pub(super) struct Wide<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) scale: &'a Scale,
    pub(super) narrow: &'a Narrow,
    pub(super) overlay: &'a mut Overlay,
}

/// The tail and the head of the edge that an arc belongs to.
#[inline(always)]
fn ends(node: usize, arc: usize, neighbour: usize) -> (usize, usize) {
    if arc & 1 == 0 {
        (node, neighbour)
    } else {
        (neighbour, node)
    }
}

impl Wide<'_> {
    /// Brings the excess of `cell` up to date with its unary costs.
    pub(super) fn refit_cell(&mut self, cell: usize) {
        if self.overlay.record(cell).is_some() {
            *self.entry(cell, 0, |_| 0) = self.terminal(cell) - self.outflow(cell);
        }
    }

    /// The net flow out of `cell`.
    pub(super) fn outflow(&self, cell: usize) -> i128 {
        let flow = |arc| {
            let neighbour = self.neighbour(cell, arc)?;
            Some(self.capacity(cell, arc, neighbour) - self.current_residual(cell, arc, neighbour))
        };
        (0..self.max_degree()).filter_map(flow).sum()
    }

    pub(super) fn current_residual(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        self.overlay
            .touched(node, 1 + arc)
            .unwrap_or_else(|| self.starting_residual(node, arc, neighbour))
    }

    #[inline(always)]
    pub(super) fn terminal(&self, cell: usize) -> i128 {
        self.scale
            .wide_terminal(self.problem.terms.terminal(self.problem.model, cell))
    }

    #[inline]
    fn capacity(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        let (tail, head) = ends(node, arc, neighbour);
        self.scale
            .wide_capacity(self.problem.terms.links[arc / 2].capacities[arc & 1].of(tail, head))
    }

    /// The narrow flow along an arc and its narrow capacity, unless it wraps round.
    #[inline(always)]
    fn narrow_arc(&self, node: usize, arc: usize, neighbour: usize) -> Option<(i16, i16)> {
        let (tail, head) = ends(node, arc, neighbour);
        self.narrow.arc(arc, tail, head)
    }

    #[inline(always)]
    fn starts_saturated(&self, node: usize, arc: usize, neighbour: usize) -> bool {
        let is_rounded_only = |(_, capacity)| capacity < self.scale.narrow_limit;
        !self.overlay.sinks.contains(node)
            && self.overlay.sinks.contains(neighbour)
            && self
                .narrow_arc(node, arc, neighbour)
                .is_some_and(is_rounded_only)
    }

    /// The flow along an arc that fills it, or its reverse, from the narrow capacity to the true one.
    #[inline(always)]
    fn top_up(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        let sinks = &self.overlay.sinks;
        let (from, arc, to) = match (sinks.contains(node), sinks.contains(neighbour)) {
            (false, true) => (node, arc, neighbour),
            (true, false) => (neighbour, arc ^ 1, node),
            _ => return 0,
        };
        let rest = match self.narrow_arc(from, arc, to) {
            Some((flow, capacity)) if capacity < self.scale.narrow_limit => {
                self.capacity(from, arc, to) - self.scale.widen(flow)
            }
            _ => 0,
        };
        if from == node { rest } else { -rest }
    }

    #[inline(always)]
    fn handovers(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        self.overlay.handover(node, arc) - self.overlay.handover(neighbour, arc ^ 1)
    }

    #[inline(never)]
    fn starting_residual(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        let narrow = self
            .narrow_arc(node, arc, neighbour)
            .map_or(0, |(flow, _)| flow);
        self.capacity(node, arc, neighbour)
            - self.scale.widen(narrow)
            - self.top_up(node, arc, neighbour)
            - self.handovers(node, arc, neighbour)
    }

    #[inline(always)]
    pub(super) fn excess_before_handovers(&self, cell: usize) -> i128 {
        let mut excess = self.terminal(cell) - self.scale.widen(self.narrow.outflow(cell));
        for_each_arc!(Self, self, cell, |arc, neighbour| {
            excess -= self.top_up(cell, arc, neighbour);
        });
        excess
    }

    #[inline(never)]
    fn starting_excess(&self, cell: usize) -> i128 {
        let mut excess = self.excess_before_handovers(cell);
        for_each_arc!(Self, self, cell, |arc, neighbour| {
            excess -= self.handovers(cell, arc, neighbour);
        });
        excess
    }

    /// A field of the record of `cell`, which gets its `starting` value when it is first used.
    #[inline(always)]
    fn entry(
        &mut self,
        cell: usize,
        field: usize,
        starting: impl FnOnce(&Self) -> i128,
    ) -> &mut i128 {
        let index = self.overlay.place(cell, field);
        if self.overlay.records[index] == UNTOUCHED {
            self.overlay.records[index] = starting(self);
        }
        &mut self.overlay.records[index]
    }

    #[inline(always)]
    fn residual_entry(&mut self, node: usize, arc: usize, neighbour: usize) -> &mut i128 {
        self.entry(node, 1 + arc, |wide| {
            wide.starting_residual(node, arc, neighbour)
        })
    }

    #[inline(always)]
    fn excess_entry(&mut self, node: usize) -> &mut i128 {
        self.entry(node, 0, |wide| wide.starting_excess(node))
    }
}

impl Network for Wide<'_> {
    type Flow = i128;
    type Parent = u16;

    #[inline(always)]
    fn max_degree(&self) -> usize {
        2 * self.problem.terms.links.len()
    }

    #[inline(always)]
    fn neighbour(&self, node: usize, arc: usize) -> Option<usize> {
        self.problem.terms.links[arc / 2].across(self.problem.grid, node, arc & 1 == 1)
    }

    #[inline(always)]
    fn is_open(&self, node: usize, arc: usize, neighbour: usize) -> bool {
        if let Some(residual) = self.overlay.touched(node, 1 + arc) {
            return residual > 0;
        }
        self.narrow_arc(node, arc, neighbour)
            .is_some_and(|(flow, capacity)| flow < capacity)
            || (!self.starts_saturated(node, arc, neighbour)
                && self.starting_residual(node, arc, neighbour) > 0)
    }

    #[inline(always)]
    fn residual(&mut self, node: usize, arc: usize, neighbour: usize) -> i128 {
        *self.residual_entry(node, arc, neighbour)
    }

    #[inline(always)]
    fn push(&mut self, node: usize, arc: usize, neighbour: usize, amount: i128) {
        *self.residual_entry(node, arc, neighbour) -= amount;
        *self.residual_entry(neighbour, arc ^ 1, node) += amount;
    }

    #[inline(always)]
    fn excess(&mut self, node: usize) -> i128 {
        *self.excess_entry(node)
    }

    #[inline(always)]
    fn add_excess(&mut self, node: usize, amount: i128) {
        *self.excess_entry(node) += amount;
    }
}
