//! Why a file could not be written.

use std::{
    io,
    path::{Path, PathBuf},
};

/// An output that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {fault}", path.display())]
pub struct WriteError {
    /// The file.
    pub path: PathBuf,
    /// What stands in the way.
    pub fault: WriteFault,
}

impl WriteError {
    pub(crate) fn new(path: &Path, fault: WriteFault) -> Self {
        Self {
            path: path.to_owned(),
            fault,
        }
    }
}

/// What stands in the way of an output.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteFault {
    /// The operating system's or the encoder's reason.
    #[error("{0}")]
    Io(io::Error),
    /// The extension names no format.
    #[error("its name must end in .png, .tif, .tiff, .nii or .nii.gz")]
    UnknownExtension,
    /// The format cannot hold the result.
    #[error("{0}")]
    Unfit(&'static str),
    /// It is an input.
    #[error("it is one of the inputs")]
    IsInput,
    /// Two outputs name it.
    #[error("it is given for two outputs")]
    IsOtherOutput,
    /// The labels are not one class of the legend for each pixel of the image.
    #[error("the labels do not give each pixel of the image one of the legend's classes")]
    Labels,
}

impl From<io::Error> for WriteFault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
