//! How the grid engine stores a row of cells along the last axis.
//!
//! Each lane takes a sixteenth of the row, so a neighbour along it is in the same lane of the next
//! block, and every load is aligned. Blocks at both ends repeat the cells of the adjacent lanes.

use std::ops::Range;

use crate::kernel::{LANES, Lanes};

#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    pub(super) labels: usize,
    /// The cells of a row.
    pub(super) width: usize,
    /// The longest step along the row.
    pub(super) margin: usize,
}

impl Layout {
    pub(super) fn blocks(self) -> usize {
        self.width.div_ceil(LANES).max(self.margin)
    }

    /// The vectors of a row, with its margins.
    pub(super) fn len(self) -> usize {
        (self.blocks() + 2 * self.margin) * self.labels
    }

    /// Where the cells lie that are `step` further on than the row's own.
    pub(super) fn shifted(self, step: isize) -> Range<usize> {
        let start = self.margin.wrapping_add_signed(step);
        start * self.labels..(start + self.blocks()) * self.labels
    }

    pub(super) fn fill_margins(self, row: &mut [Lanes]) {
        let (margin, inner) = (self.margin * self.labels, self.blocks() * self.labels);
        for at in 0..margin {
            let (last, first) = (row[at + inner], row[at + margin]);
            row[at] = std::array::from_fn(|lane| if lane > 0 { last[lane - 1] } else { 0.0 });
            row[margin + inner + at] =
                std::array::from_fn(|lane| first.get(lane + 1).copied().unwrap_or(0.0));
        }
    }

    /// `row` holds zeros.
    pub(super) fn import(self, records: &[f32], row: &mut [Lanes]) {
        let own = &mut row[self.shifted(0)];
        let len = own.len();
        for (tile, vectors) in own.chunks_mut(TILE).enumerate() {
            for (lane, records) in records.chunks(len).enumerate() {
                for (vector, &value) in vectors
                    .iter_mut()
                    .zip(records.get(tile * TILE..).unwrap_or_default())
                {
                    vector[lane % LANES] = value;
                }
            }
        }
        self.fill_margins(row);
    }

    pub(super) fn export(self, row: &[Lanes], records: &mut [f32]) {
        let own = &row[self.shifted(0)];
        for (tile, vectors) in own.chunks(TILE).enumerate() {
            for (lane, records) in records.chunks_mut(own.len()).enumerate() {
                for (value, vector) in records.iter_mut().skip(tile * TILE).zip(vectors) {
                    *value = vector[lane % LANES];
                }
            }
        }
    }
}

/// The vectors that are transposed together, within the first-level cache.
const TILE: usize = 128;
