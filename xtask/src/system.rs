//! Files and other programs, with errors that name them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use mrfopt::Destination;
use sha2::{Digest, Sha256};

pub(crate) fn read_text(path: &Path) -> anyhow::Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces the file at once, or not at all.
pub(crate) fn write_text(path: &Path, text: &str) -> anyhow::Result<()> {
    let write = || {
        Destination::new(path)?
            .stage(|file| file.write_all(text.as_bytes()))?
            .commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn create_folder(path: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub(crate) fn is_xz(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "xz")
}

/// The checksum of the file's content, which is unpacked first if `is_xz`.
pub(crate) fn file_checksum(file: File, is_xz: bool) -> anyhow::Result<String> {
    Ok(match is_xz {
        true => checksum(mrfopt::io::decompressed(file)?.context("it is not compressed")?)?,
        false => checksum(file)?,
    })
}

/// SHA-256, in hexadecimal.
pub(crate) fn checksum(mut content: impl Read) -> std::io::Result<String> {
    let (mut hasher, mut block) = (Sha256::new(), vec![0; 1 << 16]);
    while let len @ 1.. = content.read(&mut block)? {
        hasher.update(&block[..len]);
    }
    Ok(hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

/// What the command prints.
pub(crate) fn succeed(command: &mut Command) -> anyhow::Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({}):\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
