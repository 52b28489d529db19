//! Binary quadratic problems: qbsolv, dimod's COO, Biq Mac and max-cut.

mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// A coefficient of `x_i · x_j`, with `i ≤ j`.
type Entry = ([u32; 2], f64);
