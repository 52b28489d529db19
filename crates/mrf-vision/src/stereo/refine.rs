//! From labels to disparities, whole or refined.

use mrf_core::{Label, Model, ModelError, Workers, vectorized};
use ndarray::Array2;

use super::StereoOptions;

/// No refinement is larger, so rounding gives the label back, also after a PNG's 1/256 steps.
const LARGEST_CHANGE: f32 = 0.49;
/// Estimates are averaged within this many rows and columns.
const REACH: usize = 3;

/// The disparities that `labels` stand for in the `model` of a [`Pair`](super::Pair).
pub fn disparities(
    model: &Model,
    labels: &[Label],
    options: &StereoOptions,
    workers: Workers,
) -> Result<Array2<f32>, ModelError> {
    let unfit = || ModelError::Inconsistent("the labels are not those of a stereo model".into());
    let shape = <[usize; 2]>::try_from(model.shape()).map_err(|_| unfit())?;
    if labels.len() != model.variable_count()
        || labels.iter().max() >= Some(&(model.label_count() as Label))
    {
        return Err(unfit());
    }
    let mut values = Vec::from_iter(labels.iter().map(|&label| label as f32));
    if options.subpixel {
        refine(model, &mut values, shape[1], workers);
    }
    values
        .iter_mut()
        .for_each(|value| *value += options.min_disparity as f32);
    Array2::from_shape_vec(shape, values).map_err(|_| unfit())
}

/// One pixel's fit is noisy, so those of its neighbours on the same surface are averaged.
fn refine(model: &Model, labels: &mut [f32], columns: usize, workers: Workers) {
    let mut fits = labels.to_vec();
    workers.for_each(fits.chunks_mut(columns).enumerate(), |(row, fits)| {
        for (pixel, fit) in (row * columns..).zip(fits) {
            *fit += tip(model, pixel, *fit as usize);
        }
    });
    workers.for_each(labels.chunks_mut(columns).enumerate(), |(row, labels)| {
        vectorized(
            #[inline(always)]
            || {
                let (mut sums, mut counts) = (vec![0.0; columns], vec![0.0f32; columns]);
                let near = fits
                    .chunks(columns)
                    .take(row + REACH + 1)
                    .skip(row.saturating_sub(REACH));
                for fits in near {
                    for shift in 0..=2 * REACH {
                        let (own, other) =
                            (REACH.saturating_sub(shift), shift.saturating_sub(REACH));
                        let (own, other) = (own.min(columns), other.min(columns));
                        let totals = sums[own..].iter_mut().zip(&mut counts[own..]);
                        for (((sum, count), label), fit) in
                            totals.zip(&labels[own..]).zip(&fits[other..])
                        {
                            let share = if (fit - label).abs() <= 1.5 { 1.0 } else { 0.0 };
                            *sum += share * (fit - label);
                            *count += share;
                        }
                    }
                }
                for ((label, sum), count) in labels.iter_mut().zip(sums).zip(counts) {
                    *label += (sum / count).clamp(-LARGEST_CHANGE, LARGEST_CHANGE);
                }
            },
        );
    });
}

/// Where a V through the unary costs around `label` has its tip, at most half a label away.
fn tip(model: &Model, pixel: usize, label: usize) -> f32 {
    if label == 0 || label + 1 == model.label_count() {
        return 0.0;
    }
    let first = pixel * model.label_count() + label - 1;
    let [before, own, after] = [0, 1, 2].map(|step| model.unary().get(first + step) as f32);
    let slope = (before.max(after) - own).max(1.0);
    (0.5 * (before - after) / slope).clamp(-0.5, 0.5)
}
