//! Reading a model from arrays.

use mrf_core::ndarray::{Array2, ArrayD};
use mrf_core::{LabelSets, Model, Pairwise, stencil};

use super::archive::{Arrays, check_rows};
use super::{VERSION, extras};
use crate::error::{Fault, Result, refuse};
use crate::input::Seekable;
use crate::limits::Allowance;
use crate::npy::Array;

/// Every array of a model, but for the numbered ones.
const NAMES: &str = "version, unary, pairwise, edges, weights, potts, truncated_linear, \
    truncated_quadratic, offsets, periodic, mask, label_counts, label_lists, label_range, factors, \
    factor_scopes, factor_labels, factor_costs, label_costs, subset_costs, subset_sizes, \
    subset_labels, constant, upper_bound";

pub(crate) fn read(file: &mut dyn Seekable, allowance: Allowance) -> Result<Model> {
    let mut arrays = Arrays::open(file, allowance)?;
    if let Some([version]) = arrays.fixed("version")?
        && version != f64::from(VERSION)
    {
        refuse!("the file has version {version}, but this program reads only version {VERSION}");
    }
    let is_known = |name: &str| match name.split_once('_') {
        Some(("weights" | "tables", number)) => number.parse::<usize>().is_ok(),
        _ => NAMES.split(", ").any(|known| known == name),
    };
    if let Some(name) = arrays.names().find(|name| !is_known(name)) {
        refuse!("a model has no array {name:?}; it may have {NAMES}, weights_0... and tables_0...");
    }
    let Some(unary) = arrays.take("unary")? else {
        refuse!("the array unary is missing");
    };
    let (model, kind) = match arrays.has("edges") {
        true => (read_graph(&unary, &mut arrays)?, "a graph"),
        false => (
            read_grid(&unary, &mut arrays)?,
            "a grid (there is no array edges)",
        ),
    };
    let model = extras::read(model, &mut arrays)?;
    if let Some(name) = arrays.names().next() {
        refuse!("the array {name} has no place beside the others, which make {kind}");
    }
    Ok(model)
}

/// The kind that all edges share, from `table` or else from a structured kind's parameters.
fn shared_kind(table: Option<&Array>, arrays: &mut Arrays<'_>) -> Result<Pairwise> {
    Ok(if let Some(table) = table {
        let [rows, columns] = table.shape[..] else {
            refuse!(
                "pairwise has shape {:?}, but must have shape [labels, labels]",
                table.shape
            );
        };
        let costs = Array2::from_shape_vec(
            (rows, columns),
            table
                .try_map(Ok)
                .map_err(|fault| fault.within("pairwise"))?,
        );
        Pairwise::Table(costs.map_err(Fault::new)?.into())
    } else if let Some([penalty]) = arrays.fixed("potts")? {
        Pairwise::Potts { penalty }
    } else if let Some([slope, cap]) = arrays.fixed("truncated_linear")? {
        Pairwise::TruncatedLinear { slope, cap }
    } else if let Some([slope, cap]) = arrays.fixed("truncated_quadratic")? {
        Pairwise::TruncatedQuadratic { slope, cap }
    } else {
        refuse!("the array pairwise is missing");
    })
}

fn read_graph(unary: &Array, arrays: &mut Arrays<'_>) -> Result<Model> {
    let ends = arrays.indices("edges", Some(2))?.unwrap_or_default();
    let edges = (ends.as_chunks::<2>().0.iter()).map(|ends| ends.map(|end| end as usize));
    let (pairwise, weights) = (arrays.take("pairwise")?, arrays.take("weights")?);
    let mut graph = match &pairwise {
        Some(tables) if tables.shape.len() != 2 => {
            Model::graph(unary.costs(), edges, Pairwise::potts()).tables(tables.costs())
        }
        table => Model::graph(unary.costs(), edges, shared_kind(table.as_ref(), arrays)?),
    };
    if let Some(sets) = read_label_sets(arrays)? {
        graph = graph.label_sets(sets);
    }
    if let Some(weights) = &weights {
        graph = match weights.scalar()? {
            Some(weight) => graph.weight(weight),
            None => graph.weights(weights.costs()),
        };
    }
    Ok(graph.build()?)
}

