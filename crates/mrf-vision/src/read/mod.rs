//! Reads PNG, JPEG, TIFF and NIfTI files, which are told apart by their content.

mod error;
mod jpeg;
mod nifti;
mod numbers;
mod png;
mod raster;
mod tiff;

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use ::nifti::NiftiHeader;
pub use error::{ReadError, ReadFault};
use flate2::bufread::MultiGzDecoder;
pub(crate) use raster::Palette;
pub use raster::{MAX_PIXELS, MAX_SAMPLES};

use crate::{
    Image, Samples,
    reorient::{Reorientation, as_volume, without_single_slice},
};

/// An image with what else its file said, which scribbles and outputs need.
#[derive(Clone, Debug)]
pub struct ImageFile {
    image: Image,
    /// The opacity of each pixel, in the samples' type. `None` if all are opaque.
    pub(crate) alpha: Option<Samples>,
    pub(crate) storage: Storage,
}

/// How a file kept its pixels.
#[derive(Clone, Debug)]
pub(crate) struct Storage {
    pub lossy: bool,
    /// What was done to the stored pixels to set them upright.
    pub orientation: Reorientation,
    pub palette: Option<Palette>,
    pub nifti: Option<Box<NiftiHeader>>,
}

impl Storage {
    const PLAIN: Self = Self {
        lossy: false,
        orientation: Reorientation::NONE,
        palette: None,
        nifti: None,
    };
}

/// Reads a picture or volume, upright and without its alpha channel.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image, ReadError> {
    ImageFile::read(path).map(|file| file.image)
}

impl ImageFile {
    /// Reads a PNG, JPEG, TIFF or NIfTI-1 file and turns it upright, as a viewer shows it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        decode(path).map_err(|fault| ReadError {
            path: path.to_owned(),
            fault,
        })
    }

    /// The pixels.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Other pixels with this file's opacity and geometry. `None` unless they have its shape and
    /// type of sample.
    pub fn with_image(&self, image: Image) -> Option<Self> {
        let kind = |image: &Image| std::mem::discriminant(image.samples());
        (image.shape() == self.image.shape() && kind(&image) == kind(&self.image)).then(|| Self {
            image,
            alpha: self.alpha.clone(),
            storage: self.storage.clone(),
        })
    }

    pub(crate) fn reoriented(self, turn: Reorientation) -> Self {
        if turn == Reorientation::NONE {
            return self;
        }
        let Self {
            image,
            alpha,
            storage,
        } = self;
        let shape = as_volume(image.shape());
        let mut spacing = [1.0; 3];
        spacing[3 - image.spacing().len()..].copy_from_slice(image.spacing());
        let (new_shape, spacing) = (turn.permute(shape), turn.permute(spacing));
        let new_shape = without_single_slice(&new_shape);
        let image = Image::new(
            new_shape,
            image.channels(),
            turn.apply(image.samples(), shape),
        )
        .and_then(|image| image.with_spacing(&spacing[3 - new_shape.len()..]))
        .expect("the samples and spacings are those of a valid image");
        let alpha = alpha.map(|alpha| turn.apply(&alpha, shape));
        Self {
            image,
            alpha,
            storage,
        }
    }
}

/// An opaque image that comes from no file.
impl From<Image> for ImageFile {
    fn from(image: Image) -> Self {
        Self {
            image,
            alpha: None,
            storage: Storage::PLAIN,
        }
    }
}

fn decode(path: &Path) -> Result<ImageFile, ReadFault> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
    let raster = match reader.fill_buf()? {
        [] => return Err(ReadFault::Empty),
        [0x89, b'P', b'N', b'G', ..] => png::decode(reader),
        [0xff, 0xd8, ..] => jpeg::decode(reader),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::decode(reader),
        [0x1f, 0x8b, ..] => nifti::decode(MultiGzDecoder::new(reader)),
        _ => nifti::decode(reader),
    };
    raster?.finish()
}
