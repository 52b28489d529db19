//! The records of a graph's labels: unary costs by node, and then duals by edge.
//!
//! Where most labels are not allowed, a record has only the nodes that allow its label and the edges
//! between those, and is spread out for each move.

use mrf_core::memory::{self, Buffer, OutOfMemory};
use mrf_core::{Label, Model, Run, Stored, with_stored};

use super::layout::Layout;
use super::unit::Amount;
use crate::moves::cycle::Records;

/// Nodes in one thread's unit of work.
const TASK: usize = 1 << 11;

/// For each label, the nodes and the edges of its record. Empty if every record has them all.
pub(super) struct Offers(Vec<Members>);

#[derive(Clone, Default)]
struct Members {
    nodes: Vec<u32>,
    edges: Vec<u32>,
}

/// Visits the labels that `node` allows, with their unary costs.
#[inline(always)]
fn for_each_allowed<F: Amount>(layout: &Layout<'_>, node: usize, mut visit: impl FnMut(Label, F)) {
    let (variable, sets) = (layout.variables[node] as usize, layout.model.label_sets());
    layout.expect_unary(node);
    with_stored!(layout.model.unary(), unary => {
        for (label, cost) in sets.labels(variable).zip(&unary[sets.span(variable)]) {
            if cost.cost() < f64::INFINITY {
                visit(label, layout.unary(node, label, cost.cost()));
            }
        }
    });
}

/// Whether each record has all nodes and edges.
pub(super) fn are_whole(model: &Model) -> bool {
    let unary = model.unary();
    let allowed = match unary.range().forbids {
        true => {
            with_stored!(unary, costs => costs.iter().filter(|cost| cost.cost().is_finite()).count())
        }
        false => unary.len(),
    };
    allowed.saturating_mul(3) >= model.variable_count().saturating_mul(model.label_count())
}

impl Offers {
    /// Whole records go into `room`, whose contents then pass for their duals. `None` if interrupted.
    pub(super) fn new<F: Amount>(
        layout: &Layout<'_>,
        room: Option<Buffer<F>>,
        run: &mut Run<'_>,
    ) -> Result<Option<(Self, Records<F>)>, OutOfMemory> {
        let offers = if are_whole(layout.model) {
            (Self(Vec::new()), whole_records(layout, room, run)?)
        } else {
            Self::listed(layout, run)?
        };
        Ok((!run.is_interrupted()).then_some(offers))
    }

    fn listed<F: Amount>(
        layout: &Layout<'_>,
        run: &mut Run<'_>,
    ) -> Result<(Self, Records<F>), OutOfMemory> {
        let label_count = layout.model.label_count();
        let (mut members, mut costs) = (
            vec![Members::default(); label_count],
            vec![Vec::new(); label_count],
        );
        for node in 0..layout.variables.len() {
            if node % TASK == 0 && run.is_interrupted() {
                break;
            }
            for_each_allowed(layout, node, |label, cost: F| {
                members[label as usize].nodes.push(node as u32);
                costs[label as usize].push(cost);
            });
        }
        let mut is_member = memory::zeros::<bool>(layout.variables.len())?;
        for Members { nodes, edges } in &mut members {
            if run.is_interrupted() {
                break;
            }
            nodes
                .iter()
                .for_each(|&node| is_member[node as usize] = true);
            let arcs = nodes
                .iter()
                .flat_map(|&node| layout.adjacency.arcs(node as usize));
            let inner = arcs.filter(|&(arc, neighbour)| arc & 1 == 0 && is_member[neighbour]);
            edges.extend(inner.map(|(arc, _)| (arc / 2) as u32));
            nodes
                .iter()
                .for_each(|&node| is_member[node as usize] = false);
        }
        let lens: Vec<_> = members
            .iter()
            .map(|own| own.nodes.len() + own.edges.len())
            .collect();
        let mut records = Records {
            values: Buffer::zeros(lens.iter().sum(), run.workers())?,
            lens,
        };
        for (record, costs) in records.by_label().into_iter().zip(costs) {
            record[..costs.len()].copy_from_slice(&costs);
        }
        Ok((Self(members), records))
    }

    pub(super) fn listed_nodes(&self, label: Label) -> Option<&[u32]> {
        Some(&self.0.get(label as usize)?.nodes)
    }

    /// A whole record that allows no node, if records need spreading.
    pub(super) fn blank<F: Amount>(
        &self,
        nodes: usize,
        edges: usize,
    ) -> Result<Vec<F>, OutOfMemory> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let mut blank = memory::zeros(nodes + edges)?;
        blank[..nodes].fill(F::max_value());
        Ok(blank)
    }

    /// Runs `work` on the whole record of `label`. That may be in `spread`.
    pub(super) fn with_spread<F: Amount, R>(
        &self,
        label: Label,
        node_count: usize,
        record: &mut [F],
        spread: &mut [F],
        work: impl FnOnce(&mut [F]) -> R,
    ) -> R {
        let Some(Members { nodes, edges }) = self.0.get(label as usize) else {
            return work(record);
        };
        let [nodes, edges] = [(nodes, 0), (edges, node_count)]
            .map(|(members, start)| members.iter().map(move |&member| start + member as usize));
        for (place, &value) in nodes.clone().chain(edges.clone()).zip(&*record) {
            spread[place] = value;
        }
        let result = work(spread);
        for (dual, place) in record[nodes.len()..].iter_mut().zip(edges) {
            *dual = spread[place];
        }
        nodes.for_each(|place| spread[place] = F::max_value());
        result
    }
}

/// The values in all whole records.
pub(super) fn whole_len(layout: &Layout<'_>) -> usize {
    (layout.variables.len() + layout.ends.len()).saturating_mul(layout.model.label_count())
}

fn whole_records<F: Amount>(
    layout: &Layout<'_>,
    room: Option<Buffer<F>>,
    run: &mut Run<'_>,
) -> Result<Records<F>, OutOfMemory> {
    let (nodes, label_count) = (layout.variables.len(), layout.model.label_count());
    let len = nodes + layout.ends.len();
    let mut records = Records {
        values: room.map_or_else(|| Buffer::zeros(whole_len(layout), run.workers()), Ok)?,
        lens: vec![len; label_count],
    };
    run.map(
        records.columns(0..nodes, TASK),
        |(first, mut columns), interrupt| {
            if !interrupt.is_raised() {
                columns
                    .iter_mut()
                    .for_each(|column| column.fill(F::max_value()));
                for place in 0..columns[0].len() {
                    for_each_allowed(layout, first + place, |label, cost| {
                        columns[label as usize][place] = cost
                    });
                }
            }
        },
    );
    Ok(records)
}
