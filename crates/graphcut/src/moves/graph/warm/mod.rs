//! A labelling and duals to start from, which leave the moves little to do.
//!
//! Where edges are strong, flow travels far, and a search for it is slow. So the linear relaxation of
//! a Potts model is solved roughly, for all labels at once and from coarse graphs to fine, by the
//! primal-dual method of Chambolle and Pock (2011). Its rounded shares are the labelling. Its flows,
//! diffused against that labelling, are the duals. None of this needs to be exact.

mod edge;
mod flows;
mod level;
mod passes;
mod schedule;
mod shares;
mod tiles;

use std::ops::RangeInclusive;

use fearless_simd::{dispatch, f32x8, f32x16};
use mrf_core::memory::{self, Buffer, OutOfMemory};
use mrf_core::{Label, Model, Run, Stored, sample_places, with_stored};

use super::labelling::{Labelling, is_explicit};
use super::layout::Layout;
use super::offers;
use super::unit::Amount;
use crate::moves::bound::is_metric_kind;
use crate::moves::cycle::Records;
use crate::moves::start::{lowest, typical_difference};
use crate::network::median;
use level::Level;
use passes::{HEIGHTS, Kernel, Setting, as_lanes};
use schedule::Work;

/// With fewer variables or labels, the moves alone are quicker.
const MIN_NODES: usize = 1 << 10;
const LABELS: RangeInclusive<usize> = 4..=256;
/// Terms pass for Potts if no pair of labels costs more than this many times the cheapest.
const MAX_SPREAD: f64 = 3.0;
/// Nodes or edges in one thread's unit of work.
const TASK: usize = 1 << 10;

pub(super) struct Warm {
    /// By variable.
    pub(super) labels: Vec<Label>,
    /// For each edge, the flow of each label's expansion, in units; then some padding.
    flows: Buffer<f32>,
}

fn distance(model: &Model, a: Label, b: Label) -> f64 {
    model.pairwise().shared_cost(a, b).unwrap_or_default()
}

fn suits(model: &Model) -> bool {
    let (count, from_first) = (model.label_count(), |label| distance(model, 0, label));
    is_metric_kind(model)
        && model.variable_count() >= MIN_NODES
        && LABELS.contains(&count)
        && from_first(1).is_normal()
        && from_first(count as Label - 1) <= MAX_SPREAD * from_first(1)
        && offers::are_whole(model)
}

/// It does not where edges are weak, or where no order keeps neighbours together.
pub(super) fn pays(layout: &Layout<'_>) -> bool {
    let reaches =
        sample_places(layout.variables.len(), 64).map(|node| layout.reach::<i64>(node) as f64);
    suits(layout.model)
        && !is_explicit(layout)
        && median(reaches) > layout.unit.roughly(typical_difference(layout.model)).into()
        && layout.is_local()
}

/// An estimate of the bytes that it takes beyond those of the moves.
pub(super) fn memory(model: &Model) -> usize {
    let vectors = 4 * model.variable_count() + model.edge_slots();
    if suits(model) {
        4 * stride(model) * vectors
    } else {
        0
    }
}

/// The labels, padded to whole vectors.
fn stride(model: &Model) -> usize {
    match model.label_count() {
        ..=8 => 8,
        count => count.next_multiple_of(16),
    }
}

impl Warm {
    /// Variables keep their label in `start` where they are masked, or would get a forbidden one.
    /// `None` if interrupted.
    pub(super) fn new(
        layout: &Layout<'_>,
        start: &[Label],
        run: &mut Run<'_>,
    ) -> Result<Option<Self>, OutOfMemory> {
        match stride(layout.model) {
            8 => Self::in_vectors::<8>(
                layout,
                start,
                run,
                |on, tile, step| dispatch!(fearless_simd::Level::new(), simd => Kernel::<_, f32x8<_>, 8>::run(simd, on, tile, step)),
            ),
            _ => Self::in_vectors::<16>(
                layout,
                start,
                run,
                |on, tile, step| dispatch!(fearless_simd::Level::new(), simd => Kernel::<_, f32x16<_>, 16>::run(simd, on, tile, step)),
            ),
        }
    }

