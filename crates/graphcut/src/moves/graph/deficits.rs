//! Finding the suspects that have a deficit, which is far quicker than waking them all where few do.
//! The terms must be metric by their kind.

use std::hint::select_unpredictable as select;

use mrf_core::Workers;
use mrf_core::memory::{self, OutOfMemory};

use super::inlined;
use super::layout::Layout;
use super::network::Move;
use super::unit::Amount;

/// Where more than one node in this many is a suspect, one pass over all edges is quicker.
const SCAN_SHARE: usize = 12;
/// The fewest suspects that are worth a thread.
const MIN_SHARE: usize = 1 << 11;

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

    /// Those of the `suspects`, which are in order, that may have a deficit in an expansion under the
    /// target's whole `record`, whichever others are free. Each thread needs an amount for each node.
    pub(super) fn sift<'a>(
        &self,
        step: Move<'_, F>,
        record: &[F],
        suspects: &[u32],
        scratches: impl ExactSizeIterator<Item = &'a mut [F]>,
        workers: Workers,
    ) -> Vec<u32> {
        let shares = suspects.chunks(suspects.len().div_ceil(scratches.len()).max(MIN_SHARE));
        let work = |(share, excess)| self.deficits(step, record, share, excess);
        workers.map(shares.zip(scratches), work).concat()
    }

    fn deficits(
        &self,
        step: Move<'_, F>,
        record: &[F],
        suspects: &[u32],
        excess: &mut [F],
    ) -> Vec<u32> {
        let (layout, nodes) = (&step.state.layout, &step.state.nodes[..]);
        let (unary, duals) = record.split_at(nodes.len());
        let count = layout.ends.len();
        let (ends, edges) = (&layout.ends[..count], &step.state.edges[..count]);
        let (duals, leeways) = (&duals[..count], &self.leeways[..count]);
        // What an edge adds to the excess of its tail, and of its head.
        let gains = inlined(
            #[inline(always)]
            |edge: usize| {
                let (now, leeway) = (edges[edge], leeways[edge]);
                let flow = duals[edge].wrapping_sub(&now.dual);
                if now.cost == F::ZERO && flow <= leeway && flow >= -leeway {
                    return [-flow, flow];
                }
                let labels = ends[edge].map(|end| nodes[end as usize].label);
                let [head_moves, tail_moves, both_move]: [F; 3] =
                    layout.move_costs(edge, labels, step.target);
                let (low, high) = (now.cost - tail_moves, head_moves - both_move);
                // Even if rounding has emptied the range, no end gets more here than in the move.
                [
                    -flow.min(high).max(low),
                    flow.max(low).min(high) + both_move - now.cost,
                ]
            },
        );
        let free = suspects
            .iter()
            .map(|&node| node as usize)
            .filter(|&node| step.frees(nodes[node], unary[node]));
        let own = |node: usize| unary[node].wrapping_sub(&nodes[node].unary);
        let range = suspects[0] as usize..suspects[suspects.len() - 1] as usize + 1;
        if suspects.len() * SCAN_SHARE < range.len() {
            let has_deficit = |&node: &usize| {
                let sum = layout
                    .adjacency
                    .arcs(node)
                    .fold(own(node), |sum, (arc, _)| {
                        let [at_tail, at_head] = gains(arc / 2);
                        sum + select(arc & 1 == 0, at_tail, at_head)
                    });
                sum < F::ZERO
            };
            return free.filter(has_deficit).map(|node| node as u32).collect();
        }
        range.clone().for_each(|node| excess[node] = own(node));
        for edge in layout.edges_around(range) {
            let ([tail, head], [at_tail, at_head]) =
                (ends[edge].map(|end| end as usize), gains(edge));
            excess[tail] = excess[tail].wrapping_add(&at_tail);
            excess[head] = excess[head].wrapping_add(&at_head);
        }
        let has_deficit =
            |&node: &usize| excess[node] < F::ZERO && step.frees(nodes[node], unary[node]);
        suspects
            .iter()
            .map(|&node| node as usize)
            .filter(has_deficit)
            .map(|node| node as u32)
            .collect()
    }
}
