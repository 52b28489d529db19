//! The marks, as the coarse grid sees them.

use std::array::from_fn;
use std::ops::Range;

use super::cells::Tiling;
use super::lanes::positions;
use super::lattice::Lattice;
use super::marks::Marks;
use super::planes::Planes;

/// A volume's axis that is this many times shorter than the longest is a slab's thickness. Objects
/// run through a slab, so its two faces are no border.
const SLAB: usize = 4;

/// What is marked in each cell.
#[derive(Clone, Debug)]
pub(super) struct Seeds {
    /// Whether a pixel of the cell is scribbled with the label.
    pub scribbled: Planes<bool>,
    /// How many labels are scribbled in the cell.
    counts: Vec<u8>,
    /// Whether the cell's centre is outside the box.
    outside: Vec<bool>,
    /// Whether any of its pixels is.
    pub overhangs: Vec<bool>,
}

impl Seeds {
    pub(super) fn new(tiling: &Tiling, marks: &Marks, labels: usize) -> Self {
        let mut counts = vec![0; tiling.cells.len()];
        let mut scribbled = vec![vec![false; counts.len()]; labels];
        marks.for_each_within(0..usize::MAX, |pixel, label| {
            let cell = tiling.cell_of(pixel);
            counts[cell] += u8::from(!std::mem::replace(&mut scribbled[label][cell], true));
        });
        let frame = marks.frame(&tiling.pixels);
        Self {
            scribbled,
            counts,
            outside: cells_failing(tiling, |axis, span| {
                frame[axis].contains(&span.start.midpoint(span.end))
            }),
            overhangs: cells_failing(tiling, |axis, span| {
                frame[axis].start <= span.start && span.end <= frame[axis].end
            }),
        }
    }

    /// Reads one cell's scribbles again. Returns whether a label has gone from it.
    pub(super) fn update(&mut self, tiling: &Tiling, marks: &Marks, cell: usize) -> bool {
        let ([_, _, columns], mut found) = (tiling.block(cell), [false; 256]);
        for line in tiling.lines_of(cell / tiling.cells.width()) {
            let start = line * tiling.pixels.width();
            marks.for_each_within(start + columns.start..start + columns.end, |_, label| {
                found[label] = true;
            });
        }
        let (mut has_gone, mut count) = (false, 0);
        for (plane, is_found) in self.scribbled.iter_mut().zip(found) {
            has_gone |= std::mem::replace(&mut plane[cell], is_found) && !is_found;
            count += u8::from(is_found);
        }
        self.counts[cell] = count;
        has_gone
    }

    pub(super) fn label_count(&self) -> usize {
        self.scribbled.len()
    }

    /// The cells that hold a scribble of the label.
    pub(super) fn cells_of(&self, label: usize) -> impl Iterator<Item = usize> {
        positions(&self.scribbled[label], |is_scribbled| is_scribbled)
    }

    /// The cells outside the box that hold no scribble.
    pub(super) fn outside(&self) -> impl Iterator<Item = usize> {
        positions(&self.outside, |is_outside| is_outside).filter(|&cell| self.counts[cell] == 0)
    }

    /// For each cell from `first` on: whether it must take one label, and whether that is this one.
    /// A cell that holds several scribbled labels is free.
    #[inline(always)]
    pub(super) fn bonds(
        &self,
        first: usize,
        label: usize,
        background: usize,
    ) -> impl Iterator<Item = (bool, bool)> {
        let marks = self.counts[first..].iter().zip(&self.outside[first..]);
        marks
            .zip(&self.scribbled[label][first..])
            .map(move |((&count, &is_outside), &is_own)| {
                let is_outside = is_outside & (count == 0);
                (
                    is_outside | (count == 1),
                    is_own | is_outside & (label == background),
                )
            })
    }
}

/// For each cell, whether its pixels along some axis fail a test.
fn cells_failing(tiling: &Tiling, test: impl Fn(usize, Range<usize>) -> bool) -> Vec<bool> {
    let [slices, rows, columns]: [Vec<_>; 3] = from_fn(|axis| {
        let fails = |cell| !test(axis, tiling.span(axis, cell..cell + 1));
        (0..tiling.cells.shape[axis]).map(fails).collect()
    });
    let mut cells = Vec::with_capacity(tiling.cells.len());
    for slice in slices {
        for &row in &rows {
            cells.extend(columns.iter().map(|&column| slice | row | column));
        }
    }
    cells
}

/// The cells at the image's border.
pub(super) fn border(cells: &Lattice) -> Vec<usize> {
    let longest = cells.shape.into_iter().max().unwrap_or(1);
    let is_thickness = |axis: usize| cells.is_volume() && cells.shape[axis] * SLAB <= longest;
    let axes: Vec<_> = cells
        .long_axes()
        .filter(|&axis| !is_thickness(axis))
        .collect();
    let is_end =
        |axis, index| axes.contains(&axis) && (index == 0 || index + 1 == cells.shape[axis]);
    let mut border = Vec::new();
    for line in 0..cells.lines() {
        let ([slice, row], start) = (cells.line_place(line), line * cells.width());
        if is_end(0, slice) || is_end(1, row) {
            border.extend(start..start + cells.width());
        } else if is_end(2, 0) {
            border.extend([start, start + cells.width() - 1]);
        }
    }
    border
}

/// How far a label's scribbles lie from the middle of the box or image: 1 at a corner.
pub(super) fn eccentricity(pixels: &Lattice, marks: &Marks, label: usize) -> f32 {
    let frame = marks.frame(pixels);
    let radius = |&pixel: &usize| {
        let place = pixels.place(pixel);
        let along = |axis: usize| {
            let from_start = place[axis] as f32 + 0.5 - frame[axis].start as f32;
            2.0 * from_start / frame[axis].len() as f32 - 1.0
        };
        let squares: f32 = pixels
            .long_axes()
            .map(|axis| along(axis) * along(axis))
            .sum();
        (squares / pixels.long_axes().count() as f32).sqrt()
    };
    let own = marks.sample(label, 256);
    own.iter().map(radius).sum::<f32>() / own.len() as f32
}