fn read_label_sets(arrays: &mut Arrays<'_>) -> Result<Option<LabelSets>> {
    let Some(counts) = arrays.indices("label_counts", None)? else {
        return Ok(None);
    };
    let Some(labels) = arrays.indices("label_lists", None)? else {
        let counts = Vec::from_iter(counts.iter().map(|&count| count as usize));
        return Ok(Some(LabelSets::from_counts(&counts)?));
    };
    let Some([range]) = arrays.fixed("label_range")? else {
        refuse!("label_lists needs the array label_range");
    };
    let lists = extras::split("label_lists", &labels, &counts)?;
    Ok(Some(LabelSets::from_lists(range as usize, &lists)?))
}

fn read_grid(unary: &Array, arrays: &mut Arrays<'_>) -> Result<Model> {
    let axes = unary.shape.len().saturating_sub(1);
    let offsets = arrays.take_as("offsets", |array| {
        check_rows(&array, Some(axes))?;
        let steps = array.try_map(|step| match step.fract() == 0.0 {
            true => Ok(step as isize),
            false => refuse!("expected whole numbers, but found {step}"),
        })?;
        Ok(steps.chunks(axes.max(1)).map(<[_]>::to_vec).collect())
    })?;
    let offsets: Vec<Vec<isize>> = offsets.unwrap_or_else(|| stencil::axes(axes));
    let periodic = arrays.indices("periodic", None)?;
    let periodic = periodic.unwrap_or_else(|| vec![0; axes]);
    if periodic.len() != axes || periodic.iter().any(|&flag| flag > 1) {
        refuse!("periodic must hold true or false for each of the grid's {axes} axes");
    }
    let mask = arrays.take_as("mask", |array| {
        let flags = array.try_map(|flag| Ok(flag != 0.0))?;
        ArrayD::from_shape_vec(array.shape, flags).map_err(Fault::new)
    })?;

    let has_tables = arrays.has("tables_0");
    let prefix = if has_tables { "tables" } else { "weights" };
    // The model stores a weight for each cell and offset, however few pairs there are.
    let cells: usize = unary.shape[..axes].iter().product();
    let group = if has_tables {
        unary.shape.last().map_or(1, |&len| len.saturating_mul(len))
    } else {
        1
    };
    let mut allowance = arrays.allowance;
    allowance.grant(cells.saturating_mul(axes));
    let mut terms = Vec::new();
    for direction in 0..offsets.len() {
        let array = arrays.take(&format!("{prefix}_{direction}"))?;
        allowance.grant(array.as_ref().map_or(0, |array| 2 * array.len()));
        allowance.spend(
            cells.saturating_mul(group).saturating_add(64),
            "the grid's edges",
        )?;
        terms.push(array);
    }
    let kind = match has_tables {
        true => Pairwise::potts(),
        false => shared_kind(arrays.take("pairwise")?.as_ref(), arrays)?,
    };

    let mut grid = Model::grid(unary.costs(), kind)
        .stencil(&offsets[..0], 1.0)
        .periodic(&Vec::from_iter(
            (0..axes).filter(|&axis| periodic[axis] == 1),
        ));
    if let Some(mask) = &mask {
        grid = grid.mask(mask);
    }
    for (offset, array) in offsets.iter().zip(&terms) {
        grid = match array {
            None => grid.stencil([offset], 1.0),
            Some(tables) if has_tables => grid.offset_tables(offset, tables.costs()),
            Some(weights) => match weights.scalar()? {
                Some(weight) => grid.stencil([offset], weight),
                None => grid.offset_weights(offset, weights.costs()),
            },
        };
    }
    Ok(grid.build()?)
}
