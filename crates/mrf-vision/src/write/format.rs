//! The output formats and what each can hold.

use std::path::Path;

use super::{Picture, Rendering, WriteFault, nifti, png, tiff};
use crate::{ImageFile, Legend, Samples};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Png,
    Tiff,
    Nifti { gzip: bool },
}

impl Format {
    pub(super) fn of_path(path: &Path) -> Result<Self, WriteFault> {
        let name = path.as_os_str().to_string_lossy().to_ascii_lowercase();
        match name.rsplit_once('.') {
            Some((_, "png")) => Ok(Self::Png),
            Some((_, "tif" | "tiff")) => Ok(Self::Tiff),
            Some((_, "nii")) => Ok(Self::Nifti { gzip: false }),
            Some((stem, "gz")) if stem.ends_with(".nii") => Ok(Self::Nifti { gzip: true }),
            _ => Err(WriteFault::UnknownExtension),
        }
    }

    pub(super) fn check(
        self,
        rendering: Rendering,
        file: &ImageFile,
        legend: &Legend,
    ) -> Result<(), WriteFault> {
        let image = file.image();
        let bytes = Samples::U8(Vec::new());
        let (samples, channels) = match rendering {
            Rendering::Mask => (&legend.samples, legend.channels()),
            Rendering::Overlay => (&bytes, 3),
            Rendering::Cutout => (image.samples(), image.channels()),
        };
        self.holds(image.shape(), samples, channels)
    }

    /// Only the type of `samples` counts.
    pub(super) fn holds(
        self,
        shape: &[usize],
        samples: &Samples,
        channels: usize,
    ) -> Result<(), WriteFault> {
        let longest_side = shape.iter().copied().max().unwrap_or(0);
        let is_unsigned = matches!(samples, Samples::U8(_) | Samples::U16(_));
        let is_byte_rgb = channels == 3 && matches!(samples, Samples::U8(_));
        Err(WriteFault::Unfit(match self {
            Self::Png if shape.len() == 3 => {
                "the image is a volume, which PNG cannot hold; use .tif, .nii or .nii.gz"
            }
            Self::Png if !is_unsigned => "PNG cannot hold negative or fractional values; use .tif",
            Self::Png if !matches!(channels, 1 | 3) => {
                "PNG holds grey or RGB, but the image has other channels; use .tif"
            }
            Self::Nifti { .. } if longest_side > 32767 => {
                "NIfTI holds at most 32767 voxels a side; use .tif"
            }
            Self::Nifti { .. } if channels > 1 && !is_byte_rgb => {
                "NIfTI output is one channel or 8-bit RGB; use .tif"
            }
            Self::Tiff if channels >= usize::from(u16::MAX) => "TIFF holds at most 65535 channels",
            _ => return Ok(()),
        }))
    }

    /// NIfTI takes the geometry of `source`.
    pub(super) fn encode(
        self,
        picture: Picture,
        source: &ImageFile,
    ) -> Result<Vec<u8>, WriteFault> {
        match self {
            Self::Png => png::encode(picture),
            Self::Tiff => tiff::encode(&picture),
            Self::Nifti { gzip } => nifti::encode(&picture, source, gzip),
        }
    }
}
