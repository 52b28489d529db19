//! The passes' work on nodes. Adding the same to all heights of a node changes nothing, so they are
//! kept near 0 for the labels in which it has shares.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::passes::{HEIGHTS, Kernel, Lanes, SHARES, TRENDS, Vector};

/// Nodes whose divisions are made together.
const CHUNK: usize = 32;

impl<S: Simd, V: Vector<S, N>, const N: usize> Kernel<'_, S, V, N> {
    #[inline(always)]
    fn node(&mut self, node: usize) -> &mut [Lanes<N>] {
        &mut self.tile.nodes[(node - self.tile.first_node) * self.on.width..][..self.on.width]
    }

    #[inline(always)]
    fn lower(&mut self, node: usize, fall: f32) {
        let simd = self.simd;
        for own in self.node(node) {
            own[HEIGHTS] = (V::load_array_ref(simd, &own[HEIGHTS]) - fall).to_array();
        }
    }

    /// On the coarsest level, nodes begin without shares.
    #[inline(always)]
    pub(super) fn lift_shares(&mut self, nodes: Range<usize>) {
        let (simd, on) = (self.simd, self.on);
        for node in nodes {
            let Some(coarser) = on.coarser else {
                let heights = self.node(node).iter().flat_map(|own| own[HEIGHTS]);
                let lowest = heights.fold(f32::MAX, f32::min);
                self.lower(node, lowest);
                continue;
            };
            let owner = &coarser.nodes[coarser.contraction.owners[node] as usize * on.width..];
            let (mut weighted, mut total) = (V::splat(simd, 0.0), V::splat(simd, 0.0));
            for (own, owner) in self.node(node).iter_mut().zip(owner) {
                let shares = V::load_array_ref(simd, &owner[SHARES]);
                (own[SHARES], own[TRENDS]) = (owner[SHARES], (shares * (0.5 * on.pace)).to_array());
                weighted += shares * V::load_array_ref(simd, &own[HEIGHTS]);
                total += shares;
            }
            self.lower(
                node,
                weighted.reduce_sum() / (total.reduce_sum() + f32::EPSILON),
            );
        }
    }

    /// Shares move to the lower labels. One step of Newton's method makes them add up to about 1.
    #[inline(always)]
    pub(super) fn relax_shares(&mut self, nodes: Range<usize>) {
        let (simd, on, zero) = (self.simd, self.on, V::splat(self.simd, 0.0));
        let all = &mut self.tile.nodes[(nodes.start - self.tile.first_node) * on.width..];
        for (lanes, steps) in all
            .chunks_mut(CHUNK * on.width)
            .zip(on.steps[nodes].chunks(CHUNK))
        {
            let (mut totals, mut counts) = ([0.0; CHUNK], [0; CHUNK]);
            for ((lanes, &step), (total, count)) in lanes
                .chunks_exact(on.width)
                .zip(steps)
                .zip(totals.iter_mut().zip(&mut counts))
            {
                let mut sum = zero;
                for (vector, own) in lanes.iter().enumerate() {
                    let wanted = V::load_array_ref(simd, &own[SHARES])
                        - V::load_array_ref(simd, &own[HEIGHTS]) * step;
                    sum = if vector == 0 {
                        wanted.max(zero)
                    } else {
                        sum + wanted.max(zero)
                    };
                    *count += wanted.simd_gt(zero).to_bitmask().count_ones() as i32;
                }
                *total = sum.reduce_sum();
            }
            let mut rises = [0.0; CHUNK];
            for ((rise, step), (total, count)) in
                rises.iter_mut().zip(steps).zip(totals.iter().zip(counts))
            {
                *rise = (total - 1.0) / (count.max(1) as f32 * step);
            }
            for ((lanes, &step), &rise) in lanes.chunks_exact_mut(on.width).zip(steps).zip(&rises) {
                for own in lanes {
                    let (old, heights) = (
                        V::load_array_ref(simd, &own[SHARES]),
                        V::load_array_ref(simd, &own[HEIGHTS]) + rise,
                    );
                    let new = (old - heights * step).max(zero);
                    *own = [
                        heights.to_array(),
                        new.to_array(),
                        ((new + new - old) * (0.5 * on.pace)).to_array(),
                    ];
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn round(&mut self, nodes: Range<usize>) {
        let (simd, last) = (self.simd, self.on.distances.len() / self.on.width - 1);
        for node in nodes {
            let (lanes, mut label, mut greatest) = (self.node(node), 0, -1.0);
            for (vector, own) in lanes.iter().enumerate() {
                let shares = V::load_array_ref(simd, &own[SHARES]);
                let most = shares.reduce_max();
                if most > greatest {
                    let lane = shares.simd_eq(most).to_bitmask().trailing_zeros() as usize;
                    (label, greatest) = (last.min(vector * N + lane), most);
                }
            }
            lanes[0][TRENDS][0] = f32::from_bits(label as u32);
            let height = lanes[label / N][HEIGHTS][label % N];
            self.lower(node, height);
        }
    }
}