    fn in_vectors<const N: usize>(
        layout: &Layout<'_>,
        start: &[Label],
        run: &mut Run<'_>,
        work: Work<N>,
    ) -> Result<Option<Self>, OutOfMemory> {
        let (model, stride) = (layout.model, stride(layout.model));
        let count = model.label_count() as Label;
        let farthest = distance(model, 0, count - 1);
        let distances = (0..count).flat_map(|a| {
            (0..stride as Label).map(move |b| (distance(model, a, b) / farthest) as f32)
        });
        let distances = Vec::from_iter(distances);

        let (mut ends, mut weights) = (
            memory::with_capacity(layout.ends.len())?,
            memory::with_capacity(layout.ends.len())?,
        );
        ends.extend_from_slice(&layout.ends);
        weights.extend((0..ends.len()).map(|edge| layout.cost::<i64>(edge, 0, count - 1) as f32));
        let level = Level::new(ends, weights, vec![1.0; layout.variables.len()])?;
        let setting = Setting {
            level: &level,
            coarser: None,
            width: stride / N,
            pace: schedule::FINEST_PACE,
            steps: &[],
            distances: distances.as_chunks().0,
        };
        let mut nodes = unary_heights(layout, setting, run)?;
        let nodes = as_lanes(&mut nodes);
        let Some(flows) = schedule::solve(setting, &layout.adjacency, nodes, work, run)? else {
            return Ok(None);
        };
        let mut labels = start.to_vec();
        let is_free = model.label_sets().is_uniform() && !model.unary().range().forbids;
        for (own, &variable) in nodes.iter().step_by(setting.width).zip(&layout.variables) {
            let (variable, label) = (variable as usize, passes::label(own) as Label);
            if is_free || model.unary_cost(variable, label).is_finite() {
                labels[variable] = label;
            }
        }
        Ok(Some(Self { labels, flows }))
    }

    /// Sets the duals in the whole `records` of `state`, which has these labels.
    pub(super) fn write_duals<F: Amount>(
        self,
        state: &Labelling<'_, F>,
        records: &mut Records<F>,
        run: &mut Run<'_>,
    ) {
        let (nodes, stride) = (state.nodes.len(), stride(state.layout.model));
        let duals = records.columns(nodes..nodes + state.edges.len(), TASK);
        run.map(duals, |(place, columns), interrupt| {
            if interrupt.is_raised() {
                return;
            }
            let (edges, rows) = (
                &state.edges[place - nodes..],
                &self.flows[(place - nodes) * stride..],
            );
            for (label, duals) in columns.into_iter().enumerate() {
                for ((dual, edge), row) in
                    duals.iter_mut().zip(edges).zip(rows.chunks_exact(stride))
                {
                    *dual = edge.dual.wrapping_add(&F::of_units(row[label].into()));
                }
            }
        });
    }
}

/// Each node's unary costs above its least, capped well above what its edges can outweigh.
fn unary_heights<const N: usize>(
    layout: &Layout<'_>,
    Setting { level, width, .. }: Setting<'_, N>,
    run: &Run<'_>,
) -> Result<Buffer<f32>, OutOfMemory> {
    let (model, sets) = (layout.model, layout.model.label_sets());
    let len = 3 * N * width;
    let fill = |first: usize, part: &mut [f32]| {
        with_stored!(model.unary(), unary => {
            for (node, own) in (first / len..).zip(as_lanes::<N>(part).chunks_mut(width)) {
                let (variable, limit) = (layout.variables[node] as usize, 2.0 * level.strengths[node]);
                let costs = &unary[sets.span(variable)];
                let least = lowest(costs).cost();
                own.iter_mut().for_each(|own| own[HEIGHTS] = [2.0 * limit; N]);
                for (label, cost) in sets.labels(variable).zip(costs) {
                    let rise = layout.unit.roughly(cost.cost() - least);
                    own[label as usize / N][HEIGHTS][label as usize % N] = if rise < limit { rise } else { limit };
                }
            }
        })
    };
    Ok(Buffer::build(level.sizes.len() * len, TASK * len, run.workers(), fill)?.0)
}
