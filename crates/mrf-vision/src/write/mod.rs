//! Writes images, masks, overlays and cut-outs.
//!
//! An [`Output`] is planned before the work, when all that can be refused is. Afterwards it is
//! encoded in memory, staged in a temporary file, and renamed together with the other outputs.

mod error;
mod format;
mod highlights;
mod image;
mod nifti;
mod png;
mod render;
mod staged;
mod target;
mod tiff;

use std::path::Path;

pub use error::{WriteError, WriteFault};
use format::Format;
pub use image::ImageOutput;
pub(crate) use png::encode as encode_png;
pub(crate) use render::Picture;
pub use render::{Labelling, Rendering};
pub use staged::{Encoded, Staged};
pub use target::Target;

use crate::{ImageFile, Legend};

/// A rendering of a labelling that is going to be written.
#[derive(Clone, Debug)]
pub struct Output {
    target: Target,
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
        let format = Format::of_path(path)
            .and_then(|format| format.check(rendering, image, legend).map(|()| format))
            .map_err(|fault| WriteError::new(path, fault))?;
        Ok(Self {
            target: Target::plan(path)?,
            format,
            rendering,
        })
    }

    /// [`Target::check_distinct`] for these outputs.
    pub fn check_distinct(outputs: &[Self], inputs: &[&Path]) -> Result<(), WriteError> {
        Target::check_distinct(outputs.iter().map(|output| &output.target), inputs)
    }

    /// Renders and encodes the file in memory.
    pub fn encode(&self, labelling: &Labelling<'_>) -> Result<Encoded<'_>, WriteError> {
        let encode = || {
            labelling.check()?;
            self.format
                .check(self.rendering, labelling.image, labelling.legend)?;
            let picture = labelling.render(self.rendering, self.format);
            self.format.encode(picture, labelling.image)
        };
        let bytes = encode().map_err(|fault| self.target.error(fault))?;
        Ok(self.target.holding(bytes))
    }
}
