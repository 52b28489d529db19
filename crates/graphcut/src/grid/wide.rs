//! The true network in 128-bit units, as an overlay on the narrow flow.
//!
//! The narrow flow leaves little to do, so only the cells that flow passes through get a record.

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Grid, Model};

use super::flow::Problem;
use super::narrow::Narrow;
use super::scale::Scale;
use super::terms::Terms;
use crate::search::Network;

#[derive(Debug, Clone)]
pub(super) struct Overlay {
    /// For each cell, one more than the number of its record; 0 if the narrow flow tells all.
    slots: Vec<u32>,
    /// A cell's excess, then the residual capacity of each of its arcs.
    records: Vec<i128>,
}

impl Overlay {
    pub(super) fn new(cells: usize) -> Result<Self, OutOfMemory> {
        Ok(Self {
            slots: memory::sparse_zeros(cells)?,
            records: Vec::new(),
        })
    }
}

/// Arcs are numbered as in a slab, and here include those that wrap round.
pub(super) struct Wide<'a> {
    model: &'a Model,
    grid: &'a Grid,
    terms: &'a Terms,
    scale: &'a Scale,
    narrow: &'a Narrow,
    overlay: &'a mut Overlay,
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

impl<'a> Wide<'a> {
    pub(super) fn new(
        problem: Problem<'a>,
        scale: &'a Scale,
        narrow: &'a Narrow,
        overlay: &'a mut Overlay,
    ) -> Self {
        let Problem { model, grid, terms } = problem;
        Self {
            model,
            grid,
            terms,
            scale,
            narrow,
            overlay,
        }
    }

    /// Brings the excess of `cell` up to date with its unary costs.
    pub(super) fn refit_cell(&mut self, cell: usize) {
        if let Some(record) = self.existing_record(cell) {
            self.overlay.records[record] = self.terminal(cell) - self.outflow(cell);
        }
    }

    /// Whether the narrow excess of `cell` is zero and the true one is not. Where the narrow one is
    /// not zero, what was rounded off is too small to change its sign.
    #[inline]
    pub(super) fn hides_excess(&self, cell: usize) -> bool {
        self.narrow.excess[cell] == 0 && {
            let [zero, one] = self.terms.terminal(self.model, cell);
            zero != one && self.initial_excess(cell) != 0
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
            None => self.initial_residual(node, arc, neighbour),
        }
    }

    pub(super) fn terminal(&self, cell: usize) -> i128 {
        self.scale
            .wide_terminal(self.terms.terminal(self.model, cell))
    }

    #[inline]
    fn capacity(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        let (tail, head) = ends(node, arc, neighbour);
        self.scale
            .wide_capacity(self.terms.links[arc / 2].capacities[arc & 1].of(tail, head))
    }

    /// The narrow flow along an arc, and its narrow capacity.
    #[inline(always)]
    fn narrow_arc(&self, node: usize, arc: usize, neighbour: usize) -> (i16, i16) {
        let (tail, head) = ends(node, arc, neighbour);
        self.narrow.arc(arc, tail, head)
    }

    #[inline]
    fn initial_residual(&self, node: usize, arc: usize, neighbour: usize) -> i128 {
        self.capacity(node, arc, neighbour)
            - self.scale.widen(self.narrow_arc(node, arc, neighbour).0)
    }

    fn initial_excess(&self, cell: usize) -> i128 {
        self.terminal(cell) - self.scale.widen(self.narrow.outflow(cell))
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
        self.overlay.records.push(self.initial_excess(cell));
        for arc in 0..self.degree() {
            let residual = self
                .neighbour(cell, arc)
                .map_or(0, |neighbour| self.initial_residual(cell, arc, neighbour));
            self.overlay.records.push(residual);
        }
        self.overlay.slots[cell] = (self.overlay.records.len() / (1 + self.degree())) as u32;
        start
    }
}

impl Network for Wide<'_> {
    type Flow = i128;

    #[inline(always)]
    fn degree(&self) -> usize {
        2 * self.terms.links.len()
    }

    #[inline(always)]
    fn neighbour(&self, node: usize, arc: usize) -> Option<usize> {
        self.terms.links[arc / 2].across(self.grid, node, arc & 1 == 1)
    }

    #[inline(always)]
    fn is_open(&self, node: usize, arc: usize, neighbour: usize) -> bool {
        if let Some(record) = self.existing_record(node) {
            return self.overlay.records[record + 1 + arc] > 0;
        }
        let (flow, capacity) = self.narrow_arc(node, arc, neighbour);
        flow < capacity || self.initial_residual(node, arc, neighbour) > 0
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
