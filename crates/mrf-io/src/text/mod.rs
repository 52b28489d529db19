//! Text files of numbers, which all text formats are read and written through.

mod printer;
mod scan;
mod stream;
mod tokens;

pub(crate) use printer::Printer;
pub(crate) use tokens::{CONSTANT, LINES, Syntax, Tokens};
