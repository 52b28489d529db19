//! The weights of the edges: low where the blurred picture changes by more than its noise explains.
//!
//! All planes share them, so an edge in one colour keeps the others sharp too. In a hole the changes
//! are filled in from its rim, so that outlines go on into it.

use mrf_core::{Workers, vectorized};

use super::blur::blur;
use super::fill::fill;
use super::{Frame, Levels};
use crate::samples::nearest_integer;

/// The weight in a flat part, and the least that a flat part of a hole gets.
pub(super) const FULL_WEIGHT: f32 = 255.0;
const LEAST_HOLE_WEIGHT: f32 = 64.0;
/// The change that halves a weight, in deviations of the noise.
const EDGE_CONTRAST: f32 = 0.45;
/// A hole is weighted as if the noise were at least this share of the picture's range.
const LEAST_HOLE_NOISE: f32 = 0.025;
/// The deviations of the blur before changes are taken, and of the one over their squares.
const PICTURE_BLUR: f32 = 0.8;
const CHANGE_BLUR: f32 = 0.6;
/// What a change of colour counts, beside one of brightness.
const CHROMA_SHARE: f32 = 0.5;
/// The rows of a band, and those beyond it that the two blurs and the differences reach.
const ROWS: usize = 64;
const HALO: usize = 5;

/// The framed weights of the edges down and to the right. `noise` is in the units of the samples.
pub(super) fn of_edges(
    planes: &[Vec<f32>],
    levels: &Levels,
    frame: &Frame,
    noise: f32,
    workers: Workers,
) -> [Vec<u8>; 2] {
    let (rows, columns) = (frame.rows, frame.columns);
    let hole_noise = noise
        .max(LEAST_HOLE_NOISE * levels.span())
        .max(f32::MIN_POSITIVE);
    let share = (noise / hole_noise).min(1.0);
    // The weight in a flat part, and how quickly it falls. A hole must not blur a clean rim.
    let outside = (FULL_WEIGHT, (share * EDGE_CONTRAST).powi(-2).min(1e12));
    let inside = (
        LEAST_HOLE_WEIGHT.max(share * FULL_WEIGHT),
        EDGE_CONTRAST.powi(-2),
    );

    let changes = changes(planes, levels, frame, hole_noise, workers);
    let weights = workers.map(
        changes.into_iter().zip([columns, 1]),
        |(mut changes, step)| {
            let ends = frame
                .inside(&frame.known)
                .iter()
                .zip(&frame.known[frame.margin() + step..]);
            let known = Vec::from_iter(ends.map(|(own, other)| own & other));
            fill(&mut changes, &known, columns);
            let mut weights = frame.zeros();
            vectorized(
                #[inline(always)]
                || {
                    for ((weight, change), &known) in frame
                        .inside_mut(&mut weights)
                        .iter_mut()
                        .zip(&changes)
                        .zip(&known)
                    {
                        let (full, sharpness) = if known != 0 { outside } else { inside };
                        *weight = nearest_integer(full / (1.0 + sharpness * change)).max(1) as u8;
                    }
                },
            );
            weights
        },
    );
    let [mut down, mut right]: [_; 2] = weights.try_into().expect("there are two axes");
    frame.inside_mut(&mut down)[(rows - 1) * columns..].fill(0);
    frame
        .inside_mut(&mut right)
        .chunks_mut(columns)
        .for_each(|row| row[columns - 1] = 0);
    [down, right]
}

/// The squared change from each pixel down and to the right, in units of `noise`.
fn changes(
    planes: &[Vec<f32>],
    levels: &Levels,
    frame: &Frame,
    noise: f32,
    workers: Workers,
) -> [Vec<f32>; 2] {
    let (rows, columns) = (frame.rows, frame.columns);
    let [mut down, mut right] = [(); 2].map(|()| vec![0.0; rows * columns]);
    let bands = down
        .chunks_mut(ROWS * columns)
        .zip(right.chunks_mut(ROWS * columns));
    workers.for_each(bands.enumerate(), |(band, (down, right))| {
        vectorized(
            #[inline(always)]
            || {
                let top = band * ROWS;
                let (first, end) = (top.saturating_sub(HALO), (top + ROWS + HALO).min(rows));
                let mut changes = [(); 2].map(|()| vec![0.0; (end - first) * columns]);
                for (index, plane) in planes.iter().enumerate() {
                    let mut guide = frame.inside(plane)[first * columns..end * columns].to_vec();
                    blur(&mut guide, columns, PICTURE_BLUR);
                    let share = if levels.is_chroma(index) {
                        CHROMA_SHARE
                    } else {
                        1.0
                    };
                    let gain = (share.sqrt() / (noise * levels.gain(index))).min(1e6);
                    add_changes(&mut changes[0], &guide, columns, gain);
                    for (changes, guide) in
                        changes[1].chunks_mut(columns).zip(guide.chunks(columns))
                    {
                        add_changes(changes, guide, 1, gain);
                    }
                }
                for (band, changes) in [down, right].into_iter().zip(&mut changes) {
                    blur(changes, columns, CHANGE_BLUR);
                    band.copy_from_slice(&changes[(top - first) * columns..][..band.len()]);
                }
            },
        );
    });
    [down, right]
}

#[inline(always)]
fn add_changes(changes: &mut [f32], guide: &[f32], step: usize, gain: f32) {
    for ((change, own), other) in changes.iter_mut().zip(guide).zip(&guide[step..]) {
        *change += (gain * (own - other)).powi(2);
    }
}
