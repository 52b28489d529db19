//! What a cut costs, and the proof that none costs less.

use mrf_core::memory::OutOfMemory;
use mrf_core::{FlowNetwork, ROUNDING_ERROR, compensated_sum, relative_gap, vectorized};

use super::amount::Amount;
use super::flow::Flow;
use super::residual::BLOCK;
use super::scale::Scale;
use crate::adjacency::Adjacency;

/// The pairs whose ends lie on different sides, each with its capacity towards the sink.
pub(super) fn crossings(
    network: &FlowNetwork,
    sink_side: &[bool],
) -> impl Iterator<Item = (usize, f64)> {
    let pairs = network.pairs().iter().enumerate();
    pairs.filter_map(|(pair, ends)| {
        let [first, second] = ends.map(|end| sink_side[end as usize]);
        let capacities = if second {
            network.forward()
        } else {
            network.reverse()
        };
        (first != second).then(|| (pair, capacities.get(pair)))
    })
}

/// What each node pays for its side, and what it would for the other.
fn terminal_costs(network: &FlowNetwork, sink_side: &[bool]) -> impl Iterator<Item = [f64; 2]> {
    let capacities = [network.sink(), network.source()];
    let sides = sink_side.iter().enumerate();
    sides
        .map(move |(node, &side)| [side, !side].map(|side| capacities[usize::from(side)].get(node)))
}

pub(super) fn cut_capacity(network: &FlowNetwork, sink_side: &[bool]) -> f64 {
    let terminals = terminal_costs(network, sink_side).map(|[paid, _]| paid);
    let arcs = crossings(network, sink_side).map(|(_, capacity)| capacity);
    compensated_sum(terminals.chain(arcs).chain([network.constant()]))
}

/// The flow that passes no pair.
pub(super) fn direct_flow(network: &FlowNetwork) -> f64 {
    let [mut source, mut sink] = [[0.0; BLOCK]; 2];
    let blocks = (0..network.node_count()).step_by(BLOCK).map(|start| {
        let len = BLOCK.min(network.node_count() - start);
        source[len..].fill(0.0);
        network.source().read(start, &mut source[..len]);
        network.sink().read(start, &mut sink[..len]);
        vectorized(
            #[inline(always)]
            || {
                let mut sums = [0.0; 16];
                for (source, sink) in source.chunks_exact(16).zip(sink.chunks_exact(16)) {
                    for (sum, (&source, &sink)) in sums.iter_mut().zip(source.iter().zip(sink)) {
                        *sum += if source < sink { source } else { sink };
                    }
                }
                sums.iter().sum::<f64>()
            },
        )
    });
    compensated_sum(blocks.chain([network.constant()]))
}

/// Whether the cut crosses an arc whose capacity `scale` caps.
pub(super) fn crosses_capped_arc(network: &FlowNetwork, scale: Scale, sink_side: &[bool]) -> bool {
    let terminals = terminal_costs(network, sink_side).map(|[paid, saved]| paid - saved);
    let arcs = crossings(network, sink_side).map(|(_, capacity)| capacity);
    terminals.chain(arcs).any(|capacity| scale.caps(capacity))
}

/// Whether infinite arcs lead from the source to the sink.
pub(super) fn has_infinite_path(network: &FlowNetwork) -> Result<bool, OutOfMemory> {
    if !(network.source().range().forbids && network.sink().range().forbids) {
        return Ok(false);
    }
    let adjacency = Adjacency::new(network.node_count(), network.pairs())?;
    let mut is_reached = Vec::from_iter(network.source().iter().map(f64::is_infinite));
    let mut stack = Vec::from_iter((0..is_reached.len()).filter(|&node| is_reached[node]));
    while let Some(node) = stack.pop() {
        if network.sink().get(node).is_infinite() {
            return Ok(true);
        }
        for (arc, neighbour) in adjacency.arcs(node) {
            let capacity = || [network.forward(), network.reverse()][arc % 2].get(arc / 2);
            if !is_reached[neighbour] && capacity().is_infinite() {
                is_reached[neighbour] = true;
                stack.push(neighbour);
            }
        }
    }
    Ok(false)
}

impl<A: Amount> Flow<A> {
    /// Checks that the flow is feasible, that it fills the cut, and that `value` is its capacity.
    pub(super) fn assert_flow_equals_cut(
        &self,
        network: &FlowNetwork,
        sink_side: &[bool],
        value: f64,
    ) {
        let terminals = network.source().iter().zip(network.sink().iter());
        let mut excess =
            Vec::from_iter(terminals.map(|(source, sink)| self.scale.terminal::<A>(source, sink)));
        for (pair, ends) in network.pairs().iter().enumerate() {
            let [first, second] = ends.map(|end| end as usize);
            if first == second {
                continue;
            }
            let left = self.residual.arcs[pair];
            let [forward, reverse] = [network.forward(), network.reverse()]
                .map(|costs| self.scale.capacity::<A>(costs.get(pair)));
            let flow = forward - left[0];
            assert!(
                left[0].min(left[1]) >= A::ZERO && left[1] == reverse + flow,
                "pair {pair} is overfull"
            );
            let is_full = sink_side[first] == sink_side[second]
                || left[usize::from(sink_side[first])] == A::ZERO;
            assert!(is_full, "pair {pair} is cut and open");
            excess[first] -= flow;
            excess[second] += flow;
        }
        assert!(excess == *self.residual.excess, "flow is not conserved");
        for (node, (&excess, &is_sink_side)) in excess.iter().zip(sink_side).enumerate() {
            assert!(
                excess == A::ZERO || is_sink_side == (excess < A::ZERO),
                "node {node} is on the wrong side"
            );
        }
        let constant = network.constant().abs();
        let capacity = cut_capacity(network, sink_side);
        let gap = relative_gap(capacity + 2.0 * constant, value + 2.0 * constant);
        assert!(
            gap.abs() <= ROUNDING_ERROR,
            "the flow is {value}, and the cut {capacity}"
        );
    }
}
