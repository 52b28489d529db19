//! Working out the excesses and the edges of a move's network: node by node, or all at once.

use std::hint::select_unpredictable as select;

use mrf_core::Label;

use super::labelling::{EdgeState, Node};
use super::network::{EdgeFlow, Move, Part, Residuals};
use super::unit::Amount;

impl<F: Amount> Move<'_, F> {
    /// Whether a node could gain by moving, at this unary cost.
    #[inline(always)]
    pub(super) fn frees(self, node: Node<F>, offered: F) -> bool {
        let is_origin = self
            .origin
            .map_or(node.label != self.target, |origin| node.label == origin);
        (offered < node.unary + node.reach) & is_origin
    }
}

/// An edge's residuals and flow, and what it adds to the excesses of its tail and head. `costs` are those if the
/// head, the tail or both move. Unless the edge is `inside` the part, its flow stays as it is.
#[inline(always)]
fn edge_flow<F: Amount>(
    now: EdgeState<F>,
    [head_moves, tail_moves, both_move]: [F; 3],
    dual: F,
    [is_tail_free, is_head_free]: [bool; 2],
    is_inside: bool,
) -> ([F; 2], EdgeFlow<F>, [F; 2]) {
    let (low, high) = (now.cost - tail_moves, head_moves - both_move);
    // Beside a node that stays, the flow is the one that gives the other its true cost.
    let (low, high) = (
        select(is_tail_free, low, high),
        select(is_head_free, high, low),
    );
    let middle = (low + high) >> 1;
    let (low, high) = (low.min(middle), high.max(middle));
    let flow = dual.wrapping_sub(&now.dual).max(low).min(high);
    let (low, high) = (select(is_inside, low, flow), select(is_inside, high, flow));
    let edge = EdgeFlow {
        saturated_dual: now.dual.wrapping_add(&high),
        share: F::ZERO,
    };
    (
        [high - flow, flow - low],
        edge,
        [-flow, flow + both_move - now.cost],
    )
}

impl<F: Amount> Part<'_, F> {
    /// Wakes a free node.
    #[inline(never)]
    pub(super) fn load(&mut self, node: usize) {
        let (step @ Move { state, target, .. }, unary, duals) = (self.step, self.unary, self.duals);
        let Residuals {
            is_awake,
            excess,
            arcs,
            edges,
            woken,
            opened,
        } = &mut *self.known;
        let (is_awake, edges) = (&mut is_awake[..], &mut edges[..]);
        let (layout, own) = (&state.layout, state.nodes[node]);
        let mut sum = unary[node] - own.unary;
        for (arc, neighbour) in layout.adjacency.arcs(node) {
            let (edge, is_tail) = (arc / 2, arc & 1 == 0);
            if is_awake[neighbour] {
                sum += edges[edge].share;
                continue;
            }
            let other = state.nodes[neighbour];
            let is_free = step.frees(other, unary[neighbour]);
            let labels: [Label; 2] = [
                select(is_tail, own.label, other.label),
                select(is_tail, other.label, own.label),
            ];
            let (residuals, flow, [at_tail, at_head]) = edge_flow(
                state.edges[edge],
                layout.move_costs(edge, labels, target),
                duals[edge],
                [is_tail | is_free, !is_tail | is_free],
                self.nodes.contains(&neighbour),
            );
            sum += select(is_tail, at_tail, at_head);
            edges[edge] = EdgeFlow {
                share: select(is_tail, at_head, at_tail),
                ..flow
            };
            arcs[edge] = residuals;
            opened.push(edge as u32);
        }
        (is_awake[node], excess[node]) = (true, sum);
        woken.push(node as u32);
    }

    /// Wakes every free node of the part, of which none is awake yet.
    #[inline(never)]
    pub(super) fn load_all(&mut self) {
        let (step @ Move { state, target, .. }, unary, duals) = (self.step, self.unary, self.duals);
        let Residuals {
            is_awake,
            excess,
            arcs,
            edges,
            woken,
            opened,
        } = &mut *self.known;
        let (layout, part) = (&state.layout, self.nodes.clone());
        let count = unary.len();
        let (nodes, is_awake, excess) = (
            &state.nodes[..count],
            &mut is_awake[..count],
            &mut excess[..count],
        );
        woken.resize(part.len(), 0);
        let mut len = 0;
        for node in part.clone() {
            is_awake[node] = step.frees(nodes[node], unary[node]);
            excess[node] = unary[node].wrapping_sub(&nodes[node].unary);
            woken[len] = node as u32;
            len += usize::from(is_awake[node]);
        }
        woken.truncate(len);

        let window = layout.edges_around(part.clone());
        opened.resize(window.len(), 0);
        let (slots, mut len) = (&mut opened[..], 0);
        for (edge, ends) in window.clone().zip(&layout.ends[window.clone()]) {
            slots[len] = edge as u32;
            len += usize::from(is_awake[ends[0] as usize] | is_awake[ends[1] as usize]);
        }
        opened.truncate(len);
        let count = duals.len();
        let arcs = &mut arcs[..count];
        let (ends, states, edges) = (
            &layout.ends[..count],
            &state.edges[..count],
            &mut edges[..count],
        );
        for edge in opened.iter().map(|&edge| edge as usize) {
            let [tail, head] = ends[edge].map(|end| end as usize);
            let is_inside = part.contains(&tail) & part.contains(&head);
            let is_free = match is_inside {
                true => [is_awake[tail], is_awake[head]],
                false => [tail, head].map(|end| step.frees(nodes[end], unary[end])),
            };
            let costs = layout.move_costs(edge, [nodes[tail].label, nodes[head].label], target);
            let (residuals, flow, [at_tail, at_head]) =
                edge_flow(states[edge], costs, duals[edge], is_free, is_inside);
            (arcs[edge], edges[edge]) = (residuals, flow);
            excess[tail] = excess[tail].wrapping_add(&at_tail);
            excess[head] = excess[head].wrapping_add(&at_head);
        }
    }
}
