//! A binary Potts problem as the arrays that a user would hold.

use mrfopt::ndarray::{Array3, ArrayD, ArrayView3, ArrayView4, Axis, Slice, Zip};
use mrfopt::{CostValue, Model, ModelError, Pairwise, Workers};

/// The cost of the wrong label at a seed: more than all its edges together.
pub(crate) const SEED_COST: f64 = 10_000.0;

/// A number type for a problem's arrays.
pub trait Cost: CostValue {
    /// `cost`, rounded if the type is an integer.
    fn nearest(cost: f64) -> Self;
}

impl Cost for i32 {
    fn nearest(cost: f64) -> Self {
        cost.round() as Self
    }
}

impl Cost for f64 {
    fn nearest(cost: f64) -> Self {
        cost
    }
}

/// Unary costs with the label axis last, and the weights of each offset.
pub struct GridProblem<T> {
    /// The costs of labels 0 and 1.
    pub unary: ArrayD<T>,
    /// Each offset, with an array over its pairs.
    pub weights: Vec<(Vec<isize>, ArrayD<T>)>,
}

impl<T: Cost> GridProblem<T> {
    /// Weighs each edge by `1 + gain · exp(-β |Ip - Iq|²) / distance`, with `β = 1 / (2 mean |Ip - Iq|²)`.
    ///
    /// `image` is by slice, row, column and channel. With offsets of two axes it has one slice.
    pub(crate) fn with_contrast(
        unary: ArrayD<T>,
        image: ArrayView4<'_, u8>,
        offsets: Vec<Vec<isize>>,
        gain: f64,
    ) -> Self {
        let contrasts: Vec<Array3<u32>> = offsets
            .iter()
            .map(|offset| squared_differences(image, offset))
            .collect();
        let total: u64 = contrasts
            .iter()
            .flatten()
            .map(|&contrast| u64::from(contrast))
            .sum();
        let beta =
            contrasts.iter().map(Array3::len).sum::<usize>() as f64 / (2 * total.max(1)) as f64;
        let weights = offsets
            .into_iter()
            .zip(contrasts)
            .map(|(offset, contrast)| {
                let distance = (offset.iter().map(|step| step * step).sum::<isize>() as f64).sqrt();
                let weights = contrast.mapv(|contrast| {
                    T::nearest(1.0 + gain * (-beta * f64::from(contrast)).exp() / distance)
                });
                let weights = if offset.len() == 2 {
                    weights.remove_axis(Axis(0)).into_dyn()
                } else {
                    weights.into_dyn()
                };
                (offset, weights)
            });
        Self {
            unary,
            weights: weights.collect(),
        }
    }

    /// The number of pixels or voxels.
    pub fn cell_count(&self) -> usize {
        self.unary.len() / 2
    }

    /// Builds the model.
    pub fn model(&self, workers: Workers) -> Result<Model, ModelError> {
        let grid = Model::grid(&self.unary, Pairwise::potts()).workers(workers);
        self.weights
            .iter()
            .fold(grid, |grid, (offset, weights)| {
                grid.offset_weights(offset, weights)
            })
            .build()
    }
}

fn squared_differences(image: ArrayView4<'_, u8>, offset: &[isize]) -> Array3<u32> {
    let steps = [&[0; 3][offset.len()..], offset].concat();
    let ends = |channel: usize, sign: isize| -> ArrayView3<'_, u8> {
        let mut ends = image.index_axis_move(Axis(3), channel);
        ends.slice_each_axis_inplace(|axis| {
            let step = sign * steps[axis.axis.0];
            Slice::from((-step).max(0)..axis.len as isize - step.max(0))
        });
        ends
    };
    let mut sums = Array3::zeros(ends(0, 1).raw_dim());
    for channel in 0..image.len_of(Axis(3)) {
        Zip::from(&mut sums)
            .and(ends(channel, 1))
            .and(ends(channel, -1))
            .for_each(|sum, &first, &second| {
                *sum += u32::from(first.abs_diff(second)).pow(2);
            });
    }
    sums
}
