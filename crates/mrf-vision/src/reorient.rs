//! Swapping and reversing the axes of a picture or volume.

use rayon::prelude::*;

use crate::{Sample, Samples, with_samples};

/// Axis `i` of the result runs along axis `source[i]` of the input, backwards if `reversed[i]`.
///
/// The axes are (slices, rows, columns); a picture counts as one slice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reorientation {
    pub source: [usize; 3],
    pub reversed: [bool; 3],
}

/// A shape with a leading 1 if it is that of a picture.
pub(crate) fn as_volume(shape: &[usize]) -> [usize; 3] {
    let mut volume = [1; 3];
    volume[3 - shape.len()..].copy_from_slice(shape);
    volume
}

/// The shape of an [`Image`](crate::Image): a single slice is a picture.
pub(crate) fn without_single_slice(volume: &[usize; 3]) -> &[usize] {
    &volume[usize::from(volume[0] == 1)..]
}

impl Reorientation {
    pub(crate) const NONE: Self = Self {
        source: [0, 1, 2],
        reversed: [false; 3],
    };

    /// What a viewer does for this value of the Exif and TIFF tag `Orientation`.
    pub(crate) fn from_tag(value: u32) -> Self {
        let transposed = matches!(value, 5..=8);
        Self {
            source: if transposed { [0, 2, 1] } else { [0, 1, 2] },
            reversed: [
                false,
                matches!(value, 3 | 4 | 7 | 8),
                matches!(value, 2 | 3 | 6 | 7),
            ],
        }
    }

    /// Viewers show a picture with missing or damaged Exif data as it is stored.
    pub(crate) fn from_exif(chunk: Option<&[u8]>) -> Self {
        let tag = chunk.and_then(|chunk| {
            let mut reader = exif::Reader::new();
            let parsed = reader.continue_on_error(true).read_raw(chunk.to_vec());
            let fields = parsed.or_else(|e| e.distill_partial_result(|_| ())).ok()?;
            let field = fields.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?;
            field.value.get_uint(0)
        });
        tag.map_or(Self::NONE, Self::from_tag)
    }

    /// Puts one value per axis, such as a shape or a spacing, in the new order.
    pub(crate) fn permute<T: Copy>(self, per_axis: [T; 3]) -> [T; 3] {
        self.source.map(|axis| per_axis[axis])
    }

    pub(crate) fn apply(self, samples: &Samples, shape: [usize; 3]) -> Samples {
        with_samples!(samples, values => self.gather(values, shape).into())
    }

    fn gather<T: Sample>(self, values: &[T], shape: [usize; 3]) -> Vec<T> {
        let channels = values.len() / shape.iter().product::<usize>();
        let strides = self.permute([shape[1] * shape[2], shape[2], 1]);
        let shape = self.permute(shape);
        let offset = |axis: usize, index: usize| {
            let backwards = shape[axis] - 1 - index;
            channels
                * strides[axis]
                * if self.reversed[axis] {
                    backwards
                } else {
                    index
                }
        };
        let columns: Vec<_> = (0..shape[2]).map(|column| offset(2, column)).collect();
        let mut result = vec![T::zeroed(); values.len()];
        // Tiles keep both sides of a transposition in the cache.
        const TILE: usize = 32;
        let row_length = shape[2] * channels;
        let bands = result.par_chunks_mut(TILE * row_length).enumerate();
        bands.for_each(|(band, rows)| {
            for (tile, columns) in columns.chunks(TILE).enumerate() {
                for (line, row) in (band * TILE..).zip(rows.chunks_mut(row_length)) {
                    let source = &values[offset(0, line / shape[1]) + offset(1, line % shape[1])..];
                    let pixels = row[tile * TILE * channels..].chunks_exact_mut(channels);
                    for (pixel, &column) in pixels.zip(columns) {
                        copy_pixel(pixel, &source[column..]);
                    }
                }
            }
        });
        result
    }
}

/// A copy of constant length is inlined.
#[inline(always)]
fn copy_pixel<T: Copy>(target: &mut [T], source: &[T]) {
    match target.len() {
        1 => target[0] = source[0],
        3 => target.copy_from_slice(&source[..3]),
        channels => target.copy_from_slice(&source[..channels]),
    }
}
