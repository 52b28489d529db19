//! The connected strokes of a scribble layer, and where in its stroke each pixel lies.

use std::ops::Range;

use rayon::prelude::*;

use super::{
    canvas::Canvas,
    layer::{Layer, Tint},
};

const NEIGHBOURS: [[isize; 2]; 8] = [
    [0, 1],
    [1, 0],
    [1, 1],
    [1, -1],
    [0, -1],
    [-1, 0],
    [-1, -1],
    [-1, 1],
];

/// Where a painted pixel lies in the cross-section of its stroke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// All its neighbours have its tint: the brush's own.
    Plateau,
    /// It is on no slope: the crest of a thin or soft stroke, or a hard edge.
    Ridge,
    /// It is a blend of the tints to both sides of it.
    Slope,
}

/// A painted pixel.
pub(super) struct Dab {
    pub pixel: usize,
    pub tint: Tint,
    pub under: Tint,
    pub place: Place,
    /// How many of its eight neighbours have its tint.
    pub twins: u8,
}

impl Dab {
    pub(super) fn strength(&self) -> f32 {
        self.tint.contrast(self.under)
    }
}

pub(super) struct Strokes {
    pub dabs: Vec<Dab>,
    /// The dabs of each 8-connected stroke within a slice.
    pub ranges: Vec<Range<usize>>,
}

impl Strokes {
    /// Gathers the marked pixels and clears their marks. Tints within `tolerance` count as equal.
    pub(super) fn take(
        layer: &Layer<'_>,
        canvas: &Canvas<'_>,
        marks: &mut [u8],
        tolerance: f32,
    ) -> Self {
        let (mut pixels, mut ranges) = (Vec::new(), Vec::new());
        let mut seed = 0;
        while let Some(skipped) = marks[seed..].iter().position(|&mark| mark != 0) {
            seed += skipped;
            let start = pixels.len();
            marks[seed] = 0;
            pixels.push(seed);
            let mut next = start;
            while let Some(&pixel) = pixels.get(next) {
                for neighbour in NEIGHBOURS.into_iter().filter_map(layer.around(pixel)) {
                    if std::mem::take(&mut marks[neighbour]) != 0 {
                        pixels.push(neighbour);
                    }
                }
                next += 1;
            }
            ranges.push(start..next);
        }
        let dab = |&pixel: &usize| {
            let tint = layer.tint(pixel);
            let neighbours = NEIGHBOURS.into_iter().filter_map(layer.around(pixel));
            let twins = neighbours
                .filter(|&n| layer.tint(n).contrast(tint) <= tolerance)
                .count();
            // The far reach finds the gentle slope of a wide, soft brush.
            let place = match (on_slope(layer, pixel, &[1, 4], tolerance), twins) {
                (true, _) => Place::Slope,
                (false, 8) => Place::Plateau,
                (false, _) => Place::Ridge,
            };
            Dab {
                pixel,
                tint,
                under: canvas.under(pixel),
                place,
                twins: twins as u8,
            }
        };
        Self {
            dabs: pixels.par_iter().map(dab).collect(),
            ranges,
        }
    }
}

/// Whether, in some direction and at one of the `reaches`, the pixel's tint lies between the tints
/// to both sides of it and differs from each by more than `tolerance`.
pub(super) fn on_slope(layer: &Layer<'_>, pixel: usize, reaches: &[isize], tolerance: f32) -> bool {
    let (tint, around) = (layer.tint(pixel), layer.around(pixel));
    let step = |offset| {
        let other = layer.tint(around(offset)?);
        (other.contrast(tint) > tolerance).then(|| other - tint)
    };
    let is_between = |[down, right]: [isize; 2]| {
        let (ahead, behind) = (step([down, right])?, step([-down, -right])?);
        Some(ahead.dot(behind) < -0.7 * ahead.length() * behind.length())
    };
    reaches.iter().any(|reach| {
        let mut offsets = NEIGHBOURS[..4]
            .iter()
            .map(|offset| offset.map(|o| o * reach));
        offsets.any(|offset| is_between(offset) == Some(true))
    })
}
