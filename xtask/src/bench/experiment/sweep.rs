//! Options of which some are lists, and every way to choose from those.

use anyhow::{bail, ensure};
use toml::{Table, Value};

/// More than this from one table is taken for a mistake.
const MOST_CHOICES: usize = 100_000;

/// A value as a solver or a command is given it.
pub(super) fn text(value: &Value) -> anyhow::Result<String> {
    Ok(match value {
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(flag) => flag.to_string(),
        other => bail!(
            "an option cannot be or hold a value of the type {}",
            other.type_str()
        ),
    })
}

/// Each choice of one value for every option.
pub(super) fn choices(options: &Table) -> anyhow::Result<Vec<Table>> {
    let mut choices = vec![Table::new()];
    for (name, value) in options {
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        ensure!(!values.is_empty(), "the list of {name} is empty");
        ensure!(
            choices.len() * values.len() <= MOST_CHOICES,
            "the sweep has over {MOST_CHOICES} choices"
        );
        let extend = |choice: &Table, value: &Value| {
            let mut choice = choice.clone();
            choice.insert(name.clone(), value.clone());
            choice
        };
        let longer = choices
            .iter()
            .flat_map(|choice| values.iter().map(|value| extend(choice, value)));
        choices = longer.collect();
    }
    Ok(choices)
}

/// `name`, and then `option=value` for the options of `choice` that `is_shown`.
pub(super) fn named(
    name: &str,
    choice: &Table,
    is_shown: impl Fn(&str) -> bool,
) -> anyhow::Result<String> {
    let mut shown = choice.iter().filter(|(option, _)| is_shown(option));
    shown.try_fold(name.to_owned(), |name, (option, value)| {
        Ok(format!("{name} {option}={}", text(value)?))
    })
}
