//! The wide numbers of the few cells that have any.

use mrf_core::Workers;
use mrf_core::memory::{Buffer, OutOfMemory};

use super::cell_set::CellSet;
use super::flow::Problem;

/// Stands for a number that still has its starting value.
pub(super) const UNTOUCHED: i128 = i128::MIN;

#[derive(Debug, Clone)]
pub(super) struct Overlay {
    /// The sink's side of the narrow cut.
    pub(super) sinks: CellSet,
    /// For each cell, the number of its record or else of its handover, or 0. Handovers are counted
    /// from 1, and records from where those end.
    pub(super) slots: Buffer<u32>,
    /// Fixed before there is any record.
    pub(super) handovers: Handovers,
    /// A cell's excess, then the residual capacity of each of its arcs; each may be [`UNTOUCHED`].
    pub(super) records: Vec<i128>,
    /// For each record, the slot that its cell had before.
    earlier_slots: Vec<u32>,
    /// Numbers in a record.
    fields: usize,
}

/// The starting flow from some cells to their parents, on top of the narrow one.
#[derive(Debug, Clone, Default)]
pub(super) struct Handovers {
    pub(super) amounts: Vec<i128>,
    pub(super) arcs: Vec<u16>,
}

impl Overlay {
    pub(super) fn new(
        Problem { grid, terms, .. }: Problem<'_>,
        sinks: CellSet,
        workers: Workers,
    ) -> Result<Self, OutOfMemory> {
        Ok(Self {
            sinks,
            slots: Buffer::zeros(grid.cell_count(), workers)?,
            handovers: Handovers::default(),
            records: Vec::new(),
            earlier_slots: Vec::new(),
            fields: 1 + 2 * terms.links.len(),
        })
    }

    #[inline(always)]
    pub(super) fn record(&self, cell: usize) -> Option<usize> {
        (self.slots[cell] as usize).checked_sub(1 + self.handovers.arcs.len())
    }

    /// What `cell` has handed over along `arc`.
    #[inline(always)]
    pub(super) fn handover(&self, cell: usize, arc: usize) -> i128 {
        let slot = self
            .record(cell)
            .map_or(self.slots[cell], |record| self.earlier_slots[record]);
        match (slot as usize).checked_sub(1) {
            Some(place) if usize::from(self.handovers.arcs[place]) == arc => {
                self.handovers.amounts[place]
            }
            _ => 0,
        }
    }

    #[inline(always)]
    pub(super) fn touched(&self, cell: usize, field: usize) -> Option<i128> {
        Some(self.records[self.record(cell)? * self.fields + field])
            .filter(|&value| value != UNTOUCHED)
    }

    /// Where a field of `cell` is in the records, which gain one if it has none.
    #[inline(always)]
    pub(super) fn place(&mut self, cell: usize, field: usize) -> usize {
        let record = self.record(cell).unwrap_or_else(|| {
            self.records
                .resize(self.records.len() + self.fields, UNTOUCHED);
            self.earlier_slots.push(self.slots[cell]);
            self.slots[cell] = (self.handovers.arcs.len() + self.earlier_slots.len()) as u32;
            self.earlier_slots.len() - 1
        });
        record * self.fields + field
    }
}
