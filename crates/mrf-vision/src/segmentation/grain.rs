//! The grain of a picture's cells: how strong and how fine their texture is, and which way it runs.

use std::array::from_fn;

use mrf_core::{Workers, vectorized};

use super::cells::Tiling;
use super::colour::{ColourSpace, Colours, Feature};
use super::lanes::{ln, max, min};
use crate::Image;

/// A slope below this share of the typical range is no texture.
const SLOPE_FLOOR: f32 = 0.005;
/// The same for the alternation of single pixels.
const CHECKER_FLOOR: f32 = 0.0034;
/// A slope below this has no direction.
const DIRECTION_FLOOR: f32 = 0.038;
/// The weights of strength, fineness and direction.
const STRENGTH_GAIN: f32 = 0.11;
const FINENESS_GAIN: f32 = 0.24;
const DIRECTION_GAIN: f32 = 0.13;

/// The slope, the alternation, and the three products of the slope's parts.
const MEASURES: usize = 5;

/// For each cell and its neighbours: the logarithm of the slope of brightness, that of the share
/// which alternates from pixel to pixel, and the two coordinates of the structure tensor's direction.
pub(super) fn grain(
    tiling: &Tiling,
    image: &Image,
    space: &ColourSpace,
    workers: Workers,
) -> Vec<Feature> {
    let cells = &tiling.cells;
    let mut means = vec![[0.0; MEASURES]; cells.len()];
    let task_lines = cells.lines().div_ceil(16);
    let tasks = means.chunks_mut(task_lines * cells.width()).enumerate();
    workers.for_each(tasks, |(task, out)| {
        average(tiling, image, space, task * task_lines, out);
    });
    let [slope, checker, xx, yy, xy] = from_fn(|measure| {
        let mut plane: Vec<_> = means.iter().map(|mean| mean[measure]).collect();
        cells.blur(&mut plane, 1);
        plane
    });
    let mut features = vec![[0.0; 4]; cells.len()];
    for (cell, feature) in features.iter_mut().enumerate() {
        // Neighbours only lower a measure, or an outline would give grain to the ground beside it.
        let own = means[cell];
        let (slope, checker) = (min(slope[cell], own[0]), min(checker[cell], own[1]));
        let power = max(xx[cell] + yy[cell], f32::MIN_POSITIVE);
        let kept = min(power, own[2] + own[3]);
        let trace = kept + DIRECTION_FLOOR * DIRECTION_FLOOR;
        let direction = DIRECTION_GAIN * (kept / power) / trace;
        *feature = [
            STRENGTH_GAIN * ln(slope + SLOPE_FLOOR),
            FINENESS_GAIN * (ln(checker + CHECKER_FLOOR) - 0.5 * ln(trace)),
            direction * (xx[cell] - yy[cell]),
            direction * 2.0 * xy[cell],
        ];
    }
    features
}

/// Writes the mean measures of some lines of cells, from `first` on.
fn average(
    tiling: &Tiling,
    image: &Image,
    space: &ColourSpace,
    first: usize,
    out: &mut [[f32; MEASURES]],
) {
    let width = tiling.pixels.width();
    // Each line gets one more pixel, and the picture one more line, by mirroring.
    let read = |line: usize, out: &mut Colours| {
        space.read(image, line * width..(line + 1) * width, out);
        let mirrored = out.0[0][width.saturating_sub(2)];
        out.0[0].push(mirrored);
    };
    let start = tiling
        .block(first * tiling.cells.width())
        .map(|span| span.start);
    let before = (tiling.pixels.index(start) / width).abs_diff(1);
    let [mut above, mut here]: [Colours; 2] = Default::default();
    read(before.min(tiling.pixels.lines() - 1), &mut here);

    let mut sums: [_; MEASURES] = from_fn(|_| vec![0.0; width]);
    for (cell_line, out) in (first..).zip(out.chunks_mut(tiling.cells.width())) {
        sums.iter_mut().for_each(|sums| sums.fill(0.0));
        let mut lines = 0;
        for line in tiling.lines_of(cell_line) {
            std::mem::swap(&mut above, &mut here);
            read(line, &mut here);
            vectorized(
                #[inline(always)]
                || accumulate(&above.0[0], &here.0[0], &mut sums),
            );
            lines += 1;
        }
        for (cell, means) in out.iter_mut().enumerate() {
            let columns = tiling.span(2, cell..cell + 1);
            let share = 1.0 / (lines * columns.len()) as f32;
            *means = from_fn(|i| sums[i][columns.clone()].iter().sum::<f32>() * share);
        }
    }
}

/// Adds the measures of each square of four pixels in two lines.
#[inline(always)]
fn accumulate(above: &[f32], below: &[f32], sums: &mut [Vec<f32>; MEASURES]) {
    let count = above.len() - 1;
    let (a, b) = (&above[..count], &above[1..=count]);
    let (c, d) = (&below[..count], &below[1..=count]);
    let [slope, checker, xx, yy, xy] = sums.each_mut().map(|sums| &mut sums[..count]);
    for i in 0..count {
        let (upper, lower) = (b[i] - a[i], d[i] - c[i]);
        let (x, y) = (upper + lower, (c[i] - a[i]) + (d[i] - b[i]));
        slope[i] += 0.5 * (x.abs() + y.abs());
        checker[i] += (upper - lower).abs();
        xx[i] += x * x;
        yy[i] += y * y;
        xy[i] += x * y;
    }
}
