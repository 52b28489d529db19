//! The true network in 128-bit units, as an overlay on the narrow flow.
//!
//! The flow starts as the narrow one, with the arcs of its cut filled to their true capacities.
//! That leaves little to do, so only the cells that more flow passes through get a record.

use mrf_core::Workers;
use mrf_core::memory::{self, Buffer, OutOfMemory};

use super::flow::Problem;
use super::narrow::Narrow;
use super::scale::Scale;
use crate::search::Network;

/// Stands for a number that still has its starting value.
const UNTOUCHED: i128 = i128::MIN;

#[derive(Debug, Clone)]
pub(super) struct Overlay {
    /// Negative on the sink's side of the narrow cut.
    sides: Buffer<i8>,
    /// For each cell, one more than the number of its record; 0 if its flow is the starting one.
    slots: Buffer<u32>,
    /// A cell's excess, then the residual capacity of each of its arcs; each may be [`UNTOUCHED`].
    records: Vec<i128>,
}

impl Overlay {
    /// `room` is a guess at the numbers that the records will hold.
    pub(super) fn new(
        sides: Buffer<i8>,
        room: usize,
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        Ok(Self {
            slots: Buffer::zeros(sides.len(), workers)?,
            sides,
            records: memory::with_capacity(room)?,
        })
    }
}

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
        if self.overlay.slots[cell] > 0 {
            *self.entry(cell, 0, |_| 0) = self.terminal(cell) - self.outflow(cell);
        }
    }

    /// The net flow out of `cell`.
    pub(super) fn outflow(&self, cell: usize) -> i128 {
        let flow = |arc| {
            let neighbour = self.neighbour(cell, arc)?;
            Some(self.capacity(cell, arc, neighbour) - self.current_residual(cell, arc, neighbour))
        };
        (0..self.degree()).filter_map(flow).sum()
    }

    pub(super) fn current_residual(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        self.touched(node, 1 + arc)
            .unwrap_or_else(|| self.starting_residual(node, arc, neighbour))
    }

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
        self.overlay.sides[node] >= 0
            && self.overlay.sides[neighbour] < 0
            && self
                .narrow_arc(node, arc, neighbour)
                .is_some_and(is_rounded_only)
    }

    #[inline(always)]
    fn starting_flow(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        if self.starts_saturated(node, arc, neighbour) {
            self.capacity(node, arc, neighbour)
        } else if self.starts_saturated(neighbour, arc ^ 1, node) {
            -self.capacity(neighbour, arc ^ 1, node)
        } else {
            self.narrow_arc(node, arc, neighbour)
                .map_or(0, |(flow, _)| self.scale.widen(flow))
        }
    }

    #[inline(never)]
    fn starting_residual(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        self.capacity(node, arc, neighbour) - self.starting_flow(node, arc, neighbour)
    }

    #[inline(never)]
    fn starting_excess(&self, cell: usize) -> i128 {
        let flow = |arc| Some(self.starting_flow(cell, arc, self.neighbour(cell, arc)?));
        self.terminal(cell) - (0..self.degree()).filter_map(flow).sum::<i128>()
    }

    #[inline(always)]
    fn touched(&self, cell: usize, field: usize) -> Option<i128> {
        let number = (self.overlay.slots[cell] as usize).checked_sub(1)?;
        Some(self.overlay.records[number * (1 + self.degree()) + field])
            .filter(|&value| value != UNTOUCHED)
    }

    /// A field of the record of `cell`, which gets its `starting` value when it is first used.
    #[inline(always)]
    fn entry(
        &mut self,
        cell: usize,
        field: usize,
        starting: impl FnOnce(&Self) -> i128,
    ) -> &mut i128 {
        let fields = 1 + self.degree();
        let Overlay { slots, records, .. } = &mut *self.overlay;
        if slots[cell] == 0 {
            records.resize(records.len() + fields, UNTOUCHED);
            slots[cell] = (records.len() / fields) as u32;
        }
        let index = (slots[cell] as usize - 1) * fields + field;
        if records[index] == UNTOUCHED {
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

    #[inline(always)]
    fn degree(&self) -> usize {
        2 * self.problem.terms.links.len()
    }

    #[inline(always)]
    fn neighbour(&self, node: usize, arc: usize) -> Option<usize> {
        self.problem.terms.links[arc / 2].across(self.problem.grid, node, arc & 1 == 1)
    }

    #[inline(always)]
    fn is_open(&self, node: usize, arc: usize, neighbour: usize) -> bool {
        if let Some(residual) = self.touched(node, 1 + arc) {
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
