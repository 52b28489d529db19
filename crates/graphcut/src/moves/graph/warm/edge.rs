//! Visiting a tile's edges, and what the passes ask of one.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::level::INNER;
use super::passes::{HEIGHTS, Kernel, Lanes, Vector, label};

/// Consecutive edges wait for their common node, so a chunk is read as several runs side by side.
const RUNS: usize = 4;
pub(super) const CHUNK: usize = 64;

/// One vector of an edge's flows, with the same of its tail and head.
pub(super) struct Edge<'a, V, const N: usize> {
    pub(super) number: usize,
    pub(super) vector: usize,
    pub(super) weight: f32,
    pub(super) flows: V,
    ends: [&'a Lanes<N>; 2],
    /// They mean nothing before the rounding.
    labels: [usize; 2],
}

impl<S: Simd, V: Vector<S, N>, const N: usize> Kernel<'_, S, V, N> {
    /// Visits `edges`; given their `coarse` edges, only the inner ones. `update` gives
    /// the new flows, the fall of the tail's heights and the rise of the head's.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        edges: Range<usize>,
        coarse: Option<&[u32]>,
        update: impl Fn(Edge<'_, V, N>) -> [V; 3],
    ) {
        let (simd, level, width, first_node) = (
            self.simd,
            self.on.level,
            self.on.width,
            self.tile.first_node,
        );
        let nodes = &mut *self.tile.nodes;
        let flows = &mut self.tile.edges[(edges.start - self.tile.first_edge) * width..];
        let (ends, weights) = (&level.ends[edges.clone()], &level.weights[edges.clone()]);
        for start in (0..edges.len()).step_by(CHUNK) {
            let mut visit = inlined(
                #[inline(always)]
                |place: usize, [tail, head]: [u32; 2], weight: f32, flows: &mut [[f32; N]]| {
                    let (tail, head) = (
                        (tail as usize - first_node) * width,
                        (head as usize - first_node) * width,
                    );
                    let labels = [label(&nodes[tail]), label(&nodes[head])];
                    for (vector, flows) in flows.iter_mut().enumerate() {
                        let (tail, head) = (tail + vector, head + vector);
                        let [new, fall, rise] = update(Edge {
                            number: edges.start + start + place,
                            vector,
                            weight,
                            flows: V::load_array_ref(simd, flows),
                            ends: [&nodes[tail], &nodes[head]],
                            labels,
                        });
                        let at_tail = V::load_array_ref(simd, &nodes[tail][HEIGHTS]) - fall;
                        let at_head = V::load_array_ref(simd, &nodes[head][HEIGHTS]) + rise;
                        (nodes[tail][HEIGHTS], nodes[head][HEIGHTS]) =
                            (at_tail.to_array(), at_head.to_array());
                        *flows = new.to_array();
                    }
                },
            );
            let (ends, weights, flows) = (
                &ends[start..],
                &weights[start..],
                &mut flows[start * width..],
            );
            if coarse.is_none() && ends.len() >= CHUNK {
                let (weights, flows) = (&weights[..CHUNK], &mut flows[..CHUNK * width]);
                for turn in 0..CHUNK {
                    let place = turn % RUNS * (CHUNK / RUNS) + turn / RUNS;
                    visit(
                        place,
                        ends[place],
                        weights[place],
                        &mut flows[place * width..][..width],
                    );
                }
                continue;
            }
            let len = ends.len().min(CHUNK);
            let mut due = u64::MAX >> (64 - len);
            if let Some(coarse) = coarse {
                let bits = coarse[edges.start + start..][..len].iter().enumerate();
                due = bits.fold(0, |mask, (bit, &edge)| {
                    mask | u64::from(edge == INNER) << bit
                });
            }
            while due != 0 {
                let place = due.trailing_zeros() as usize;
                visit(
                    place,
                    ends[place],
                    weights[place],
                    &mut flows[place * width..][..width],
                );
                due &= due - 1;
            }
        }
    }
}

/// Lets a closure that is given a name have an attribute.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

impl<V, const N: usize> Edge<'_, V, N> {
    #[inline(always)]
    pub(super) fn at_ends<S: Simd>(&self, simd: S, kind: usize) -> [V; 2]
    where
        V: Vector<S, N>,
    {
        let [tail, head] = self.ends;
        [
            V::load_array_ref(simd, &tail[kind]),
            V::load_array_ref(simd, &head[kind]),
        ]
    }

    /// The update that adds `push` to the flows, up to half the weight.
    #[inline(always)]
    pub(super) fn pushed<S: Simd>(&self, push: V) -> [V; 3]
    where
        V: Vector<S, N>,
    {
        let new = (self.flows + push).min(0.5).max(-0.5);
        let change = (new - self.flows) * self.weight;
        [new, change, change]
    }

    /// The nearest `flows` that are feasible in their expansions, and the edge's present cost.
    #[inline(always)]
    pub(super) fn feasible<S: Simd>(
        &self,
        simd: S,
        distances: &[[f32; N]],
        width: usize,
        flows: V,
    ) -> (V, f32)
    where
        V: Vector<S, N>,
    {
        let [tail, head] = self.labels;
        let cost =
            self.weight * distances[tail * width + if width > 1 { head / N } else { 0 }][head % N];
        let high = V::load_array_ref(simd, &distances[tail * width + self.vector]) * self.weight;
        let low = V::splat(simd, cost)
            - V::load_array_ref(simd, &distances[head * width + self.vector]) * self.weight;
        (flows.min(high).max(low), cost)
    }
}
