//! A picture or a volume in memory.

use ndarray::{ArrayView, Dimension};

use crate::{Sample, Samples};

/// A picture of (rows, columns) or a volume of (slices, rows, columns), in C order.
///
/// It has at least one pixel and one channel, every sample is finite, and every spacing is positive.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    shape: Vec<usize>,
    channels: usize,
    samples: Samples,
    spacing: Vec<f64>,
}

/// Why some numbers do not make an [`Image`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageError {
    /// The shape is not that of a picture or a volume, or is empty.
    #[error(
        "an image has 2 or 3 spatial axes and at least one pixel and channel, \
         but the shape is {shape:?} with {channels} channels"
    )]
    Shape {
        /// The spatial shape given.
        shape: Vec<usize>,
        /// The number of channels given.
        channels: usize,
    },
    /// The number of samples does not fit the shape.
    #[error("{samples} samples do not fill the shape {shape:?} with {channels} channels")]
    SampleCount {
        /// The spatial shape given.
        shape: Vec<usize>,
        /// The number of channels given.
        channels: usize,
        /// The number of samples given.
        samples: usize,
    },
    /// A sample is NaN or infinite.
    #[error("the sample at {}, channel {channel}, is {value}", describe_place(.place))]
    NotFinite {
        /// The first such pixel's index along each spatial axis.
        place: Vec<usize>,
        /// The channel, counted from 0.
        channel: usize,
        /// The sample.
        value: f32,
    },
    /// The spacing is not one positive number per axis.
    #[error("the spacing must be {axes} positive numbers, one per axis, but is {spacing:?}")]
    Spacing {
        /// The spacing given.
        spacing: Vec<f64>,
        /// The number of spatial axes.
        axes: usize,
    },
}

impl Image {
    /// Takes over samples in C order with interleaved channels. The spacing is 1 along each axis.
    pub fn new(
        shape: &[usize],
        channels: usize,
        samples: impl Into<Samples>,
    ) -> Result<Self, ImageError> {
        let (shape, samples) = (shape.to_vec(), samples.into());
        if !(2..=3).contains(&shape.len()) || shape.contains(&0) || channels == 0 {
            return Err(ImageError::Shape { shape, channels });
        }
        let expected = shape.iter().try_fold(channels, |n, &s| n.checked_mul(s));
        if expected != Some(samples.len()) {
            return Err(ImageError::SampleCount {
                shape,
                channels,
                samples: samples.len(),
            });
        }
        if let Samples::F32(values) = &samples
            && let Some(index) = first_not_finite(values)
        {
            return Err(ImageError::NotFinite {
                place: mrf_core::coordinates(&shape, index / channels),
                channel: index % channels,
                value: values[index],
            });
        }
        Ok(Self {
            spacing: vec![1.0; shape.len()],
            shape,
            channels,
            samples,
        })
    }

    /// Copies a one-channel array of (rows, columns) or (slices, rows, columns), of any stride.
    pub fn from_grey<T: Sample, D: Dimension>(
        array: ArrayView<'_, T, D>,
    ) -> Result<Self, ImageError> {
        Self::new(array.shape(), 1, in_c_order(&array))
    }

    /// Copies an array whose last axis is the channel, of any stride.
    pub fn from_channels<T: Sample, D: Dimension>(
        array: ArrayView<'_, T, D>,
    ) -> Result<Self, ImageError> {
        let (&channels, shape) = array.shape().split_last().unwrap_or((&0, &[]));
        Self::new(shape, channels, in_c_order(&array))
    }

    /// Sets the distance between neighbouring pixels along each axis of [`shape`](Self::shape).
    pub fn with_spacing(mut self, spacing: &[f64]) -> Result<Self, ImageError> {
        let (spacing, axes) = (spacing.to_vec(), self.shape.len());
        if spacing.len() != axes || !spacing.iter().all(|s| s.is_finite() && *s > 0.0) {
            return Err(ImageError::Spacing { spacing, axes });
        }
        self.spacing = spacing;
        Ok(self)
    }

    /// (rows, columns) or (slices, rows, columns).
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of pixels or voxels.
    pub fn pixel_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The number of samples per pixel. An image read from a file has no alpha channel among them.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// All samples, in C order with interleaved channels.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The distance between neighbouring pixels along each axis, in any one unit.
    pub fn spacing(&self) -> &[f64] {
        &self.spacing
    }
}

fn in_c_order<T: Copy, D: Dimension>(array: &ArrayView<'_, T, D>) -> Vec<T> {
    match array.as_slice() {
        Some(values) => values.to_vec(),
        None => array.iter().copied().collect(),
    }
}

fn first_not_finite(values: &[f32]) -> Option<usize> {
    // A fold without an early exit is vectorised; the search runs only on bad input.
    let all_finite = values.iter().fold(true, |all, v| all & v.is_finite());
    if all_finite {
        return None;
    }
    values.iter().position(|v| !v.is_finite())
}

/// "row 3, column 4", with the slice in front for a volume.
pub(crate) fn describe_place(place: &[usize]) -> String {
    let names = ["column", "row", "slice"].iter().take(place.len()).rev();
    let parts: Vec<_> = names.zip(place).map(|(n, i)| format!("{n} {i}")).collect();
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, array, s};

    use super::*;

    #[test]
    fn any_stride_gives_c_order() {
        let array = array![[1u8, 2, 3], [4, 5, 6]];
        let transposed = Image::from_grey(array.t()).unwrap();
        assert_eq!(transposed.shape(), [3, 2]);
        assert_eq!(transposed.samples(), &Samples::U8(vec![1, 4, 2, 5, 3, 6]));
        let reversed = Image::from_grey(array.slice(s![.., ..;-2])).unwrap();
        assert_eq!(reversed.samples(), &Samples::U8(vec![3, 1, 6, 4]));
    }

    #[test]
    fn nan_is_refused_with_its_place() {
        let mut array = Array3::<f32>::zeros((4, 5, 3));
        array[[2, 3, 1]] = f32::NAN;
        let message = |result: Result<Image, ImageError>| result.unwrap_err().to_string();
        assert_eq!(
            message(Image::from_channels(array.view())),
            "the sample at row 2, column 3, channel 1, is NaN"
        );
        assert_eq!(
            message(Image::from_grey(array.view())),
            "the sample at slice 2, row 3, column 1, channel 0, is NaN"
        );
    }

    #[test]
    fn bad_shapes_and_spacings_are_refused() {
        for shape in [&[4][..], &[0, 4], &[1, 1, 2, 2], &[3, 2], &[usize::MAX, 4]] {
            assert!(Image::new(shape, 1, vec![0u8; 4]).is_err(), "{shape:?}");
        }
        let image = Image::new(&[2, 2], 1, vec![0u8; 4]).unwrap();
        for spacing in [&[1.0][..], &[1.0, 0.0], &[f64::NAN, 1.0]] {
            assert!(image.clone().with_spacing(spacing).is_err(), "{spacing:?}");
        }
    }
}
