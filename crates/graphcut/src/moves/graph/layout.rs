//! A model's variables and edges, numbered so that neighbours lie close together in memory.

use std::collections::HashMap;
use std::hint::select_unpredictable as select;
use std::ops::Range;

use mrf_core::memory::{self, OutOfMemory};
use mrf_core::{Edge, Label, Model, Pairwise};

use super::unit::{Amount, Unit};
use crate::adjacency::Adjacency;

/// The node of a masked cell.
const ABSENT: u32 = u32::MAX;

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
    /// For each node, the first edge at it or at a later one.
    first_edges: Vec<u32>,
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
        let given = Adjacency::new(model.variable_count(), &ends)?;
        let [variables, nodes, order] = number(model, &given, ends.len())?;
        drop(given);
        if interrupted() {
            return Ok(None);
        }
        let ends = gather(&order, |edge| ends[edge].map(|end| nodes[end as usize]))?;
        let range = model.pairwise().range(model.label_count());
        let mut layout = Self {
            model,
            unit,
            adjacency: Adjacency::new(variables.len(), &ends)?,
            weights: gather(&order, |edge| weights[edge])?,
            originals: gather(&order[..originals.len()], |edge| originals[edge])?,
            first_edges: memory::with_capacity(variables.len())?,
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
        for (edge, ends) in (0..).zip(&layout.ends) {
            let len = layout
                .first_edges
                .len()
                .max(ends[0].max(ends[1]) as usize + 1);
            layout.first_edges.resize(len, edge);
        }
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
        let end = self
            .ends
            .partition_point(|ends| (ends[0].min(ends[1]) as usize) < nodes.end);
        let start = self
            .first_edges
            .get(nodes.start)
            .map_or(end, |&edge| edge as usize);
        start.min(end)..end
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

    /// The most by which the edges at `node` can change their cost.
    pub(super) fn reach<F: Amount>(&self, node: usize) -> F {
        self.adjacency.arcs(node).fold(F::ZERO, |reach, (arc, _)| {
            let [low, high]: [F; 2] = self
                .extremes
                .map(|cost| self.unit.count_either_way(self.weights[arc / 2] * cost));
            reach + (high - low).max(low - high)
        })
    }
}

fn gather<T>(order: &[u32], value: impl Fn(usize) -> T) -> Result<Vec<T>, OutOfMemory> {
    let mut values = memory::with_capacity(order.len())?;
    values.extend(order.iter().map(|&index| value(index as usize)));
    Ok(values)
}

/// The variable of each node, the node of each variable, and the edges by their earlier node.
///
/// A grid keeps its order. A graph is numbered breadth first.
fn number(
    model: &Model,
    adjacency: &Adjacency,
    edges: usize,
) -> Result<[Vec<u32>; 3], OutOfMemory> {
    let count = model.variable_count();
    let (mut variables, mut nodes) = (memory::with_capacity(count)?, memory::with_capacity(count)?);
    let mut order = memory::with_capacity(edges)?;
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
    Ok([variables, nodes, order])
}
