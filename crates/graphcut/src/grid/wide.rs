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

#[derive(Debug, Clone)]
pub(super) struct Overlay {
    /// Negative on the sink's side of the narrow cut.
    sides: Buffer<i8>,
    /// For each cell, one more than the number of its record; 0 if its flow is the starting one.
    slots: Buffer<u32>,
    /// A cell's excess, then the residual capacity of each of its arcs.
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
        if let Some(record) = self.existing_record(cell) {
            self.overlay.records[record] = self.terminal(cell) - self.outflow(cell);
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
        match self.existing_record(node) {
            Some(record) => self.overlay.records[record + 1 + arc],
            None => self.capacity(node, arc, neighbour) - self.starting_flow(node, arc, neighbour),
        }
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

    #[inline(always)]
    fn existing_record(&self, cell: usize) -> Option<usize> {
        (self.overlay.slots[cell] as usize)
            .checked_sub(1)
            .map(|number| number * (1 + self.degree()))
    }

    #[inline(always)]
    fn record(&mut self, cell: usize) -> &mut [i128] {
        let start = self
            .existing_record(cell)
            .unwrap_or_else(|| self.add_record(cell));
        &mut self.overlay.records[start..]
    }

    #[inline(never)]
    fn add_record(&mut self, cell: usize) -> usize {
        let start = self.overlay.records.len();
        self.overlay.records.push(self.terminal(cell));
        for arc in 0..self.degree() {
            let (capacity, flow) = self.neighbour(cell, arc).map_or((0, 0), |neighbour| {
                (
                    self.capacity(cell, arc, neighbour),
                    self.starting_flow(cell, arc, neighbour),
                )
            });
            self.overlay.records[start] -= flow;
            self.overlay.records.push(capacity - flow);
        }
        self.overlay.slots[cell] = (self.overlay.records.len() / (1 + self.degree())) as u32;
        start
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
        if let Some(record) = self.existing_record(node) {
            return self.overlay.records[record + 1 + arc] > 0;
        }
        self.narrow_arc(node, arc, neighbour)
            .is_some_and(|(flow, capacity)| flow < capacity)
            || (!self.starts_saturated(node, arc, neighbour)
                && self.current_residual(node, arc, neighbour) > 0)
    }

    #[inline(always)]
    fn residual(&mut self, node: usize, arc: usize, _: usize) -> i128 {
        self.record(node)[1 + arc]
    }

    #[inline(always)]
    fn push(&mut self, node: usize, arc: usize, neighbour: usize, amount: i128) {
        self.record(node)[1 + arc] -= amount;
        self.record(neighbour)[1 + (arc ^ 1)] += amount;
    }

    #[inline(always)]
    fn excess(&mut self, node: usize) -> i128 {
        self.record(node)[0]
    }

    #[inline(always)]
    fn add_excess(&mut self, node: usize, amount: i128) {
        self.record(node)[0] += amount;
    }
}
