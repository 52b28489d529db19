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
mod quanta;
mod schedule;
mod shares;
mod tiles;

use std::borrow::Cow;
use std::ops::RangeInclusive;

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
use level::{Hierarchy, Level};
use passes::{HEIGHTS, Lanes, Row};
use quanta::{HIGHEST, LANES, finest_scale, nearest};
use schedule::Stage;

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
    /// For each edge, the flow of each label's expansion, in quanta; then some padding.
    flows: Buffer<Row>,
    /// In units.
    quantum: f64,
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
    let reaches = sample_places(layout.variables.len(), 64).map(|node| {
        let arcs = layout.adjacency.arcs(node);
        arcs.map(|(arc, _)| layout.swing::<i64>(arc / 2) as f64)
            .sum()
    });
    suits(layout.model)
        && !is_explicit(layout)
        && median(reaches) > layout.unit.roughly(typical_difference(layout.model)).into()
        && layout.is_local()
}

/// An estimate of the bytes that it takes beyond those of the moves, whose `records` are its room.
pub(super) fn memory(model: &Model, records: usize) -> usize {
    let (nodes, edges) = (model.variable_count(), model.edge_slots());
    let room = size_of::<Row>() * width(model) * (5 * nodes + edges / 2);
    let flows = size_of::<Row>() * width(model) * edges;
    if suits(model) {
        room.saturating_sub(records) + flows + 20 * (nodes + edges)
    } else {
        0
    }
}

/// The vectors that the labels fill.
fn width(model: &Model) -> usize {
    model.label_count().div_ceil(LANES)
}

impl Warm {
    /// Variables keep their label in `start` where they are masked, or would get a forbidden one.
    /// `None` if interrupted.
    ///
    /// It also returns the memory that it worked in, with room for the records: fresh pages are slow.
    pub(super) fn new<F: Amount>(
        layout: &Layout<'_>,
        start: &[Label],
        run: &mut Run<'_>,
    ) -> Result<Option<(Self, Buffer<F>)>, OutOfMemory> {
        let (model, width) = (layout.model, width(layout.model));
        let count = model.label_count() as Label;
        let farthest = distance(model, 0, count - 1);
        let distances = (0..count).flat_map(|a| {
            let part = move |b| (distance(model, a, b) / farthest) as f32;
            (0..(width * LANES) as Label).map(move |b| nearest(part(b).min(1.0) * (1 << 14) as f32))
        });
        let distances = Vec::from_iter(distances);

        let mut weights = memory::with_capacity(layout.ends.len())?;
        weights.extend(
            (0..layout.ends.len()).map(|edge| layout.cost::<i64>(edge, 0, count - 1) as f32),
        );
        let level = Level::new(
            Cow::from(&layout.ends),
            weights,
            vec![1.0; layout.variables.len()],
        )?;
        let scale = finest_scale(&level, layout.unit.roughly(typical_difference(model)));
        let hierarchy = Hierarchy::new(level, &layout.adjacency, run)?;
        let stage = Stage {
            hierarchy: &hierarchy,
            depth: 0,
            scale,
            width,
            distances: distances.as_chunks().0,
        };

        let all_nodes: usize = hierarchy.levels.iter().map(|level| level.sizes.len()).sum();
        let coarse_edges = hierarchy.levels.get(1).map_or(0, |level| level.ends.len());
        let [node_rows, spare_rows] = [3 * all_nodes * width, coarse_edges * width];
        let len = (node_rows + spare_rows) * size_of::<Row>() / size_of::<F>();
        let mut room = Buffer::<F>::zeros(len.max(offers::whole_len(layout)), run.workers())?;
        let (nodes, spare) =
            bytemuck::cast_slice_mut::<F, Row>(&mut room[..len]).split_at_mut(node_rows);
        let nodes: &mut [Lanes] = nodes.as_chunks_mut().0;
        let mut flows = Buffer::zeros(layout.ends.len() * width, run.workers())?;

        write_unary_heights(layout, stage, nodes, run);
        if stage.solve(nodes, [&mut flows, spare], run)?.is_none() {
            return Ok(None);
        }
        let mut labels = start.to_vec();
        let is_free = model.label_sets().is_uniform() && !model.unary().range().forbids;
        for (own, &variable) in nodes.iter().step_by(width).zip(&layout.variables) {
            let (variable, label) = (variable as usize, passes::label(own) as Label);
            if is_free || model.unary_cost(variable, label).is_finite() {
                labels[variable] = label;
            }
        }
        let quantum = scale.recip().into();
        Ok(Some((
            Self {
                labels,
                flows,
                quantum,
            },
            room,
        )))
    }

    /// Sets the duals in the whole `records` of `state`, which has these labels.
    pub(super) fn write_duals<F: Amount>(
        self,
        state: &Labelling<'_, F>,
        records: &mut Records<F>,
        run: &mut Run<'_>,
    ) {
        let (nodes, width) = (state.nodes.len(), width(state.layout.model));
        let duals = records.columns(nodes..nodes + state.edges.len(), TASK);
        run.map(duals, |(place, columns), interrupt| {
            if interrupt.is_raised() {
                return;
            }
            let edges = &state.edges[place - nodes..];
            let rows = self.flows[(place - nodes) * width..].as_flattened();
            for (label, duals) in columns.into_iter().enumerate() {
                for ((dual, edge), row) in duals
                    .iter_mut()
                    .zip(edges)
                    .zip(rows.chunks_exact(width * LANES))
                {
                    *dual = edge
                        .dual
                        .wrapping_add(&F::of_units(f64::from(row[label]) * self.quantum));
                }
            }
        });
        memory::discard(self.flows);
    }
}

/// Each node's unary costs above its least, capped well above what its edges can outweigh.
fn write_unary_heights(
    layout: &Layout<'_>,
    stage: Stage<'_>,
    nodes: &mut [Lanes],
    run: &mut Run<'_>,
) {
    let (level, Stage { scale, width, .. }) = (stage.level(), stage);
    let (model, sets) = (layout.model, layout.model.label_sets());
    let parts = nodes[..level.sizes.len() * width].chunks_mut(TASK * width);
    run.map((0..).step_by(TASK).zip(parts), |(first, part), interrupt| {
        if interrupt.is_raised() {
            return;
        }
        with_stored!(model.unary(), unary => {
            for (node, own) in (first..).zip(part.chunks_mut(width)) {
                layout.expect_unary(node);
                let variable = layout.variables[node] as usize;
                let limit = (2.0 * scale * level.strengths[node] + 1.0).min(HIGHEST.into());
                let costs = &unary[sets.span(variable)];
                let least = lowest(costs).cost();
                own.iter_mut().for_each(|own| own[HEIGHTS] = [HIGHEST; LANES]);
                for (label, cost) in sets.labels(variable).zip(costs) {
                    let rise = layout.unit.roughly(cost.cost() - least) * scale;
                    own[label as usize / LANES][HEIGHTS][label as usize % LANES] = nearest(if rise < limit { rise } else { limit });
                }
            }
        })
    });
}
