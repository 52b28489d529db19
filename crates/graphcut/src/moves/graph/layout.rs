//! A model's variables and edges, numbered so that neighbours lie close together in memory.

use std::collections::HashMap;
use std::hint::select_unpredictable as select;
use std::ops::Range;

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Edge, Label, Model, Pairwise, with_stored};

use super::unit::{Amount, Unit};
use crate::adjacency::Adjacency;

/// The node of a masked cell.
const ABSENT: u32 = u32::MAX;
/// Edges are short if they span at most this many rows of a square with as many nodes.
const BAND: usize = 6;

pub(super) struct Layout<'a> {
    pub(super) model: &'a Model,
    pub(super) unit: Unit,
    /// The variable of each node.
    pub(super) variables: Vec<u32>,
    /// The node of each variable.
    pub(super) nodes: Vec<u32>,
    /// Tail and head of each edge but the loops and those without weight, by their earlier node.
    pub(super) ends: Vec<[u32; 2]>,
    pub(super) adjacency: Adjacency,
    /// The most by which the ends of an edge differ.
    span: usize,
    /// Finite, so that a product with a cost of 0 is 0.
    weights: Vec<f64>,
    /// The model's edges, if each has its own table.
    originals: Vec<Edge>,
    /// By node. They count as unary terms.
    loops: HashMap<u32, Vec<Edge>>,
    /// The lowest and the highest cost before the weight.
    extremes: [f64; 2],
}

