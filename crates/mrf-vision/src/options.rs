//! The check of a job's options.

use std::fmt::Display;

/// An option that lies outside its range.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` is {value}, but must be {rule}")]
pub struct OptionError {
    /// The option's name.
    pub name: &'static str,
    /// The value given.
    pub value: String,
    /// What is allowed.
    pub rule: String,
}

/// Fails unless the option lies between the two limits, inclusive. NaN does not.
pub(crate) fn check_range<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    [least, most]: [T; 2],
) -> Result<(), OptionError> {
    if value >= least && value <= most {
        return Ok(());
    }
    Err(OptionError {
        name,
        value: value.to_string(),
        rule: format!("from {least} to {most}"),
    })
}
