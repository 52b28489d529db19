//! Binary Potts problems whose weights follow an image's contrast.

use mrfopt::ndarray::{Array3, ArrayD, ArrayView3, ArrayView4, Axis, Slice, Zip};

use crate::problem::potts;
use crate::{Cost, Edges, Problem};

/// The cost of the wrong label at a seed: more than all its edges together.
pub(crate) const SEED_COST: f64 = 10_000.0;

/// Weighs each edge by `1 + gain · exp(-β |Ip - Iq|²) / distance`, with `β = 1 / (2 mean |Ip - Iq|²)`.
///
/// `image` is by slice, row, column and channel. With offsets of two axes it has one slice.
pub(crate) fn with_contrast<T: Cost>(
    unary: ArrayD<T>,
    image: ArrayView4<'_, u8>,
    offsets: Vec<Vec<isize>>,
    gain: f64,
) -> Problem<T> {
    let contrasts: Vec<Array3<u32>> = offsets
        .iter()
        .map(|offset| squared_differences(image, offset))
        .collect();
    let sum = |contrast: &Array3<u32>| contrast.fold(0, |sum, &one| sum + u64::from(one));
    let total: u64 = contrasts.iter().map(sum).sum();
    let beta = contrasts.iter().map(Array3::len).sum::<usize>() as f64 / (2 * total.max(1)) as f64;
    let highest = image.len_of(Axis(3)) as u32 * 255 * 255;
    let weights = offsets
        .into_iter()
        .zip(contrasts)
        .map(|(offset, contrast)| {
            let distance = (offset.iter().map(|step| step * step).sum::<isize>() as f64).sqrt();
            let weight =
                |contrast| T::nearest(1.0 + gain * (-beta * f64::from(contrast)).exp() / distance);
            let by_contrast = Vec::from_iter((0..=highest).map(weight));
            let weights = contrast.mapv(|contrast| by_contrast[contrast as usize]);
            let weights = if offset.len() == 2 {
                weights.remove_axis(Axis(0)).into_dyn()
            } else {
                weights.into_dyn()
            };
            (offset, weights)
        });
    Problem {
        unary,
        pairwise: potts(2),
        edges: Edges::Grid(weights.collect()),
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
