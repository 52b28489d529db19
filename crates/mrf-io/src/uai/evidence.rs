//! Evidence: variables whose label is given. It forbids their other labels, and removes nothing.

use std::path::{Path, PathBuf};

use mrf_core::{Label, Model};

use super::SYNTAX;
use crate::compression::{Compression, without_compression};
use crate::error::{Fault, Result, refuse};
use crate::input::Input;
use crate::text::Tokens;

/// The evidence file that applies to the model at `path` by its name.
pub(crate) fn beside(path: &Path) -> Option<PathBuf> {
    let suffixes = Compression::ALL.map(|compression| format!(".evid.{}", compression.extension()));
    let model = without_compression(path).into_os_string();
    [".evid".into()]
        .into_iter()
        .chain(suffixes)
        .map(|suffix| {
            let mut name = model.clone();
            name.push(suffix);
            PathBuf::from(name)
        })
        .find(|name| name.is_file())
}

/// Applies the evidence in `input`, and tells whether that forbade anything new.
pub(crate) fn apply(input: Input<'_>, model: &mut Model) -> Result<bool> {
    let variable_count = model.variable_count();
    let numbers = Tokens::parse(input, SYNTAX, |tokens| {
        let mut numbers = Vec::new();
        while tokens.next_line()? {
            if numbers.len() > 4 * variable_count + 16 {
                refuse!("there is too much evidence for a model of {variable_count} variables");
            }
            let number = tokens.index("a count, variable or label", 0..u32::MAX as usize)?;
            numbers.push((number, tokens.line()));
        }
        Ok(numbers)
    })?;
    let pairs = match &numbers[..] {
        [] => &[],
        [(count, _), pairs @ ..] if pairs.len() == 2 * count => pairs,
        [(1, _), (count, _), pairs @ ..] if pairs.len() == 2 * count => pairs,
        [(_, line), ..] => {
            let cause = format!(
                "evidence must be a count and that many pairs of variable and label, in at most \
                 one sample, but these {} numbers are not",
                numbers.len()
            );
            return Err(Fault::new(cause).at_line(*line));
        }
    };

    let mut given = std::collections::HashMap::new();
    let mut is_news = false;
    for &[(variable, _), (label, line)] in pairs.as_chunks().0 {
        if *given.entry(variable).or_insert(label) != label {
            return Err(
                Fault::new(format!("variable {variable} is given two labels")).at_line(line),
            );
        }
        is_news |= observe(model, variable, label as Label).map_err(|fault| fault.at_line(line))?;
    }
    Ok(is_news)
}

fn observe(model: &mut Model, variable: usize, label: Label) -> Result<bool> {
    let sets = model.label_sets();
    if variable >= sets.variable_count() {
        refuse!(
            "there is no variable {variable}: the model has {}",
            sets.variable_count()
        );
    }
    let Some(position) = sets.position(variable, label) else {
        refuse!(
            "variable {variable} has no label {label}: it has {} labels",
            sets.count(variable)
        );
    };
    let old = || sets.span(variable).map(|index| model.unary().get(index));
    let mut costs = vec![f64::INFINITY; sets.count(variable)];
    costs[position] = model.unary_cost(variable, label);
    let is_news = old().ne(costs.iter().copied());
    model.set_unary(variable, &costs)?;
    Ok(is_news)
}
