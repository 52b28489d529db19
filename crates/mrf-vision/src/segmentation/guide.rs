//! The coarse cut as a prior on pixels: a label costs more the further it is from its region.

use std::array::from_fn;
use std::ops::Range;

use super::cells::Tiling;
use super::marks::CLASSES;
use super::paths::{Graph, widen};
use super::seeds::Seeds;

/// The distance between neighbouring cells.
const CELL: f32 = 10.0;
/// How many cells from its region a label is still weighed by colour.
pub(super) const REACH: f32 = 4.0;

/// For each cell and label, the distance in cells to the label's region or scribbles, up to `REACH`.
pub(super) type Gaps = Vec<[f32; CLASSES]>;

/// Measures gaps on the coarse grid, and interpolates them at pixels.
#[derive(Clone, Debug)]
pub(super) struct Guide {
    graph: Graph,
    /// Along each axis, for each pixel: the cells whose centres lie around it, and the second's share.
    blends: [Vec<(usize, usize, f32)>; 3],
}

/// The only label within reach, if there is only one.
#[inline]
pub(super) fn settled(gaps: &[f32; CLASSES]) -> Option<usize> {
    let mut near = (0..CLASSES).filter(|&label| gaps[label] < REACH);
    near.next().filter(|_| near.next().is_none())
}

impl Guide {
    pub(super) fn new(tiling: &Tiling) -> Self {
        let blends = from_fn(|axis| {
            let (cells, pixels) = (tiling.cells.shape[axis], tiling.pixels.shape[axis]);
            let blend = |pixel| {
                let position = ((pixel as f64 + 0.5) * cells as f64 / pixels as f64 - 0.5).max(0.0);
                let first = position as usize;
                (first, (first + 1).min(cells - 1), position.fract() as f32)
            };
            (0..pixels).map(blend).collect()
        });
        // A step is cut short so that the boundary can always move within the cells next to it.
        let graph = Graph::new(&tiling.cells, |_, step| CELL * step.length.min(2.0));
        Self { graph, blends }
    }

    /// The gaps around the regions of these labels.
    pub(super) fn gaps(&self, labels: &[u8], seeds: &Seeds) -> Gaps {
        let limit = ((REACH + 0.5) * CELL).ceil() as u32;
        let mut gaps = vec![[0.0; CLASSES]; labels.len()];
        for label in 0..CLASSES {
            let is_own = |cell| usize::from(labels[cell]) == label || seeds.holds(cell, label);
            let start = |cell| if is_own(cell) { 0 } else { limit };
            let mut distances: Vec<u32> = (0..labels.len()).map(start).collect();
            let rim = self.graph.rim(&distances);
            self.graph.spread(&mut distances, rim);
            for (gap, distance) in gaps.iter_mut().zip(distances) {
                // The region ends half a cell beyond its last centre.
                gap[label] = (distance as f32 / CELL - 0.5).clamp(0.0, REACH);
            }
        }
        gaps
    }

    /// The four lines of cells around a line of pixels, as a first cell and a share each.
    pub(super) fn lines_around(&self, tiling: &Tiling, line: usize) -> [(usize, f32); 4] {
        let [slice, row] = tiling.pixels.line_place(line);
        let sides =
            |(first, second, share): (usize, usize, f32)| [(first, 1.0 - share), (second, share)];
        let (slices, rows) = (sides(self.blends[0][slice]), sides(self.blends[1][row]));
        from_fn(|i| {
            let ((slice, slice_share), (row, row_share)) = (slices[i / 2], rows[i % 2]);
            (tiling.cells.index([slice, row, 0]), slice_share * row_share)
        })
    }

    /// Writes the gaps at some pixels of a line. `across` is scratch memory.
    #[inline(always)]
    pub(super) fn interpolate(
        &self,
        gaps: &Gaps,
        around: &[(usize, f32); 4],
        columns: Range<usize>,
        across: &mut Gaps,
        out: &mut [[f32; CLASSES]],
    ) {
        let blends = &self.blends[2][columns];
        let first = blends[0].0;
        across.clear();
        across.resize(blends[blends.len() - 1].1 + 1 - first, [0.0; CLASSES]);
        for &(start, share) in around.iter().filter(|line| line.1 > 0.0) {
            let line = gaps[start + first..].as_flattened();
            for (sum, gap) in across.as_flattened_mut().iter_mut().zip(line) {
                *sum += share * gap;
            }
        }
        for (out, &(left, right, share)) in out.iter_mut().zip(blends) {
            let (left, right) = (across[left - first], across[right - first]);
            *out = from_fn(|label| left[label] + share * (right[label] - left[label]));
        }
    }

    /// The cells in which the prior of some pixel may differ between two sets of gaps.
    pub(super) fn affected(&self, tiling: &Tiling, before: &Gaps, after: &Gaps) -> Vec<bool> {
        let mut affected: Vec<_> = before
            .iter()
            .zip(after)
            .map(|(old, new)| old != new)
            .collect();
        for step in tiling.cells.steps(false) {
            affected = widen(&affected, [step.stride]);
        }
        for (cell, affected) in affected
            .iter_mut()
            .enumerate()
            .filter(|(_, affected)| **affected)
        {
            *affected = settled(&after[cell]).is_none() || before[cell] != after[cell];
        }
        affected
    }
}
