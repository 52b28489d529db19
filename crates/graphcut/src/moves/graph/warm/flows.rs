//! The passes' work on edges. Until they are rebased, flows are counted in their edge's weight.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::edge::CHUNK;
use super::level::INNER;
use super::passes::{HEIGHTS, Kernel, TRENDS, Vector, label};

/// The part of the way to equal heights that an edge inside a coarse node goes.
const EVENING: f32 = 1.2;

impl<S: Simd, V: Vector<S, N>, const N: usize> Kernel<'_, S, V, N> {
    /// Each edge takes its coarse edge's flows.
    #[inline(always)]
    pub(super) fn lift_flows(&mut self, edges: Range<usize>) {
        let Some(coarser) = self.on.coarser.filter(|coarser| !coarser.flows.is_empty()) else {
            return;
        };
        let (simd, width, ends) = (self.simd, self.on.width, &self.on.level.ends[..]);
        let (owners, coarse_edges) = (
            &coarser.contraction.owners[..],
            &coarser.contraction.edges[..],
        );
        self.update(
            edges,
            None,
            #[inline(always)]
            |edge| {
                let ([tail, head], coarse) = (ends[edge.number], coarse_edges[edge.number]);
                let sign = owners[head as usize].cmp(&owners[tail as usize]) as i32 as f32;
                let coarse = std::hint::select_unpredictable(coarse == INNER, 0, coarse as usize);
                let flows =
                    V::load_array_ref(simd, &coarser.flows[coarse * width + edge.vector]) * sign;
                [flows, flows * edge.weight, flows * edge.weight]
            },
        );
    }

    #[inline(always)]
    pub(super) fn even(&mut self, edges: Range<usize>) {
        let Some(coarser) = self.on.coarser else {
            return;
        };
        let (simd, level) = (self.simd, self.on.level);
        self.update(
            edges,
            Some(&coarser.contraction.edges),
            #[inline(always)]
            |edge| {
                let sizes = level.ends[edge.number].map(|end| level.sizes[end as usize]);
                let part = EVENING / ((sizes[0] + sizes[1]) * edge.weight.max(1.0));
                let [tail, head] = edge.at_ends(simd, HEIGHTS);
                edge.pushed(tail * (part * sizes[1]) - head * (part * sizes[0]))
            },
        );
    }

    /// A label flows towards the end that has more of it, and so makes itself dearer there.
    #[inline(always)]
    pub(super) fn relax_flows(&mut self, edges: Range<usize>) {
        let simd = self.simd;
        self.update(
            edges,
            None,
            #[inline(always)]
            |edge| {
                let [tail, head] = edge.at_ends(simd, TRENDS);
                edge.pushed(head - tail)
            },
        );
    }

    #[inline(always)]
    pub(super) fn rebase(&mut self, edges: Range<usize>) {
        let (simd, on) = (self.simd, self.on);
        for start in edges.clone().step_by(CHUNK) {
            // Each edge's flows of its ends' labels, which its first vector would overwrite.
            let mut own = [[0.0; 2]; CHUNK];
            let edges = start..edges.end.min(start + CHUNK);
            for (own, edge) in own.iter_mut().zip(edges.clone()) {
                let flows =
                    self.tile.edges[(edge - self.tile.first_edge) * on.width..].as_flattened();
                for (own, end) in own.iter_mut().zip(on.level.ends[edge]) {
                    *own = flows
                        [label(&self.tile.nodes[(end as usize - self.tile.first_node) * on.width])];
                }
            }
            self.update(
                edges,
                None,
                #[inline(always)]
                |edge| {
                    let [of_tail, of_head] = own[edge.number - start];
                    let (at_tail, at_head) = (
                        (edge.flows - of_tail) * edge.weight,
                        (edge.flows - of_head) * edge.weight,
                    );
                    let (new, cost) = edge.feasible(simd, on.distances, on.width, at_tail);
                    [new, new - at_tail, new - cost - at_head]
                },
            );
        }
    }

    #[inline(always)]
    pub(super) fn diffuse(&mut self, edges: Range<usize>, part: f32) {
        let (simd, on) = (self.simd, self.on);
        self.update(
            edges,
            None,
            #[inline(always)]
            |edge| {
                let [tail, head] = edge.at_ends(simd, HEIGHTS);
                let (new, _) = edge.feasible(
                    simd,
                    on.distances,
                    on.width,
                    edge.flows + (tail - head) * part,
                );
                [new, new - edge.flows, new - edge.flows]
            },
        );
    }
}
