//! Replaces files only once all of them have been written in full.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::{NamedTempFile, TempPath};

use super::{Output, WriteError, WriteFault};

/// The contents of an [`Output`], in memory.
#[derive(Debug)]
pub struct Encoded<'a> {
    pub(super) output: &'a Output,
    pub(super) bytes: Vec<u8>,
}

/// Outputs in temporary files beside their targets. Dropping it removes them.
#[derive(Debug)]
pub struct Staged<'a> {
    files: Vec<(&'a Output, TempPath)>,
}

impl<'a> Staged<'a> {
    /// Writes the temporary files. No target is touched.
    pub fn write(outputs: Vec<Encoded<'a>>) -> Result<Self, WriteError> {
        let stage = |Encoded { output, bytes }| {
            let write = || {
                let mut file = temporary_beside(&output.target)?;
                if let Ok(existing) = fs::metadata(&output.target) {
                    file.as_file().set_permissions(existing.permissions())?;
                }
                file.as_file_mut().write_all(&bytes)?;
                io::Result::Ok((output, file.into_temp_path()))
            };
            write().map_err(|error| output.error(error))
        };
        let files = outputs.into_iter().map(stage).collect::<Result<_, _>>()?;
        Ok(Self { files })
    }

    /// Renames each temporary file to its target.
    pub fn commit(self) -> Result<(), WriteError> {
        self.files.into_iter().try_for_each(|(output, file)| {
            file.persist(&output.target)
                .map_err(|failure| output.error(failure.error))
        })
    }
}

/// The file that writing to `path` replaces, if its folder takes a new file.
pub(super) fn writable_target(path: &Path) -> Result<PathBuf, WriteFault> {
    let target = if let Ok(existing) = fs::metadata(path) {
        if !existing.is_file() || existing.permissions().readonly() {
            return Err(WriteFault::NotReplaceable);
        }
        path.canonicalize()?
    } else {
        let path = std::path::absolute(path)?;
        let (folder, name) = path
            .parent()
            .zip(path.file_name())
            .ok_or(WriteFault::NoFolder)?;
        folder
            .canonicalize()
            .map_err(|_| WriteFault::NoFolder)?
            .join(name)
    };
    // The error's kind alone, as its text names the temporary file.
    temporary_beside(&target).map_err(|error| io::Error::from(error.kind()))?;
    Ok(target)
}

fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    // Created as any new file is; the crate's own way makes it private to its owner.
    tempfile::Builder::new()
        .prefix(".mrfopt-")
        .make_in(folder, |path| fs::File::create_new(path))
}
