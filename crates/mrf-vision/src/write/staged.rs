//! Replaces files only once all of them have been written in full.

use std::io::Write;

use mrf_core::StagedFile;

use super::{Target, WriteError};

/// The contents of a [`Target`], in memory.
#[derive(Debug)]
pub struct Encoded<'a> {
    pub(super) output: &'a Target,
    pub(super) bytes: Vec<u8>,
}

/// Outputs in temporary files beside their targets. Dropping it removes them.
#[derive(Debug)]
pub struct Staged<'a> {
    files: Vec<(&'a Target, StagedFile<'a>)>,
}

impl<'a> Staged<'a> {
    /// Writes the temporary files. No target is touched.
    pub fn write(outputs: Vec<Encoded<'a>>) -> Result<Self, WriteError> {
        let stage = |Encoded { output, bytes }: Encoded<'a>| {
            let staged = output.destination.stage(|file| file.write_all(&bytes));
            Ok((output, staged.map_err(|error| output.error(error))?))
        };
        let files = outputs.into_iter().map(stage).collect::<Result<_, _>>()?;
        Ok(Self { files })
    }

    /// Renames each temporary file to its target.
    pub fn commit(self) -> Result<(), WriteError> {
        self.files
            .into_iter()
            .try_for_each(|(output, file)| file.commit().map_err(|error| output.error(error)))
    }
}
