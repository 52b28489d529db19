//! Why a file could not be read.

use std::{io, path::PathBuf};

use super::{MAX_PIXELS, MAX_SAMPLES};
use crate::ImageError;

/// A file that could not be read as an image.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {fault}", path.display())]
pub struct ReadError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: ReadFault,
}

/// What is wrong with an image file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadFault {
    /// The operating system's reason.
    #[error("{0}")]
    Io(io::Error),
    /// It has no bytes.
    #[error("the file is empty")]
    Empty,
    /// It is in none of the formats that are read.
    #[error("it is not a PNG, JPEG, TIFF or NIfTI file")]
    UnknownFormat,
    /// It ends early.
    #[error("the file is truncated: it ends before the image does")]
    Truncated,
    /// It breaks its format's rules.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// It uses a part of its format that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// It is past [`MAX_PIXELS`] or [`MAX_SAMPLES`].
    #[error(
        "it claims {} x {} x {} pixels of {channels} channels; the limits are \
         {MAX_PIXELS} pixels and {MAX_SAMPLES} samples", shape[2], shape[1], shape[0]
    )]
    TooLarge {
        /// Slices, rows and columns.
        shape: [usize; 3],
        /// Samples per pixel.
        channels: usize,
    },
    /// Its pixels do not fit in this machine's memory.
    #[error("there is not enough memory for its {0} bytes")]
    OutOfMemory(usize),
    /// Its numbers do not make an image.
    #[error("{0}")]
    Image(#[from] ImageError),
}

impl From<io::Error> for ReadFault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => Self::damaged(error),
            _ => Self::Io(error),
        }
    }
}

impl ReadFault {
    pub(super) fn damaged(reason: impl ToString) -> Self {
        Self::Damaged(reason.to_string().trim().to_owned())
    }
}
