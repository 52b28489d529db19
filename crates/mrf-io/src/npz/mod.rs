//! The `.npz` model file: NumPy arrays in a zip archive. `docs/formats.md` describes each array.

mod archive;
mod extras;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// The version that is written, and the newest that is read.
const VERSION: u32 = 1;
