//! From a maximal pseudoflow to a flow that every node conserves.

use mrf_core::FlowNetwork;
use mrf_core::memory::{self, OutOfMemory};

use super::amount::Amount;
use super::flow::Flow;
use super::plan::RELABEL_INTERVAL;
use super::pseudoflow::{Start, Trees};
use super::residual::Residual;

/// A maximum flow. It may also run in circles.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Flows {
    /// The flow from the source to each node.
    pub source: Vec<f64>,
    /// The flow from each node to the sink.
    pub sink: Vec<f64>,
    /// The flow from each pair's first node to its second; negative if it runs the other way.
    pub pairs: Vec<f64>,
}

impl<A: Amount> Flow<A> {
    /// `None` if interrupted. The flow must be maximal, with `sink_side` as its cut.
    pub(super) fn flows(
        &self,
        network: &FlowNetwork,
        sink_side: &[bool],
        mut run: mrf_core::Run<'_>,
    ) -> Result<Option<Flows>, OutOfMemory> {
        // An excess beyond a node's own supply goes back against the flow, to nodes whose supply
        // has left; and a deficit forward. That is a maximum flow problem too, and always solvable.
        let mut undo = Residual::<A>::new(network, self.scale, run.workers())?;
        let sides = sink_side.iter().zip(self.residual.excess.iter());
        for (terminal, (&is_sink_side, &excess)) in undo.excess.iter_mut().zip(sides) {
            *terminal = match is_sink_side {
                false => excess - (*terminal).max(A::ZERO),
                true => (*terminal).min(A::ZERO) - excess,
            };
        }
        let sides_of = |pair: usize| network.pairs()[pair].map(|end| sink_side[end as usize]);
        for (pair, (arcs, left)) in undo
            .arcs
            .iter_mut()
            .zip(self.residual.arcs.iter())
            .enumerate()
        {
            let flow = arcs[0] - left[0];
            let [along, against] = [flow, -flow].map(|flow| flow.max(A::ZERO));
            *arcs = match sides_of(pair) {
                [false, false] => [against, along],
                [true, true] => [along, against],
                _ => [A::ZERO; 2],
            };
        }
        let before = undo.arcs.clone();
        let view = undo.view(&self.adjacency);
        let start = Start::Distances(RELABEL_INTERVAL);
        if !Trees::new(&self.adjacency, start)?
            .over(view)
            .maximize(start, &mut || run.is_interrupted())
        {
            return Ok(None);
        }

        // Without any flow the unit may be far above the small capacities, and only circles are left.
        let has_flow = self.units() > 0.0;
        let value = |amount: A| {
            if has_flow {
                self.scale.value_of(amount.into() as f64)
            } else {
                0.0
            }
        };
        let mut flows = Flows {
            source: memory::zeros(sink_side.len())?,
            sink: memory::zeros(sink_side.len())?,
            pairs: memory::zeros(before.len())?,
        };
        for (pair, ends) in network.pairs().iter().enumerate() {
            let (forward, reverse) = (network.forward().get(pair), network.reverse().get(pair));
            if ends[0] != ends[1] {
                let flow = self.scale.capacity::<A>(forward) - self.residual.arcs[pair][0];
                let moved = before[pair][0] - undo.arcs[pair][0];
                let flow = if sides_of(pair)[0] {
                    flow - moved
                } else {
                    flow + moved
                };
                flows.pairs[pair] = value(flow).clamp(-reverse, forward);
            }
        }
        for (node, &left) in undo.excess.iter().enumerate() {
            debug_assert!(left <= A::ZERO, "an excess has found no way back");
            let (source, sink) = (network.source().get(node), network.sink().get(node));
            let terminal = self.scale.terminal::<A>(source, sink);
            let outflow = match sink_side[node] {
                false => terminal.min(A::ZERO) - left,
                true => terminal.max(A::ZERO) + left,
            };
            let through = source.min(sink);
            flows.source[node] = (through + value(outflow.max(A::ZERO))).min(source);
            flows.sink[node] = (through + value((-outflow).max(A::ZERO))).min(sink);
        }
        Ok(Some(flows))
    }
}
