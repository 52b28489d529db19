//! The arrays of factors, label costs, the constant and the upper bound.

use mrf_core::ndarray::ArrayViewD;
use mrf_core::{Factor, FactorKind, LabelCost, Model};

use super::archive::{Arrays, Writer};
use crate::error::{Fault, Result, refuse};
use crate::limits::table_size;

const DENSE: u32 = 0;
const SPARSE: u32 = 1;
const ROBUST_POTTS: u32 = 2;

pub(super) fn write(model: &Model, writer: &mut Writer) -> Result<()> {
    if !model.factors().is_empty() {
        write_factors(model.factors(), writer)?;
    }
    let terms = model.label_costs();
    if !terms.is_empty() {
        let sizes = terms.iter().map(|term| term.labels.len() as u32);
        let labels = terms.iter().flat_map(|term| term.labels.iter().copied());
        writer.numbers(
            "subset_costs",
            &Vec::from_iter(terms.iter().map(|t| t.cost)),
        )?;
        writer.indices("subset_sizes", &Vec::from_iter(sizes))?;
        writer.indices("subset_labels", &Vec::from_iter(labels))?;
    }
    if model.constant() != 0.0 {
        writer.scalar("constant", model.constant())?;
    }
    if model.upper_bound().is_finite() {
        writer.scalar("upper_bound", model.upper_bound())?;
    }
    Ok(())
}

fn write_factors(factors: &[Factor], writer: &mut Writer) -> Result<()> {
    let (mut rows, mut scopes) = (Vec::new(), Vec::new());
    let (mut labels, mut costs) = (Vec::new(), Vec::new());
    for factor in factors {
        let (kind, entries) = match factor.kind() {
            FactorKind::Dense { table, .. } => {
                costs.extend(table.iter());
                (DENSE, 0)
            }
            FactorKind::Sparse { default, entries } => {
                costs.extend([default].into_iter().chain(entries.values()));
                labels.extend(entries.keys().flatten());
                (SPARSE, entries.len())
            }
            FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } => {
                costs.extend([cap].into_iter().chain(unanimous).chain(slope));
                (ROBUST_POTTS, 0)
            }
        };
        rows.push([kind, factor.scope().len() as u32, entries as u32]);
        scopes.extend(factor.scope().iter().map(|&variable| variable as u32));
    }
    writer.raw("factors", "u4", &[rows.len(), 3], rows.as_flattened())?;
    writer.indices("factor_scopes", &scopes)?;
    writer.indices("factor_labels", &labels)?;
    writer.numbers("factor_costs", &costs)
}

pub(super) fn read(mut model: Model, arrays: &mut Arrays<'_>) -> Result<Model> {
    if let Some(rows) = arrays.indices("factors", Some(3))? {
        let factors = read_factors(&model, rows.as_chunks().0, arrays)?;
        model = model.with_factors(factors)?;
    }
    if let Some(costs) = arrays.numbers("label_costs")? {
        model = model.with_label_costs(&costs)?;
    }
    if let Some(costs) = arrays.numbers("subset_costs")? {
        let sizes = arrays.indices("subset_sizes", None)?.unwrap_or_default();
        let labels = arrays.indices("subset_labels", None)?.unwrap_or_default();
        if sizes.len() != costs.len() {
            refuse!("subset_sizes must have a size for each of subset_costs");
        }
        let subsets = split("subset_labels", &labels, &sizes)?;
        model = model.with_subset_costs(subsets.iter().zip(costs).map(|(labels, cost)| {
            let labels = labels.to_vec();
            LabelCost { labels, cost }
        }))?;
    }
    if let Some([constant]) = arrays.fixed("constant")? {
        model = model.with_constant(constant)?;
    }
    if let Some([upper_bound]) = arrays.fixed("upper_bound")? {
        model = model.with_upper_bound(upper_bound)?;
    }
    Ok(model)
}

fn read_factors(model: &Model, rows: &[[u32; 3]], arrays: &mut Arrays<'_>) -> Result<Vec<Factor>> {
    let sets = model.label_sets();
    let variables = arrays.indices("factor_scopes", None)?.unwrap_or_default();
    let labels = arrays.indices("factor_labels", None)?.unwrap_or_default();
    let costs = arrays.numbers("factor_costs")?.unwrap_or_default();
    if let Some(variable) = variables
        .iter()
        .find(|&&v| v as usize >= sets.variable_count())
    {
        refuse!("factor_scopes refers to variable {variable}, which the model does not have");
    }
    let arities = Vec::from_iter(rows.iter().map(|row| row[1]));
    let scopes = split("factor_scopes", &variables, &arities)?;

    let (mut labels, mut costs) = (&labels[..], &costs[..]);
    let mut take_costs = |len| take("factor_costs", &mut costs, len);
    let mut factors = Vec::new();
    for (&[kind, _, entries], scope) in rows.iter().zip(scopes) {
        let scope = Vec::from_iter(scope.iter().map(|&variable| variable as usize));
        factors.push(match kind {
            DENSE => {
                let shape = Vec::from_iter(scope.iter().map(|&variable| sets.count(variable)));
                let table = take_costs(table_size(shape.iter().copied()))?;
                Factor::dense(
                    &scope,
                    ArrayViewD::from_shape(shape, table).map_err(Fault::new)?,
                )?
            }
            SPARSE => {
                let default = take_costs(1)?[0];
                let entries = take_costs(entries as usize)?.iter().map(|&cost| {
                    Ok((
                        take("factor_labels", &mut labels, scope.len())?.to_vec(),
                        cost,
                    ))
                });
                Factor::sparse(&scope, default, entries.collect::<Result<Vec<_>>>()?)?
            }
            ROBUST_POTTS => {
                let cap = take_costs(1)?[0];
                let (unanimous, slope) = (
                    take_costs(sets.label_count())?,
                    take_costs(sets.label_count())?,
                );
                Factor::robust_potts_with_slopes(&scope, unanimous, slope, cap)?
            }
            _ => refuse!("factors has the kind {kind}, but the kinds are 0, 1 and 2"),
        });
    }
    if !labels.is_empty() || !costs.is_empty() {
        refuse!("factor_labels or factor_costs is longer than the factors need");
    }
    Ok(factors)
}

fn take<'a, T>(name: &str, values: &mut &'a [T], len: usize) -> Result<&'a [T]> {
    match values.split_off(..len) {
        Some(taken) => Ok(taken),
        None => refuse!("{name} is shorter than the other arrays need"),
    }
}

/// `values` as consecutive lists of `lens`, which must use them up.
pub(super) fn split<'a>(name: &str, mut values: &'a [u32], lens: &[u32]) -> Result<Vec<&'a [u32]>> {
    let lists = lens
        .iter()
        .map(|&len| take(name, &mut values, len as usize));
    let lists = lists.collect::<Result<_>>()?;
    if !values.is_empty() {
        refuse!("{name} is longer than the other arrays need");
    }
    Ok(lists)
}
