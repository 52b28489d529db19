//! Weighted constraint satisfaction problems, as toulbar2 reads them.

mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
