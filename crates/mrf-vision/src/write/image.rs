//! Writes an image as it is, with its opacity.

use std::path::Path;

use super::{Encoded, Format, Picture, Target, WriteError, WriteFault};
use crate::{ImageFile, Sample, Samples, reorient::as_volume, with_samples};

/// An image that is going to be written.
#[derive(Clone, Debug)]
pub struct ImageOutput {
    target: Target,
    format: Format,
}

impl ImageOutput {
    /// Chooses the format by the path's extension, and checks that the file can be written and can
    /// hold an image `like` this one. Nothing is left on disk.
    pub fn plan(path: &Path, like: &ImageFile) -> Result<Self, WriteError> {
        let format = Format::of_path(path)
            .and_then(|format| check(format, like).map(|()| format))
            .map_err(|fault| WriteError::new(path, fault))?;
        Ok(Self {
            target: Target::plan(path)?,
            format,
        })
    }

    /// The file.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Encodes the file in memory.
    pub fn encode(&self, file: &ImageFile) -> Result<Encoded<'_>, WriteError> {
        let image = file.image();
        let picture = Picture {
            shape: as_volume(image.shape()),
            spacing: image.spacing().to_vec(),
            channels: image.channels() + usize::from(file.alpha.is_some()),
            has_alpha: file.alpha.is_some(),
            samples: match &file.alpha {
                None => image.samples().clone(),
                Some(alpha) => with_samples!(image.samples(), values => {
                    with_alpha(values, image.channels(), alpha).into()
                }),
            },
            palette: None,
        };
        let bytes = check(self.format, file).and_then(|()| self.format.encode(picture, file));
        Ok(self
            .target
            .holding(bytes.map_err(|fault| self.target.error(fault))?))
    }
}

fn check(format: Format, file: &ImageFile) -> Result<(), WriteFault> {
    if matches!(format, Format::Nifti { .. }) && file.alpha.is_some() {
        return Err(WriteFault::Unfit(
            "NIfTI has no transparency; use .png or .tif",
        ));
    }
    let image = file.image();
    format.holds(image.shape(), image.samples(), image.channels())
}

fn with_alpha<T: Sample>(values: &[T], channels: usize, alpha: &Samples) -> Vec<T> {
    let mut joined = Vec::with_capacity(values.len() + alpha.len());
    for (pixel, colour) in values.chunks_exact(channels).enumerate() {
        joined.extend(colour);
        joined.push(T::from_f32(alpha.get(pixel)));
    }
    joined
}
