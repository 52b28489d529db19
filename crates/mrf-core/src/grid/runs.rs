//! The edges of a grid as runs of consecutive cells, which is the form that vectorises.

use std::ops::Range;

use super::Grid;

/// The edges from `first + i` to `second + i`, for `i` below `len`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EdgeRun {
    /// The first cell of the first edge.
    pub first: usize,
    /// The second cell of the first edge.
    pub second: usize,
    /// The index of the first edge in an array of [`Grid::pair_shape`].
    pub pair: usize,
    /// The number of edges; never 0.
    pub len: usize,
}

impl EdgeRun {
    fn part(self, range: Range<usize>) -> Self {
        let skipped = range.start;
        Self {
            first: self.first + skipped,
            second: self.second + skipped,
            pair: self.pair + skipped,
            len: range.len(),
        }
    }
}

impl Grid {
    /// Visits, in order, the edges in `direction` whose first cell is among `cells`.
    #[inline(always)]
    pub fn for_each_run(
        &self,
        direction: usize,
        cells: Range<usize>,
        mut visit: impl FnMut(EdgeRun),
    ) {
        let cells = cells.start..cells.end.min(self.cell_count);
        if cells.is_empty() {
            return;
        }
        // The axes after the last one that the offset moves along are part of each row.
        let last = self.offsets[direction]
            .iter()
            .rposition(|&step| step != 0)
            .unwrap_or(0);
        let inner: usize = self.shape[last + 1..].iter().product();
        let (width, span) = (self.shape[last] * inner, self.pair_span(direction, last));
        let span = span.start * inner..span.end * inner;
        for row in (cells.start / width..cells.end.div_ceil(width)).take_while(|_| !span.is_empty())
        {
            let Some((second_row, pair_row)) = self.facing_row(direction, last, row) else {
                continue;
            };
            let mut column = span.start.max(cells.start.saturating_sub(row * width));
            let end = span.end.min(cells.end - row * width);
            // At most two pieces: before and after the wrap.
            while column < end {
                let Some(position) = self.step(direction, last, column / inner, 1) else {
                    break;
                };
                let second_column = position * inner + column % inner;
                let mut rest = EdgeRun {
                    first: row * width + column,
                    second: second_row * width + second_column,
                    pair: pair_row * span.len() + column - span.start,
                    len: (end - column).min(width - second_column),
                };
                column += rest.len;
                while let Some(run) = self.take_unmasked(&mut rest) {
                    visit(run);
                }
            }
        }
    }

    /// The row that the pairs of `row` end in, and their row in an array over the pairs.
    #[inline]
    fn facing_row(&self, direction: usize, row_axis: usize, row: usize) -> Option<(usize, usize)> {
        let (mut rest, mut second_row, mut pair_row) = (row, 0, 0);
        let (mut stride, mut pair_stride) = (1, 1);
        for axis in (0..row_axis).rev() {
            let (len, span) = (self.shape[axis], self.pair_span(direction, axis));
            let position = if axis == 0 { rest } else { rest % len };
            second_row += stride * self.step(direction, axis, position, 1)?;
            pair_row += pair_stride * (position - span.start);
            rest /= len;
            stride *= len;
            pair_stride *= span.len();
        }
        Some((second_row, pair_row))
    }

    /// Removes from `pairs` its first run of edges, and the masked pairs before that.
    #[inline]
    fn take_unmasked(&self, pairs: &mut EdgeRun) -> Option<EdgeRun> {
        let edges = match self.mask() {
            None => 0..pairs.len,
            Some(mask) => {
                let is_edge =
                    |index: &usize| mask[pairs.first + index] && mask[pairs.second + index];
                let start = (0..pairs.len).find(is_edge)?;
                start
                    ..(start..pairs.len)
                        .find(|index| !is_edge(index))
                        .unwrap_or(pairs.len)
            }
        };
        let run = pairs.part(edges.clone());
        *pairs = pairs.part(edges.end..pairs.len);
        (run.len > 0).then_some(run)
    }
}
