//! Writes masks, overlays and cut-outs.
//!
//! An [`Output`] is planned before the work, when all that can be refused is. Afterwards it is
//! encoded in memory, staged in a temporary file, and renamed together with the other outputs.

mod error;
mod format;
mod highlights;
mod nifti;
mod png;
mod render;
mod staged;
mod tiff;

use std::path::{Path, PathBuf};

pub use error::{WriteError, WriteFault};
use format::Format;
use mrf_core::Destination;
pub(crate) use png::encode as encode_png;
pub(crate) use render::Picture;
pub use render::{Labelling, Rendering};
pub use staged::{Encoded, Staged};

use crate::{ImageFile, Legend};

/// A file that is going to be written.
#[derive(Clone, Debug)]
pub struct Output {
    /// As the user gave it.
    path: PathBuf,
    destination: Destination,
    format: Format,
    rendering: Rendering,
}

impl Output {
    /// Chooses the format by the path's extension, and checks that it can hold this rendering of
    /// `image` and that the file can be written. Nothing is left on disk.
    pub fn plan(
        path: impl AsRef<Path>,
        rendering: Rendering,
        image: &ImageFile,
        legend: &Legend,
    ) -> Result<Self, WriteError> {
        let path = path.as_ref();
        let plan = || {
            let format = Format::of_path(path)?;
            format.check(rendering, image, legend)?;

            Ok(Self {
                path: path.to_owned(),
                destination: Destination::new(path)?,
                format,
                rendering,
            })
        };
        plan().map_err(|fault| WriteError::new(path, fault))
    }

    /// Refuses an output that would replace an input or another output, under whatever name.
    pub fn check_distinct(outputs: &[Self], inputs: &[&Path]) -> Result<(), WriteError> {
        for (index, output) in outputs.iter().enumerate() {
            if inputs
                .iter()
                .any(|input| output.destination.replaces(input))
            {
                return Err(output.error(WriteFault::IsInput));
            }
            if outputs[..index]
                .iter()
                .any(|other| other.destination == output.destination)
            {
                return Err(output.error(WriteFault::IsOtherOutput));
            }
        }
        Ok(())
    }

    /// Renders and encodes the file in memory.
    pub fn encode(&self, labelling: &Labelling<'_>) -> Result<Encoded<'_>, WriteError> {
        let encode = || {
            labelling.check()?;
            self.format
                .check(self.rendering, labelling.image, labelling.legend)?;
            let picture = labelling.render(self.rendering, self.format);
            match self.format {
                Format::Png => png::encode(picture),
                Format::Tiff => tiff::encode(&picture),
                Format::Nifti { gzip } => nifti::encode(&picture, labelling.image, gzip),
            }
        };
        let bytes = encode().map_err(|fault| self.error(fault))?;
        Ok(Encoded {
            output: self,
            bytes,
        })
    }

    fn error(&self, fault: impl Into<WriteFault>) -> WriteError {
        WriteError::new(&self.path, fault.into())
    }
}
