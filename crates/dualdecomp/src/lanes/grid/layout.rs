//! Which cell each lane of each block holds.
//!
//! All axes but the last count as rows. A *panel*, one thread's share, gives each lane a band of
//! columns, and each lane works one row behind the lane on its left. The cells of a block so never
//! wait for each other, and all see the same messages as in raster order. A neighbour is in the same
//! lane unless it lies in another band, and always the same number of blocks away.

use std::ops::Range;

use mrf_core::{Grid, Workers};

use crate::lanes::engine::Pass;

/// Stencils with more directions go to the graph's engine.
pub(in crate::lanes) const MAX_DIRECTIONS: usize = 4;
/// A grid with fewer rows, or with fewer columns for each that an edge spans, leaves lanes idle.
const SHORTEST: usize = 8;
/// A thread is worth waking for this many cells and labels.
const PANEL_WORK: usize = 1 << 17;

/// The offset to a neighbour that comes later in raster order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Direction {
    pub(super) rows: usize,
    pub(super) columns: isize,
    /// The model's direction.
    pub(super) number: usize,
    /// Whether the model's edge begins at the later cell.
    pub(super) is_reversed: bool,
}

/// A grid as rows and columns.
#[derive(Debug, Clone)]
pub(in crate::lanes) struct Raster {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) directions: Vec<Direction>,
}

impl Raster {
    /// `None` if the grid does not suit this engine.
    pub(in crate::lanes) fn new(grid: &Grid) -> Option<Self> {
        let columns = *grid.shape().last()?;
        let mut directions = Vec::new();
        for (number, offset) in grid.offsets().iter().enumerate() {
            if grid.wraps(number) {
                return None;
            }
            let Some(stride) = grid.stride(number) else {
                continue;
            };
            let across = offset[offset.len() - 1] * stride.signum();
            directions.push(Direction {
                rows: (stride.abs() - across) as usize / columns,
                columns: across,
                number,
                is_reversed: stride < 0,
            });
        }
        let raster = Self {
            rows: grid.cell_count().checked_div(columns)?,
            columns,
            directions,
        };
        ((2..=MAX_DIRECTIONS).contains(&raster.directions.len())
            && raster.rows >= SHORTEST
            && columns >= SHORTEST * raster.narrowest_band())
        .then_some(raster)
    }

    pub(in crate::lanes) fn degree(&self) -> usize {
        2 * self.directions.len()
    }

    /// A band must be wider than any edge that also changes the row.
    fn narrowest_band(&self) -> usize {
        let span = |to: &Direction| to.columns.unsigned_abs() + usize::from(to.columns < 0);
        self.directions.iter().map(span).fold(1, usize::max)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub(super) raster: Raster,
    pub(super) lanes: usize,
    /// The columns of a lane, which are the blocks of a step.
    pub(super) band: usize,
    /// The rows, and the lag of the last lane.
    pub(super) steps: usize,
    pub(super) panels: usize,
}

impl Layout {
    pub(super) fn new(raster: Raster, lanes: usize, labels: usize, workers: Workers) -> Self {
        let Raster { rows, columns, .. } = raster;
        // With edges to the lower left, neighbouring panels would each wait for the other.
        let is_one_way = raster.directions.iter().all(|to| to.columns >= 0);
        let worthwhile = (rows * columns * labels / PANEL_WORK)
            .min(columns / (lanes * raster.narrowest_band()))
            .min(rows / lanes);
        let threads = if is_one_way && worthwhile > 1 {
            worthwhile.min(workers.count())
        } else {
            1
        };
        let band = columns
            .div_ceil(threads * lanes)
            .max(raster.narrowest_band());
        Self {
            raster,
            lanes,
            band,
            steps: rows + lanes - 1,
            panels: columns.div_ceil(band * lanes),
        }
    }

    /// The blocks of a panel.
    pub(super) fn blocks(&self) -> usize {
        self.steps * self.band
    }

    /// The blocks from a sender to its receiver.
    pub(super) fn distance(&self, to: Direction) -> usize {
        (to.rows * self.band).wrapping_add_signed(to.columns)
    }

    /// The lanes of a block that hold cells, and the cell of any of them.
    #[inline(always)]
    pub(super) fn cells(
        &self,
        panel: usize,
        block: usize,
    ) -> (Range<usize>, impl Fn(usize) -> usize) {
        let Raster { rows, columns, .. } = self.raster;
        let (band, step) = (self.band, block / self.band);
        let column = panel * self.lanes * band + block % band;
        let inside = columns
            .saturating_sub(column)
            .div_ceil(band)
            .min(self.lanes);
        let lanes = (step + 1).saturating_sub(rows)..inside.min(step + 1);
        (lanes, move |lane| {
            (step - lane) * columns + column + lane * band
        })
    }

    /// The panel, block and lane of `cell`.
    pub(super) fn place(&self, cell: usize) -> [usize; 3] {
        let (row, column) = (cell / self.raster.columns, cell % self.raster.columns);
        let lane = column / self.band % self.lanes;
        let block = (row + lane) * self.band + column % self.band;
        [column / self.band / self.lanes, block, lane]
    }

    /// The receiver of what `cell` sends, and the index of the edge's weight, which is 0 if the two
    /// are no neighbours. `None` beyond the grid's ends.
    #[inline(always)]
    pub(super) fn link(&self, cell: usize, to: Direction, pass: Pass) -> Option<(usize, usize)> {
        let Raster { rows, columns, .. } = self.raster;
        let stride = (to.rows * columns).wrapping_add_signed(to.columns);
        let receiver = match pass {
            Pass::Forward => Some(cell + stride).filter(|&cell| cell < rows * columns),
            Pass::Backward => cell.checked_sub(stride),
        }?;
        Some((
            receiver,
            if to.is_sent_by_first(pass) {
                cell
            } else {
                receiver
            },
        ))
    }
}

impl Direction {
    pub(super) fn is_sent_by_first(self, pass: Pass) -> bool {
        (pass == Pass::Forward) != self.is_reversed
    }

    /// The columns from a sender to its receiver.
    pub(super) fn across(self, pass: Pass) -> isize {
        match pass {
            Pass::Forward => self.columns,
            Pass::Backward => -self.columns,
        }
    }
}
