//! The errors of `mrf_core`, in this crate's words.

use std::fmt::Display;

use mrf_core::{ModelError, SolveError, coordinates};

pub(crate) fn bad_option(
    name: &'static str,
    value: impl Display,
    rule: &'static str,
) -> SolveError {
    let value = value.to_string();
    SolveError::BadOption { name, value, rule }
}

/// Fails unless each row of `arity` numbers names only units below `count`.
pub(crate) fn check_units(
    what: &str,
    units: &[u32],
    arity: usize,
    count: usize,
) -> Result<(), ModelError> {
    match units.iter().position(|&unit| unit as usize >= count) {
        None => Ok(()),
        Some(at) => Err(ModelError::Inconsistent(format!(
            "{what} {} refers to unit {}, but there are {count} units",
            at / arity,
            units[at]
        ))),
    }
}

/// A unit as a message names it: by its coordinates, if it has several.
pub(crate) fn describe_unit(shape: &[usize], unit: usize) -> String {
    match shape {
        [_] => format!("unit {unit}"),
        _ => format!("unit {:?}", coordinates(shape, unit)),
    }
}
