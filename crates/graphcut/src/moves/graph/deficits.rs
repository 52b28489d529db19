//! Finding all deficits of a move in one pass, which is far quicker than waking many suspects where
//! few have one. The terms must be metric by their kind.

use mrf_core::Label;
use mrf_core::memory::{self, OutOfMemory};

use super::labelling::Labelling;
use super::layout::Layout;
use super::network::Move;
use super::unit::Amount;

/// It pays where more than one node in this many is a suspect.
pub(super) const SCAN_SHARE: usize = 32;

pub(super) struct Scanner<F> {
    /// While an edge costs nothing, a flow of this size is feasible in any move that frees its ends.
    leeways: Vec<F>,
}

impl<F: Amount> Scanner<F> {
    pub(super) fn new(layout: &Layout<'_>) -> Result<Self, OutOfMemory> {
        let mut leeways = memory::with_capacity(layout.ends.len())?;
        leeways.extend((0..layout.ends.len()).map(|edge| layout.cost::<F>(edge, 0, 1)));
        Ok(Self { leeways })
    }

    /// The nodes, in order, that may have a deficit under the whole `record` of `target`, whichever
    /// others are free. `excess` is scratch.
    pub(super) fn deficits(
        &self,
        state: &Labelling<'_, F>,
        target: Label,
        record: &[F],
        excess: &mut [F],
    ) -> Vec<u32> {
        let (layout, nodes) = (&state.layout, &state.nodes[..]);
        let (unary, duals) = record.split_at(nodes.len());
        for ((excess, offered), node) in excess.iter_mut().zip(unary).zip(nodes) {
            *excess = offered.wrapping_sub(&node.unary);
        }
        let edges = layout
            .ends
            .iter()
            .zip(&state.edges)
            .zip(duals.iter().zip(&self.leeways));
        for (edge, ((ends, now), (dual, &leeway))) in edges.enumerate() {
            let [tail, head] = ends.map(|end| end as usize);
            let flow = dual.wrapping_sub(&now.dual);
            let (mut fall, mut rise) = (flow, flow);
            if now.cost != F::ZERO || flow > leeway || flow < -leeway {
                let [head_moves, tail_moves, both_move]: [F; 3] =
                    layout.move_costs(edge, [nodes[tail].label, nodes[head].label], target);
                let (low, high) = (now.cost - tail_moves, head_moves - both_move);
                // Even if rounding has emptied the range, no end gets more here than in the move.
                fall = flow.min(high).max(low);
                rise = flow.max(low).min(high) + both_move - now.cost;
            }
            excess[tail] = excess[tail].wrapping_sub(&fall);
            excess[head] = excess[head].wrapping_add(&rise);
        }
        let step = Move {
            state,
            target,
            origin: None,
        };
        let has_deficit =
            |&node: &usize| excess[node] < F::ZERO && step.frees(nodes[node], unary[node]);
        (0..nodes.len())
            .filter(has_deficit)
            .map(|node| node as u32)
            .collect()
    }
}