impl<'a> Layout<'a> {
    /// `None` if interrupted.
    pub(super) fn new(
        model: &'a Model,
        unit: Unit,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Self>, OutOfMemory> {
        let has_tables = matches!(model.pairwise(), Pairwise::PerEdge(_));
        let slots = model.edge_slots();
        let (mut ends, mut weights) =
            (memory::with_capacity(slots)?, memory::with_capacity(slots)?);
        let (mut originals, mut loops) = (Vec::new(), Vec::new());
        model.for_each_edge(|edge| {
            if edge.weight != 0.0 && edge.first == edge.second {
                loops.push(edge);
            } else if edge.weight != 0.0 {
                ends.push([edge.first as u32, edge.second as u32]);
                weights.push(edge.weight.min(f64::MAX));
                originals.extend(has_tables.then_some(edge));
            }
        });
        if interrupted() {
            return Ok(None);
        }
        let count = model.variable_count();
        let (mut variables, mut nodes) =
            (memory::with_capacity(count)?, memory::with_capacity(count)?);
        if model.as_grid().is_none() && is_banded(count, &ends) {
            variables.extend(0..count as u32);
            nodes.extend(0..count as u32);
        } else {
            let order = number(model, &ends, &mut variables, &mut nodes)?;
            if interrupted() {
                return Ok(None);
            }
            ends = gather(&order, |edge| ends[edge].map(|end| nodes[end as usize]))?;
            weights = gather(&order, |edge| weights[edge])?;
            originals = gather(&order[..originals.len()], |edge| originals[edge])?;
        }
        let range = model.pairwise().range(model.label_count());
        let mut layout = Self {
            model,
            unit,
            adjacency: Adjacency::new(variables.len(), &ends)?,
            weights,
            originals,
            span: span(&ends),
            loops: HashMap::new(),
            extremes: [
                range.min.min(0.0),
                if range.forbids {
                    f64::INFINITY
                } else {
                    range.max
                },
            ],
            variables,
            nodes,
            ends,
        };
        for edge in loops {
            layout
                .loops
                .entry(layout.nodes[edge.first])
                .or_default()
                .push(edge);
        }
        Ok((!interrupted()).then_some(layout))
    }

    /// Whether few edges join the first half of the nodes to the second.
    pub(super) fn is_local(&self) -> bool {
        let middle = (self.variables.len() / 2) as u32;
        let crosses = |ends: &&[u32; 2]| (ends[0] < middle) != (ends[1] < middle);
        self.ends.iter().filter(crosses).count() * 16 <= self.ends.len()
    }

    /// A range that holds every edge at `nodes`.
    pub(super) fn edges_around(&self, nodes: Range<usize>) -> Range<usize> {
        let before = |node| {
            self.ends
                .partition_point(|ends| (ends[0].min(ends[1]) as usize) < node)
        };
        before(nodes.start.saturating_sub(self.span))..before(nodes.end)
    }

    #[inline(always)]
    pub(super) fn cost<F: Amount>(&self, edge: usize, tail: Label, head: Label) -> F {
        self.unit
            .count(match self.model.pairwise().shared_cost(tail, head) {
                Some(cost) => self.weights[edge] * cost,
                None => self.model.edge_cost(self.originals[edge], tail, head),
            })
    }

    /// The costs of an edge if its head, its tail or both take `target`.
    #[inline(always)]
    pub(super) fn move_costs<F: Amount>(
        &self,
        edge: usize,
        [tail, head]: [Label; 2],
        target: Label,
    ) -> [F; 3] {
        if let Pairwise::Potts { penalty } = self.model.pairwise() {
            let cost = self.unit.count(self.weights[edge] * penalty);
            let unless_equal = |label| select(label == target, F::ZERO, cost);
            return [unless_equal(tail), unless_equal(head), F::ZERO];
        }
        [
            self.cost(edge, tail, target),
            self.cost(edge, target, head),
            self.cost(edge, target, target),
        ]
    }

    /// Asks for the unary costs of a node somewhat after `node`, since they lie in another order.
    #[inline(always)]
    pub(super) fn expect_unary(&self, node: usize) {
        if let Some(&variable) = self.variables.get(node + 12) {
            let span = self.model.label_sets().span(variable as usize);
            with_stored!(self.model.unary(), unary => memory::prefetch(unary, span.start));
        }
    }

    /// The model's unary `cost` of a label, with the loops at its node.
    #[inline(always)]
    pub(super) fn unary<F: Amount>(&self, node: usize, label: Label, cost: f64) -> F {
        let own = self.unit.count(cost);
        if self.loops.is_empty() {
            return own;
        }
        let loops = self.loops.get(&(node as u32)).into_iter().flatten();
        loops.fold(own, |sum, &edge| {
            sum + self.unit.count(self.model.edge_cost(edge, label, label))
        })
    }

    /// The most by which an edge can change its cost.
    #[inline(always)]
    pub(super) fn swing<F: Amount>(&self, edge: usize) -> F {
        let [low, high]: [F; 2] = self
            .extremes
            .map(|cost| self.unit.count_either_way(self.weights[edge] * cost));
        (high - low).max(low - high)
    }
}

fn span(ends: &[[u32; 2]]) -> usize {
    let spans = ends.iter().map(|ends| ends[0].abs_diff(ends[1]));
    spans.max().unwrap_or(0) as usize
}

/// Whether a graph's own numbers are as good as new ones, as those of superpixels in raster order.
fn is_banded(count: usize, ends: &[[u32; 2]]) -> bool {
    ends.is_sorted_by_key(|ends| ends[0].min(ends[1])) && span(ends) <= BAND * count.isqrt()
}

fn gather<T>(order: &[u32], value: impl Fn(usize) -> T) -> Result<Vec<T>, OutOfMemory> {
    let mut values = memory::with_capacity(order.len())?;
    values.extend(order.iter().map(|&index| value(index as usize)));
    Ok(values)
}

/// Lists the variable of each node and the node of each variable. Returns the edges by their earlier node.
///
/// A grid keeps its order. A graph is numbered breadth first.
fn number(
    model: &Model,
    ends: &[[u32; 2]],
    variables: &mut Vec<u32>,
    nodes: &mut Vec<u32>,
) -> Result<Vec<u32>, OutOfMemory> {
    let count = model.variable_count();
    let adjacency = Adjacency::new(count, ends)?;
    let mut order = memory::with_capacity(ends.len())?;
    nodes.resize(count, ABSENT);
    let (mut closed, is_grid) = (0, model.as_grid().is_some());
    for seed in (0..count).filter(|&variable| !model.is_masked(variable)) {
        if nodes[seed] == ABSENT {
            nodes[seed] = variables.len() as u32;
            variables.push(seed as u32);
        }
        while let Some(&variable) = variables.get(closed) {
            for (arc, neighbour) in adjacency.arcs(variable as usize) {
                if nodes[neighbour] == ABSENT && !is_grid {
                    nodes[neighbour] = variables.len() as u32;
                    variables.push(neighbour as u32);
                }
                if nodes[neighbour] > closed as u32 {
                    order.push((arc / 2) as u32);
                }
            }
            closed += 1;
        }
    }
    Ok(order)
}
