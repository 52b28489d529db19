//! A grey or RGB file seen as colours that mix linearly.

use std::ops::{Add, Mul, Sub};

use crate::{ImageFile, Paint, Sample, Samples, with_samples};

/// Red, green and blue, each times the opacity, and the opacity. White is 1.
///
/// A soft edge of a stroke then lies on the line from what is under it to the brush's tint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tint(pub [f32; 4]);

impl Tint {
    pub(super) const CLEAR: Self = Self([0.0; 4]);
    pub(super) const BLACK: Self = Self([0.0, 0.0, 0.0, 1.0]);

    pub(super) fn dot(self, other: Self) -> f32 {
        (0..4).map(|i| self.0[i] * other.0[i]).sum()
    }

    pub(super) fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// The largest difference in any channel.
    pub(super) fn contrast(self, other: Self) -> f32 {
        let [r, g, b, a] = (self - other).0.map(f32::abs);
        r.max(g).max(b.max(a))
    }
}

impl Add for Tint {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }
}

impl Sub for Tint {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] - other.0[i]))
    }
}

impl Mul<f32> for Tint {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self(self.0.map(|value| value * factor))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub file: &'a ImageFile,
    grey: bool,
    white: f32,
    rows: usize,
    columns: usize,
}

impl<'a> Layer<'a> {
    /// `None` if the file is neither grey nor RGB.
    pub(super) fn new(file: &'a ImageFile) -> Option<Self> {
        let image = file.image();
        let &[rows, columns] = image.shape().last_chunk()?;
        matches!(image.channels(), 1 | 3).then(|| Self {
            file,
            grey: image.channels() == 1,
            white: image.samples().full_scale(),
            rows,
            columns,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.file.image().pixel_count()
    }

    #[inline]
    pub(super) fn paint(&self, pixel: usize) -> Paint {
        with_samples!(self.file.image().samples(), values => if self.grey {
            Paint::Value(values[pixel].to_f32())
        } else {
            Paint::Colour(values.as_chunks().0[pixel].map(Sample::to_f32))
        })
    }

    #[inline]
    pub(super) fn tint(&self, pixel: usize) -> Tint {
        let alpha = self.file.alpha.as_ref();
        let alpha = alpha.map_or(1.0, |alpha| alpha.get(pixel) / self.white);
        let [r, g, b] = self
            .paint(pixel)
            .rgb()
            .map(|value| value / self.white * alpha);
        Tint([r, g, b, alpha])
    }

    /// A function from an offset in (rows, columns) to the pixel there, if the slice has one.
    pub(super) fn around(&self, pixel: usize) -> impl Fn([isize; 2]) -> Option<usize> + use<> {
        let Self { rows, columns, .. } = *self;
        let (row, column) = (pixel / columns % rows, pixel % columns);
        move |[down, right]| {
            let inside =
                row.wrapping_add_signed(down) < rows && column.wrapping_add_signed(right) < columns;
            inside.then(|| pixel.wrapping_add_signed(down * columns as isize + right))
        }
    }

    /// Whether the values are class numbers, not shades that a brush could have blended.
    pub(super) fn holds_labels(&self) -> bool {
        // Greys up to here are too dark to draw with.
        const HIGHEST_8_BIT_LABEL: u8 = 63;
        let storage = &self.file.storage;
        let plain = self.grey && self.file.alpha.is_none() && !storage.lossy;
        plain
            && match self.file.image().samples() {
                _ if storage.nifti.is_some() => true,
                Samples::U8(values) => values.iter().copied().max() <= Some(HIGHEST_8_BIT_LABEL),
                Samples::U16(values) => values.iter().copied().max() < Some(1 << 12),
                Samples::I16(_) | Samples::F32(_) => true,
            }
    }
}
