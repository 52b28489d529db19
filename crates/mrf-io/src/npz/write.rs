//! Writing any model as arrays.

use mrf_core::{Costs, Grid, Label, Model, Pairwise, Topology, stencil, weighted};

use super::archive::{Dtype, Sink, Writer, pour};
use super::{VERSION, extras};
use crate::error::Result;

/// Up to this many labels, a structured kind is written as the table that NumPy users expect.
const MAX_TABULATED: usize = 1024;

pub(crate) fn write(model: &Model) -> Result<Vec<u8>> {
    let costs = model.weights().iter().chain([model.unary()]);
    let mut writer = Writer::new(8 * costs.map(Costs::len).sum::<usize>() + 4096)?;
    writer.raw("version", "u4", &[], &[VERSION])?;
    write_unary(model, &mut writer)?;
    write_shared_kind(model, &mut writer)?;
    match model.topology() {
        Topology::Grid(grid) => write_grid(model, grid, &mut writer)?,
        Topology::Graph(edges) => {
            writer.raw("edges", "i4", &[edges.len(), 2], edges.as_flattened())?;
            writer.costs("weights", &[edges.len()], &model.weights()[0])?;
            if let Pairwise::PerEdge(tables) = model.pairwise() {
                let shape = match model.label_sets().is_uniform() {
                    true => vec![edges.len(), model.label_count(), model.label_count()],
                    false => vec![tables.costs(0).len()],
                };
                writer.costs("pairwise", &shape, tables.costs(0))?;
            }
        }
    }
    extras::write(model, &mut writer)?;
    writer.finish()
}

fn write_unary(model: &Model, writer: &mut Writer) -> Result<()> {
    let sets = model.label_sets();
    if sets.is_uniform() {
        let shape = [model.shape(), vec![model.label_count()]].concat();
        return writer.costs("unary", &shape, model.unary());
    }
    writer.costs("unary", &[sets.total()], model.unary())?;
    let variables = || 0..sets.variable_count();
    let counts = variables().map(|variable| sets.count(variable) as u32);
    writer.indices("label_counts", &Vec::from_iter(counts))?;
    if sets.is_listed() {
        let lists = variables().flat_map(|variable| sets.labels(variable));
        writer.indices("label_lists", &Vec::from_iter(lists))?;
        writer.raw("label_range", "u4", &[], &[sets.label_count() as u32])?;
    }
    Ok(())
}

fn write_shared_kind(model: &Model, writer: &mut Writer) -> Result<()> {
    let (kind, count) = (model.pairwise(), model.label_count());
    match *kind {
        Pairwise::PerEdge(_) => Ok(()),
        Pairwise::Potts { penalty } if count > MAX_TABULATED => writer.scalar("potts", penalty),
        Pairwise::TruncatedLinear { slope, cap } if count > MAX_TABULATED => {
            writer.numbers("truncated_linear", &[slope, cap])
        }
        Pairwise::TruncatedQuadratic { slope, cap } if count > MAX_TABULATED => {
            writer.numbers("truncated_quadratic", &[slope, cap])
        }
        _ => writer.produce(
            "pairwise",
            &[count; 2],
            Dtype::of_range(kind.range(count)),
            |sink| {
                for a in 0..count as Label {
                    let row = (0..count as Label).filter_map(|b| kind.shared_cost(a, b));
                    sink(&Vec::from_iter(row));
                }
            },
        ),
    }
}

fn write_grid(model: &Model, grid: &Grid, writer: &mut Writer) -> Result<()> {
    let (axes, offsets) = (grid.shape().len(), grid.offsets());
    if offsets != stencil::axes(axes) {
        let steps = offsets.iter().flatten().map(|&step| step as i64);
        writer.raw(
            "offsets",
            "i8",
            &[offsets.len(), axes],
            &Vec::from_iter(steps),
        )?;
    }
    let mut flags = |name, shape: &[usize], flags: &[bool]| {
        writer.raw(name, "b1", shape, bytemuck::cast_slice::<_, u8>(flags))
    };
    if grid.periodic().contains(&true) {
        flags("periodic", &[axes], grid.periodic())?;
    }
    if let Some(mask) = grid.mask() {
        flags("mask", grid.shape(), mask)?;
    }

    for (direction, weights) in model.weights().iter().enumerate() {
        let shape = grid.pair_shape(direction);
        let Pairwise::PerEdge(tables) = model.pairwise() else {
            let name = format!("weights_{direction}");
            writer.produce(&name, &shape, Dtype::of(weights), |sink| {
                pour_pairs(grid, direction, 1, sink, |cells, sink| {
                    pour(weights, cells, sink)
                });
            })?;
            continue;
        };
        let (tables, count) = (tables.costs(direction), model.label_count());
        let are_plain = weights.iter().all(|weight| weight == 0.0 || weight == 1.0);
        let dtype = if are_plain {
            Dtype::of(tables)
        } else {
            Dtype::F64
        };
        let mut table = vec![0.0; count * count];
        let shape = [shape, vec![count; 2]].concat();
        writer.produce(&format!("tables_{direction}"), &shape, dtype, |sink| {
            pour_pairs(grid, direction, table.len(), sink, |cells, sink| {
                for cell in cells {
                    tables.read(cell * table.len(), &mut table);
                    let weight = weights.get(cell);
                    table
                        .iter_mut()
                        .for_each(|cost| *cost = weighted(weight, *cost));
                    sink(&table);
                }
            });
        })?;
    }
    Ok(())
}

/// Gives `group` values for each pair in `direction`: those that `edges` pours for a run of first
/// cells, and zeros for the masked pairs.
fn pour_pairs(
    grid: &Grid,
    direction: usize,
    group: usize,
    sink: &mut Sink<'_>,
    mut edges: impl FnMut(std::ops::Range<usize>, &mut Sink<'_>),
) {
    let zeros = |pairs: usize, sink: &mut Sink<'_>| (0..pairs * group).for_each(|_| sink(&[0.0]));
    let mut done = 0;
    grid.for_each_run(direction, 0..grid.cell_count(), |run| {
        zeros(run.pair - done, sink);
        edges(run.first..run.first + run.len, sink);
        done = run.pair + run.len;
    });
    zeros(
        grid.pair_shape(direction).iter().product::<usize>() - done,
        sink,
    );
}
