//! The passes' work on edges.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::level::INNER;
use super::passes::{HEIGHTS, Kernel, TRENDS};
use super::quanta::{Vector, product, times};

/// The part of the way to equal heights that an edge inside a coarse node goes.
const EVENING: f32 = 1.2;

impl<S: Simd> Kernel<'_, S> {
    /// Each edge takes its part of its coarse edge's flows.
    #[inline(always)]
    pub(super) fn lift_flows(&mut self, edges: Range<usize>) {
        let Some(coarser) = self.on.coarser else {
            return;
        };
        let (simd, on, contraction) = (self.simd, self.on, coarser.contraction);
        let (ends, owners, coarse_edges) = (
            &on.level.ends[..],
            &contraction.owners[..],
            &contraction.edges[..],
        );
        self.visit(
            edges,
            None,
            #[inline(always)]
            |edge| {
                let ([tail, head], coarse) = (ends[edge.number], coarse_edges[edge.number]);
                let sign = owners[head as usize].cmp(&owners[tail as usize]) as i16;
                let coarse = select(coarse == INNER, 0, coarse as usize);
                let whole = coarser.bonds[coarse].weight.max(1);
                let part = f32::from(sign * edge.bond.weight) / f32::from(whole);
                edge.update(
                    #[inline(always)]
                    |edge| {
                        let flows = &coarser.flows[coarse * on.width + edge.vector];
                        [times(Vector::load_array_ref(simd, flows), part); 3]
                    },
                );
            },
        );
    }

    #[inline(always)]
    pub(super) fn even(&mut self, edges: Range<usize>) {
        let Some(coarser) = self.on.coarser else {
            return;
        };
        let (ends, sizes) = (&self.on.level.ends[..], &self.on.level.sizes[..]);
        self.visit(
            edges,
            Some(&coarser.contraction.edges),
            #[inline(always)]
            |edge| {
                let [tail, head] = ends[edge.number];
                let sizes = [sizes[tail as usize], sizes[head as usize]];
                let part = EVENING / (sizes[0] + sizes[1]);
                edge.update(
                    #[inline(always)]
                    |edge| {
                        let [tail, head] = edge.at_ends(HEIGHTS);
                        edge.pushed(times(tail, part * sizes[1]) - times(head, part * sizes[0]))
                    },
                );
            },
        );
    }

    /// A label flows towards the end that has more of it, and so makes itself dearer there.
    #[inline(always)]
    pub(super) fn relax_flows(&mut self, edges: Range<usize>) {
        self.visit(
            edges,
            None,
            #[inline(always)]
            |edge| {
                edge.update(
                    #[inline(always)]
                    |edge| {
                        let [tail, head] = edge.at_ends(TRENDS);
                        edge.pushed(product(head.saturating_sub(tail), edge.bond.rate))
                    },
                );
            },
        );
    }

    #[inline(always)]
    pub(super) fn rebase(&mut self, edges: Range<usize>) {
        let on = self.on;
        self.visit(
            edges,
            None,
            #[inline(always)]
            |edge| {
                let (labels, flows) = (edge.labels(), edge.flows.as_flattened());
                let (of_tail, of_head) = (flows[labels[0]], flows[labels[1]]);
                edge.update(
                    #[inline(always)]
                    |edge| {
                        let (at_tail, at_head) = (edge.flows - of_tail, edge.flows - of_head);
                        let [low, high, cost] = edge.limits(on, labels);
                        let new = at_tail.min(high).max(low);
                        [new, new - at_tail, new - cost - at_head]
                    },
                );
            },
        );
    }

    #[inline(always)]
    pub(super) fn diffuse(&mut self, edges: Range<usize>, damping: u32) {
        let on = self.on;
        self.visit(
            edges,
            None,
            #[inline(always)]
            |edge| {
                let labels = edge.labels();
                edge.update(
                    #[inline(always)]
                    |edge| {
                        let ([tail, head], [low, high, _]) =
                            (edge.at_ends(HEIGHTS), edge.limits(on, labels));
                        let gap = tail.saturating_sub(head);
                        let wanted = gap - (gap.saturating_add(1i16 << damping >> 1) >> damping);
                        let push = wanted.min(high - edge.flows).max(low - edge.flows);
                        [edge.flows + push, push, push]
                    },
                );
            },
        );
    }
}
