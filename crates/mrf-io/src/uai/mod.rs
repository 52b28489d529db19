//! The UAI competitions' formats: models of probabilities or of logarithms, and evidence.

pub(crate) mod evidence;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

use crate::text::Syntax;

pub(crate) const SYNTAX: Syntax = Syntax {
    comments: b"c#",
    is_free: true,
    keyword: None,
};
