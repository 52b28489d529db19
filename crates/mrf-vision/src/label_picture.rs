//! A grid's labelling as a grey PNG, whose pixel values are the labels.

use std::io::Write;
use std::path::Path;

use mrf_core::{Destination, Label};
use ndarray::{Array2, ArrayView2};

use crate::write::{Picture, encode_png};
use crate::{ReadError, ReadFault, Samples, WriteError, WriteFault, read_image};

/// Writes 8 bits a pixel if all labels are below 256, and else 16. On an error the file is as it was.
pub fn write_label_png(path: &Path, labels: ArrayView2<'_, Label>) -> Result<(), WriteError> {
    let write = || {
        let samples = match labels.iter().max() {
            None => return Err(WriteFault::Unfit("PNG cannot hold an empty grid; use .npy")),
            Some(..=0xff) => Samples::U8(labels.iter().map(|&label| label as u8).collect()),
            Some(..=0xffff) => Samples::U16(labels.iter().map(|&label| label as u16).collect()),
            _ => {
                return Err(WriteFault::Unfit(
                    "PNG holds no label above 65535; use .npy",
                ));
            }
        };
        let bytes = encode_png(Picture {
            shape: [1, labels.nrows(), labels.ncols()],
            spacing: Vec::new(),
            channels: 1,
            has_alpha: false,
            samples,
            palette: None,
        })?;
        Ok(Destination::new(path)?
            .stage(|file| file.write_all(&bytes))?
            .commit()?)
    };
    write().map_err(|fault| WriteError::new(path, fault))
}

/// Reads a grey picture of 8 or 16 bits, also one saved as RGB.
pub fn read_label_png(path: &Path) -> Result<Array2<Label>, ReadError> {
    fn greys<T: Copy + PartialEq + Into<Label>>(
        samples: &[T],
        channels: usize,
    ) -> Option<Vec<Label>> {
        let grey = |pixel: &[T]| {
            pixel
                .iter()
                .all(|&sample| sample == pixel[0])
                .then(|| pixel[0].into())
        };
        samples.chunks_exact(channels).map(grey).collect()
    }

    let image = read_image(path)?;
    let labels = match image.samples() {
        Samples::U8(samples) => greys(samples, image.channels()),
        Samples::U16(samples) => greys(samples, image.channels()),
        _ => None,
    };
    let shaped =
        |labels| Array2::from_shape_vec(<[usize; 2]>::try_from(image.shape()).ok()?, labels).ok();
    labels.and_then(shaped).ok_or_else(|| ReadError {
        path: path.to_owned(),
        fault: ReadFault::Unsupported(
            "a labelling must be a grey picture whose values are the labels".into(),
        ),
    })
}
