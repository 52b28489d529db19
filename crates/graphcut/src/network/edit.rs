//! Keeping a flow feasible, and its forests usable, when capacities change.

use super::amount::Amount;
use super::flow::Flow;

impl<A: Amount> Flow<A> {
    /// The capacities from the source and to the sink at `node` have changed from `old` to `new`.
    /// False if the flow is of no more use.
    pub(super) fn change_terminals(&mut self, node: usize, old: [f64; 2], new: [f64; 2]) -> bool {
        if !self.admits(new) || new == [f64::INFINITY; 2] {
            return false;
        }
        let [old, new] = [old, new].map(|[source, sink]| self.scale.terminal::<A>(source, sink));
        self.residual.excess[node] += new - old;
        self.supply
            .add((new.max(A::ZERO) - old.max(A::ZERO)).into());
        self.note(node);
        true
    }

    /// The same for the forward and the reverse capacity of a pair.
    pub(super) fn change_capacities(
        &mut self,
        pair: usize,
        ends: [u32; 2],
        old: [f64; 2],
        new: [f64; 2],
    ) -> bool {
        if !self.admits(new) {
            return false;
        }
        if ends[0] == ends[1] {
            return true;
        }
        let [forward, reverse] = new.map(|capacity| self.scale.capacity::<A>(capacity));
        let flow = self.scale.capacity::<A>(old[0]) - self.residual.arcs[pair][0];
        self.residual.arcs[pair] = [forward - flow, reverse + flow];
        self.residual
            .send(pair, ends, flow.clamp(-reverse, forward) - flow);

        for (way, node) in ends.into_iter().map(|end| end as usize).enumerate() {
            if let Some(forests) = &mut self.forests {
                let level = forests.forest.level[node];
                // The arc to a parent may have closed. A root without an excess finds a new one.
                if forests.forest.parent_arc(node) == Some(2 * pair + way) {
                    forests.forest.whole().replant(node, level);
                }
                forests.fronts.activate(node, level);
            }
            self.note(node);
        }
        true
    }

    fn admits(&self, capacities: [f64; 2]) -> bool {
        capacities
            .iter()
            .all(|&capacity| self.scale.admits(capacity))
    }

    fn note(&mut self, node: usize) {
        // Past this share of the nodes, planting afresh is faster than repairing the forests.
        let most = self.residual.excess.len() / 16 + 64;
        match &mut self.forests {
            Some(forests) if forests.edited.len() < most => forests.edited.push(node),
            forests => *forests = None,
        }
    }
}
