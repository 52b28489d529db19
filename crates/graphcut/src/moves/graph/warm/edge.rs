//! Visiting a tile's edges, and what the passes ask of one.

use std::ops::Range;

use fearless_simd::prelude::*;
use mrf_core::memory::prefetch;

use super::level::INNER;
use super::passes::{HEIGHTS, Kernel, Lanes, Row, Setting, label};
use super::quanta::{Bond, LANES, Vector, high_half};
use crate::moves::graph::inlined;

/// Consecutive edges wait for their common node, so a chunk is read as several runs side by side.
const RUNS: usize = 8;
const CHUNK: usize = 64;
/// Runs hide the order of memory from the processor. So each turn asks for so many of the nodes that
/// lie this far beyond the chunk's last.
const NEW_NODES: usize = 4;
const AHEAD: usize = 32;

/// An edge with all its flows, and the nodes of its tile.
pub(super) struct Visit<'a, S> {
    simd: S,
    pub(super) number: usize,
    pub(super) bond: &'a Bond,
    pub(super) flows: &'a mut [Row],
    /// Where its tail and its head begin in `nodes`.
    places: [usize; 2],
    nodes: &'a mut [Lanes],
}

/// One vector of an edge's flows, with the same of its tail and head.
pub(super) struct Edge<'a, S: Simd> {
    pub(super) vector: usize,
    pub(super) bond: &'a Bond,
    pub(super) flows: Vector<S>,
    ends: [&'a Lanes; 2],
}

impl<S: Simd> Kernel<'_, S> {
    /// Visits `edges`; given their `coarse` edges, only the inner ones.
    #[inline(always)]
    pub(super) fn visit(
        &mut self,
        edges: Range<usize>,
        coarse: Option<&[u32]>,
        visit: impl Fn(Visit<'_, S>),
    ) {
        let (simd, on, first_node) = (self.simd, self.on, self.tile.first_node);
        let (nodes, width) = (&mut *self.tile.nodes, on.width);
        for start in edges.clone().step_by(CHUNK) {
            let (ends, bonds) = (&on.level.ends[start..edges.end], &on.quanta.bonds[start..]);
            let flows = &mut self.tile.edges[(start - self.tile.first_edge) * width..];
            let visit = inlined(
                #[inline(always)]
                |place: usize, bonds: &[Bond], flows: &mut [Row], nodes: &mut [Lanes]| {
                    let own = |end: u32| (end as usize - first_node) * width;
                    visit(Visit {
                        simd,
                        number: start + place,
                        bond: &bonds[place],
                        flows: &mut flows[place * width..][..width],
                        places: [own(ends[place][0]), own(ends[place][1])],
                        nodes,
                    });
                },
            );
            if coarse.is_none() && ends.len() >= CHUNK {
                let (bonds, flows) = (&bonds[..CHUNK], &mut flows[..CHUNK * width]);
                let [tail, head] = ends[CHUNK - 1];
                let later = (tail.max(head) as usize - first_node + AHEAD) * width;
                for turn in 0..CHUNK / RUNS {
                    expect(flows, CHUNK * width, turn, RUNS * width);
                    expect(nodes.as_flattened(), 3 * later, turn, 3 * NEW_NODES * width);
                    for run in 0..RUNS {
                        visit(run * (CHUNK / RUNS) + turn, bonds, flows, nodes);
                    }
                }
                continue;
            }
            let len = ends.len().min(CHUNK);
            let mut due = u64::MAX >> (64 - len);
            if let Some(coarse) = coarse {
                let bits = coarse[start..][..len].iter().enumerate();
                due = bits.fold(0, |mask, (bit, &edge)| {
                    mask | u64::from(edge == INNER) << bit
                });
            }
            while due != 0 {
                visit(due.trailing_zeros() as usize, bonds, flows, nodes);
                due &= due - 1;
            }
        }
    }
}

/// Asks for one turn's `count` rows, of those from `start` on.
#[inline(always)]
fn expect(rows: &[Row], start: usize, turn: usize, count: usize) {
    for line in 0..count / 2 {
        prefetch(rows, start + turn * count + 2 * line);
    }
}

impl<S: Simd> Visit<'_, S> {
    /// Of the tail and the head, once they are rounded.
    #[inline(always)]
    pub(super) fn labels(&self) -> [usize; 2] {
        let [tail, head] = self.places;
        [label(&self.nodes[tail]), label(&self.nodes[head])]
    }

    /// `update` gives the new flows, the fall of the tail's heights and the rise of the head's.
    #[inline(always)]
    pub(super) fn update(self, update: impl Fn(Edge<'_, S>) -> [Vector<S>; 3]) {
        for (vector, flows) in self.flows.iter_mut().enumerate() {
            let (tail, head) = (self.places[0] + vector, self.places[1] + vector);
            let edge = Edge {
                vector,
                bond: self.bond,
                ends: [&self.nodes[tail], &self.nodes[head]],
                flows: Vector::load_array_ref(self.simd, flows),
            };
            let [at_tail, at_head] = edge.at_ends(HEIGHTS);
            let [new, fall, rise] = update(edge);
            self.nodes[tail][HEIGHTS] = at_tail.saturating_sub(fall).to_array();
            self.nodes[head][HEIGHTS] = at_head.saturating_add(rise).to_array();
            *flows = new.to_array();
        }
    }
}

impl<S: Simd> Edge<'_, S> {
    #[inline(always)]
    pub(super) fn at_ends(&self, kind: usize) -> [Vector<S>; 2] {
        let (simd, [tail, head]) = (self.flows.simd, self.ends);
        [
            Vector::load_array_ref(simd, &tail[kind]),
            Vector::load_array_ref(simd, &head[kind]),
        ]
    }

    /// The update that adds `push` to the flows, up to half the weight.
    #[inline(always)]
    pub(super) fn pushed(&self, push: Vector<S>) -> [Vector<S>; 3] {
        let weight = Vector::splat(push.simd, self.bond.weight);
        let new = (self.flows + push)
            .min(weight >> 1)
            .max((weight >> 1) - weight);
        [new, new - self.flows, new - self.flows]
    }

    /// The lowest and the highest flows that are feasible in their expansions, and the edge's cost.
    #[inline(always)]
    pub(super) fn limits(&self, on: Setting<'_>, [tail, head]: [usize; 2]) -> [Vector<S>; 3] {
        let simd = self.flows.simd;
        let weight = Vector::splat(simd, self.bond.weight) << 2;
        let from = |label: usize, vector: usize| &on.distances[label * on.width + vector];
        let between = from(tail, if on.width > 1 { head / LANES } else { 0 })[head % LANES];
        let cost = high_half(weight, Vector::splat(simd, between));
        let to_tail = high_half(
            weight,
            Vector::load_array_ref(simd, from(tail, self.vector)),
        );
        let to_head = high_half(
            weight,
            Vector::load_array_ref(simd, from(head, self.vector)),
        );
        [cost - to_head, to_tail, cost]
    }
}
