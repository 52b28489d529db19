//! Disparities in colour.

use ndarray::ArrayView2;

use super::StereoOptions;
use crate::{Image, ImageError, Sample};

/// An 8-bit picture that runs from dark blue at the lowest disparity of `options` to dark red at the
/// highest, in the Turbo colours.
pub fn preview(
    disparity: ArrayView2<'_, f32>,
    options: &StereoOptions,
) -> Result<Image, ImageError> {
    let colours: [_; 256] =
        std::array::from_fn(|step| colorous::TURBO.eval_rational(step, 256).as_array());
    let [lowest, highest] = options.range().map(|end| end as f32);
    let gain = 255.0 / (highest - lowest).max(1.0);
    let colour = |value: &f32| colours[usize::from(u8::from_f32((value - lowest) * gain))];
    let pixels = Vec::from_iter(disparity.iter().map(colour));
    Image::new(disparity.shape(), 3, pixels.into_flattened())
}
