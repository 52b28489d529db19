//! The marks, as the coarse grid sees them.

use std::array::from_fn;

use super::cells::Tiling;
use super::lanes::positions;
use super::lattice::Lattice;
use super::marks::{CLASSES, Marks};

/// A volume's axis that is this many times shorter than the longest is a slab's thickness. Objects
/// run through a slab, so its two faces are no border.
const SLAB: usize = 4;

/// What is marked in each cell.
#[derive(Clone, Debug)]
pub(super) struct Seeds {
    /// Bit k is set if a pixel of the cell is scribbled with label k.
    scribbled: Vec<u8>,
    /// Whether the cell's centre is outside the box.
    outside: Vec<bool>,
}

impl Seeds {
    pub(super) fn new(tiling: &Tiling, marks: &Marks) -> Self {
        let mut scribbled = vec![0; tiling.cells.len()];
        marks.for_each_within(0..usize::MAX, |pixel, label| {
            scribbled[tiling.cell_of(pixel)] |= 1 << label
        });
        let frame = marks.frame(&tiling.pixels);
        let inside_along = |axis: usize| -> Vec<bool> {
            let spans = (0..tiling.cells.shape[axis]).map(|cell| tiling.span(axis, cell..cell + 1));
            spans
                .map(|s| frame[axis].contains(&s.start.midpoint(s.end)))
                .collect()
        };
        let [slices, rows, columns] = from_fn(inside_along);
        let lines = slices
            .iter()
            .flat_map(|&slice| rows.iter().map(move |&row| slice && row));
        let outside = lines.flat_map(|line| columns.iter().map(move |&column| !(line && column)));
        Self {
            scribbled,
            outside: outside.collect(),
        }
    }

    /// Reads one cell's scribbles again. Returns whether a label has gone from it.
    pub(super) fn update(&mut self, tiling: &Tiling, marks: &Marks, cell: usize) -> bool {
        let ([_, _, columns], mut bits) = (tiling.block(cell), 0);
        for line in tiling.lines_of(cell / tiling.cells.width()) {
            let start = line * tiling.pixels.width();
            marks.for_each_within(start + columns.start..start + columns.end, |_, label| {
                bits |= 1 << label
            });
        }
        std::mem::replace(&mut self.scribbled[cell], bits) & !bits != 0
    }

    /// For each cell, bit k is set if it holds a scribble of label k.
    pub(super) fn scribbled(&self) -> &[u8] {
        &self.scribbled
    }

    /// The cells that hold a scribble of the label.
    pub(super) fn cells_of(&self, label: usize) -> impl Iterator<Item = usize> {
        positions(&self.scribbled, move |bits| bits >> label & 1 == 1)
    }

    /// The cells outside the box that hold no scribble.
    pub(super) fn outside(&self) -> impl Iterator<Item = usize> {
        (0..self.outside.len()).filter(|&cell| self.outside[cell] && self.scribbled[cell] == 0)
    }

    /// The label that a cell must take. A cell that holds several scribbled labels is free.
    #[inline]
    pub(super) fn fixed_label(&self, cell: usize, background: usize) -> Option<usize> {
        match self.scribbled[cell] {
            0 => self.outside[cell].then_some(background),
            bits => bits.is_power_of_two().then_some(bits.ilog2() as usize),
        }
    }
}

/// The data term of a pixel or cell that must take the label.
pub(super) fn forbid_all_but(label: usize) -> [f32; CLASSES] {
    from_fn(|other| if other == label { 0.0 } else { f32::INFINITY })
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

/// For each label, how far its scribbles lie from the middle of the box or image: 1 at a corner.
pub(super) fn eccentricities(pixels: &Lattice, marks: &Marks) -> [f32; CLASSES] {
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
    from_fn(|label| {
        let own = marks.sample(label, 256);
        own.iter().map(radius).sum::<f32>() / own.len() as f32
    })
}
