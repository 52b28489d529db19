//! OpenGM's HDF5 files, read as sums of their functions.

mod datasets;
mod functions;

use mrf_core::Model;

use crate::Format;
use crate::assembly::Assembly;
use crate::error::{Result, refuse};
use crate::input::Input;
use datasets::{Datasets, take};
use functions::{Function, Tables};

pub(crate) fn read(input: Input<'_>) -> Result<Model> {
    let (bytes, mut allowance) = input.into_binary(Format::OpenGm)?;
    let mut datasets = Datasets::open(bytes, allowance)?;
    let header = datasets.indices("header")?;
    let &[
        2,
        _,
        variable_count,
        factor_count,
        type_count,
        ref rest @ ..,
    ] = &header[..]
    else {
        refuse!("the header must begin with version 2 and three counts");
    };
    // A code for the type of the values may follow. Their dataset tells it too.
    let types = rest.as_chunks::<2>().0;
    if types.len() != type_count {
        refuse!(
            "the header promises {type_count} function types, but has {}",
            types.len()
        );
    }
    let label_counts = datasets.indices("numbers-of-states")?;
    if label_counts.len() != variable_count {
        refuse!(
            "the header promises {variable_count} variables, but numbers-of-states has {}",
            label_counts.len()
        );
    }
    let mut assembly = Assembly::new(&label_counts, &mut allowance)?;

    let mut records = Vec::new();
    for &[id, count] in types {
        records.push(match count {
            0 => Default::default(),
            _ => (
                datasets.indices(&format!("function-id-{id}/indices"))?,
                datasets.values(&format!("function-id-{id}/values"))?,
            ),
        });
    }
    let mut functions = Vec::new();
    for (&[id, count], (indices, values)) in types.iter().zip(&records) {
        let (mut indices, mut values) = (&indices[..], &values[..]);
        let list = (0..count).map(|_| Function::parse(id, &mut indices, &mut values));
        let list = list.collect::<Result<Vec<_>>>();
        functions.push(list.map_err(|fault| fault.within(format_args!("function-id-{id}")))?);
        if !indices.is_empty() || !values.is_empty() {
            refuse!("function-id-{id} has more data than its {count} functions");
        }
    }

    let factors = match factor_count {
        0 => Vec::new(),
        _ => datasets.indices("factors")?,
    };
    let (mut factors, mut tables) = (&factors[..], Tables::default());
    for number in 0..factor_count {
        let mut add = || {
            let head = take(&mut factors, 3)?;
            let (index, position, scope) = (head[0], head[1], take(&mut factors, head[2])?);
            let Some(function) = functions
                .get_mut(position)
                .and_then(|list| list.get_mut(index))
            else {
                refuse!("there is no function {index} of the type at position {position}");
            };
            if let Some(variable) = scope.iter().find(|&&variable| variable >= variable_count) {
                refuse!("there is no variable {variable}: the model has {variable_count}");
            }
            function.add(scope, &mut tables, &mut assembly, &mut allowance)
        };
        add().map_err(|fault| fault.within(format_args!("factor {number}")))?;
    }
    if !factors.is_empty() {
        refuse!("factors has more data than the header's {factor_count} factors");
    }
    assembly.finish(&mut allowance)
}
