//! The passes' work on nodes. Adding the same to all heights of a node changes nothing, so they are
//! kept near 0 for the labels in which it has shares.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x8, i32x16};

use super::passes::{HEIGHTS, Kernel, Lanes, SHARES, TRENDS};
use super::quanta::{LANES, Mobility, Vector, WHOLE};

/// Nodes whose divisions are made together.
const CHUNK: usize = 16;

/// The shares that follow `old` at these heights.
#[inline(always)]
fn moved<S: Simd>(
    old: Vector<S>,
    heights: Vector<S>,
    Mobility { step, reach }: Mobility,
) -> Vector<S> {
    let reach = Vector::splat(old.simd, reach);
    old.saturating_sub((heights.min(reach).max(-reach) * step) >> 2)
        .max(0)
}

impl<S: Simd> Kernel<'_, S> {
    #[inline(always)]
    fn node(&mut self, node: usize) -> &mut [Lanes] {
        &mut self.tile.nodes[(node - self.tile.first_node) * self.on.width..][..self.on.width]
    }

    #[inline(always)]
    fn lower(&mut self, node: usize, fall: i16) {
        let simd = self.simd;
        for own in self.node(node) {
            own[HEIGHTS] = Vector::load_array_ref(simd, &own[HEIGHTS])
                .saturating_sub(fall)
                .to_array();
        }
    }

    /// On the coarsest level, nodes begin without shares.
    #[inline(always)]
    pub(super) fn lift_shares(&mut self, nodes: Range<usize>) {
        let (simd, width) = (self.simd, self.on.width);
        let Some(coarser) = self.on.coarser else {
            return;
        };
        for node in nodes {
            let owner = &coarser.nodes[coarser.contraction.owners[node] as usize * width..];
            let mut weighted = i32x8::splat(simd, 0);
            for (own, owner) in self.node(node).iter_mut().zip(owner) {
                let shares = Vector::load_array_ref(simd, &owner[SHARES]);
                (own[SHARES], own[TRENDS]) = (shares.to_array(), shares.to_array());
                weighted +=
                    shares.pairwise_dot_product(Vector::load_array_ref(simd, &own[HEIGHTS]));
            }
            self.lower(node, (weighted.reduce_sum() / WHOLE) as i16);
        }
    }

    /// Shares move to the lower labels. One step of Newton's method makes them about whole.
    #[inline(always)]
    pub(super) fn relax_shares(&mut self, nodes: Range<usize>) {
        let (simd, on) = (self.simd, self.on);
        let all = &mut self.tile.nodes[(nodes.start - self.tile.first_node) * on.width..];
        let mobilities = on.quanta.mobilities[nodes].chunks(CHUNK);
        for (lanes, mobilities) in all.chunks_mut(CHUNK * on.width).zip(mobilities) {
            let (mut totals, mut slopes) = ([0; CHUNK], [1; CHUNK]);
            let nodes = lanes.chunks_exact(on.width).zip(mobilities);
            for ((lanes, &mobility), (total, slope)) in
                nodes.zip(totals.iter_mut().zip(&mut slopes))
            {
                let (mut sum, mut count) = (i32x8::splat(simd, 0), 0);
                for own in lanes {
                    let old = Vector::load_array_ref(simd, &own[SHARES]);
                    let new = moved(old, Vector::load_array_ref(simd, &own[HEIGHTS]), mobility);
                    sum += new.pairwise_widening_add();
                    count += new.simd_gt(0).to_bitmask().count_ones() as i32;
                }
                (*total, *slope) = (sum.reduce_sum(), count.max(1) * i32::from(mobility.step));
            }
            let surpluses = (i32x16::load_array(simd, totals) - WHOLE) << 2;
            let rises = surpluses.to_float::<f32x16<S>>()
                / i32x16::load_array(simd, slopes).to_float::<f32x16<S>>();
            let rises = rises
                .round_ties_even()
                .to_int::<i32x16<S>>()
                .min(i32::from(i16::MAX))
                .max(i32::from(i16::MIN))
                .to_array();
            for ((lanes, &mobility), &rise) in
                lanes.chunks_exact_mut(on.width).zip(mobilities).zip(&rises)
            {
                for own in lanes {
                    let old = Vector::load_array_ref(simd, &own[SHARES]);
                    let heights =
                        Vector::load_array_ref(simd, &own[HEIGHTS]).saturating_add(rise as i16);
                    let new = moved(old, heights, mobility);
                    (own[HEIGHTS], own[SHARES]) = (heights.to_array(), new.to_array());
                    own[TRENDS] = new.saturating_add(new - old).to_array();
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn round(&mut self, nodes: Range<usize>) {
        let (simd, last) = (self.simd, self.on.distances.len() / self.on.width - 1);
        for node in nodes {
            let (lanes, mut label, mut greatest) = (self.node(node), 0, -1);
            for (vector, own) in lanes.iter().enumerate() {
                let shares = Vector::load_array_ref(simd, &own[SHARES]);
                let most = shares.reduce_max();
                if most > greatest {
                    let lane = shares.simd_eq(most).to_bitmask().trailing_zeros() as usize;
                    (label, greatest) = (last.min(vector * LANES + lane), most);
                }
            }
            lanes[0][TRENDS][0] = label as i16;
            let height = lanes[label / LANES][HEIGHTS][label % LANES];
            self.lower(node, height);
        }
    }
}
