//! Disparities against the truth.

use ndarray::{Array2, ArrayView2, Zip};

use super::PairError;

/// The true disparities of the pixels that are scored. There is at least one.
#[derive(Clone, Debug)]
pub struct Truth(Array2<f32>);

/// How far disparities are from the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The number of pixels scored.
    pub pixels: usize,
    /// The share of them, from 0 to 1, that are off by more than 1.
    pub bad_1: f64,
    /// The share that are off by more than 2.
    pub bad_2: f64,
    /// The mean absolute error, in pixels.
    pub mean_error: f64,
}

impl Truth {
    /// The truth for pictures of `shape`. Only finite disparities count, and only `visible` ones.
    pub fn new(
        shape: [usize; 2],
        mut disparity: Array2<f32>,
        visible: Option<ArrayView2<'_, bool>>,
    ) -> Result<Self, PairError> {
        check_size("the truth", disparity.dim().into(), shape)?;
        if let Some(visible) = visible {
            check_size("the mask of visible pixels", visible.dim().into(), shape)?;
            disparity.zip_mut_with(&visible, |value, &is_visible| {
                *value = if is_visible { *value } else { f32::NAN };
            });
        }
        let is_known = disparity.iter().any(|value| value.is_finite());
        is_known
            .then_some(Self(disparity))
            .ok_or(PairError::NoTruth)
    }

    /// Scores `disparity`. A pixel without a finite one counts as bad.
    pub fn score(&self, disparity: ArrayView2<'_, f32>) -> Result<Score, PairError> {
        check_size("the truth", self.0.dim().into(), disparity.dim().into())?;
        let (mut pixels, mut good, mut sum) = (0, [0usize; 2], 0.0);
        Zip::from(&self.0)
            .and(disparity)
            .for_each(|&truth, &found| {
                if truth.is_finite() {
                    let error = f64::from((found - truth).abs());
                    pixels += 1;
                    good[0] += usize::from(error <= 1.0);
                    good[1] += usize::from(error <= 2.0);
                    sum += error;
                }
            });
        let [bad_1, bad_2] = good.map(|good| (pixels - good) as f64 / pixels as f64);
        Ok(Score {
            pixels,
            bad_1,
            bad_2,
            mean_error: sum / pixels as f64,
        })
    }
}

fn check_size(
    what: &'static str,
    found: [usize; 2],
    expected: [usize; 2],
) -> Result<(), PairError> {
    (found == expected)
        .then_some(())
        .ok_or(PairError::TruthSize {
            what,
            found,
            expected,
        })
}
