//! The coarse cut as a prior on pixels: a label costs more the further it is from its region.

use std::array::from_fn;
use std::ops::Range;

use mrf_core::vectorized;

use super::cells::Tiling;
use super::lanes::{min, round};
use super::marks::CLASSES;
use super::seeds::Seeds;

/// The gap between neighbouring cells.
pub(super) const CELL: u8 = 10;
/// How far from its region a label is still weighed by colour.
pub(super) const REACH: u8 = 4 * CELL;

/// For each cell and label, the distance to the label's region or scribbles, up to `REACH`.
pub(super) type Gaps = Vec<[u8; CLASSES]>;

/// The share of a cell's own data term that its pixels take over.
const LEAN: f32 = 0.3;
/// The most that this adds to a gap.
const MOST_LEAN: f32 = 60.0;

/// Measures gaps on the coarse grid, and interpolates them at pixels.
#[derive(Clone, Debug)]
pub(super) struct Guide {
    /// For each step: its stride, and its length from each cell, or `u8::MAX` where the grid ends.
    steps: Vec<(usize, Gaps)>,
    /// Along each axis, for each pixel: the cells whose centres lie around it, and the second's share.
    blends: [Vec<(usize, usize, f32)>; 3],
}

/// The only label within reach, if there is only one.
#[inline]
pub(super) fn settled(gaps: &[u8; CLASSES]) -> Option<usize> {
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
        let cells = &tiling.cells;
        let steps = cells.steps(true).into_iter().map(|step| {
            // A step is cut short so that the boundary can always move within the cells next to it.
            let length = (f32::from(CELL) * step.length.min(2.0) + 0.5) as u8;
            let mut lengths = vec![[u8::MAX; CLASSES]; cells.len()];
            cells.for_each_run(&step, |run| lengths[run].fill([length; CLASSES]));
            (step.stride, lengths)
        });
        let steps = steps.collect();
        Self { steps, blends }
    }

    /// The gaps around the regions of these labels.
    pub(super) fn gaps(&self, labels: &[u8], seeds: &Seeds) -> Gaps {
        let mut gaps = vec![[0; CLASSES]; labels.len()];
        let mut before = gaps.clone();
        vectorized(
            #[inline(always)]
            || {
                for ((gaps, &own), bits) in gaps.iter_mut().zip(labels).zip(seeds.scribbled()) {
                    let is_far = |label: u8| (own != label) & (bits >> label & 1 == 0);
                    *gaps = from_fn(|label| u8::from(is_far(label as u8)) * u8::MAX);
                }
                for _ in 0..REACH / CELL {
                    before.copy_from_slice(&gaps);
                    for (stride, lengths) in &self.steps {
                        shorten(&mut gaps, &before[*stride..], lengths);
                        shorten(&mut gaps[*stride..], &before, lengths);
                    }
                }
                // The region ends half a cell beyond its last centre.
                for gap in gaps.as_flattened_mut() {
                    *gap = gap.saturating_sub(CELL / 2).min(REACH);
                }
            },
        );
        gaps
    }

    /// A cell's gaps, each widened by what its data term, in nats, holds against the label. That
    /// brings grain and the paths from the scribbles to bear on the pixels.
    pub(super) fn prior(gaps: [u8; CLASSES], nats: Option<[f32; CLASSES]>) -> [u8; CLASSES] {
        let Some(nats) = nats else { return gaps };
        let lean = |label: usize| match settled(&gaps) {
            Some(own) => f32::from(own != label) * MOST_LEAN,
            None => min(LEAN * f32::from(CELL) * nats[label], MOST_LEAN),
        };
        from_fn(|label| gaps[label] + round(lean(label)) as u8)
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
        across: &mut Vec<[f32; CLASSES]>,
        out: &mut [[f32; CLASSES]],
    ) {
        let blends = &self.blends[2][columns];
        let first = blends[0].0;
        across.clear();
        across.resize(blends[blends.len() - 1].1 + 1 - first, [0.0; CLASSES]);
        for &(start, share) in around.iter().filter(|line| line.1 > 0.0) {
            let line = gaps[start + first..].as_flattened();
            for (sum, &gap) in across.as_flattened_mut().iter_mut().zip(line) {
                *sum += share * f32::from(gap);
            }
        }
        for (out, &(left, right, share)) in out.iter_mut().zip(blends) {
            let (left, right) = (across[left - first], across[right - first]);
            *out = from_fn(|label| left[label] + share * (right[label] - left[label]));
        }
    }

    /// For each cell, bit k is set if the prior of some pixel may have turned against label k.
    /// `gaps` are those that the priors `after` were made from.
    #[inline(always)]
    pub(super) fn weakened(tiling: &Tiling, before: &Gaps, after: &Gaps, gaps: &Gaps) -> Vec<u8> {
        let mut own = vec![0; after.len()];
        for ((bits, old), new) in own.iter_mut().zip(before).zip(after) {
            let rise = |label: usize| i16::from(new[label]) - i16::from(old[label]);
            let least = (0..CLASSES).map(rise).fold(i16::MAX, i16::min);
            *bits = (0..CLASSES).fold(0, |bits, k| bits | u8::from(rise(k) > least) << k);
        }
        let (mut near, mut narrower) = (own.clone(), own.clone());
        for step in tiling.cells.steps(false) {
            // That takes in all neighbours, and a few more where lines end.
            narrower.copy_from_slice(&near);
            for (here, there) in [(0, step.stride), (step.stride, 0)] {
                for (cell, neighbour) in near[here..].iter_mut().zip(&narrower[there..]) {
                    *cell |= neighbour;
                }
            }
        }
        for ((near, own), gaps) in near.iter_mut().zip(own).zip(gaps) {
            let within_reach: u8 = gaps.iter().map(|&gap| u8::from(gap < REACH)).sum();
            *near = if within_reach > 1 { *near } else { own };
        }
        near
    }
}

/// Lowers each gap to that of a neighbour plus the length of the step from it.
#[inline(always)]
fn shorten(gaps: &mut [[u8; CLASSES]], neighbours: &[[u8; CLASSES]], lengths: &Gaps) {
    let paths = neighbours.as_flattened().iter().zip(lengths.as_flattened());
    for (gap, (neighbour, &length)) in gaps.as_flattened_mut().iter_mut().zip(paths) {
        *gap = neighbour.saturating_add(length).min(*gap);
    }
}
