//! Networks from the graphs of petgraph and the matrices of sprs.

use super::{CAPACITY_RULE, FlowNetwork, check_ends, check_node_count};
use crate::{ModelError, memory};

impl FlowNetwork {
    /// The network of a petgraph graph, between two of its nodes. An undirected edge has its
    /// capacity both ways.
    ///
    /// Nodes keep their indices, and pair `i` is the `i`th edge. The capacity of an edge at a
    /// terminal goes to [`Self::source`] or [`Self::sink`] of its other end, and leaves its pair empty.
    #[cfg(feature = "petgraph")]
    pub fn from_petgraph<G>(
        graph: G,
        [source, sink]: [G::NodeId; 2],
        mut capacity: impl FnMut(G::EdgeRef) -> f64,
    ) -> Result<Self, ModelError>
    where
        G: petgraph::visit::IntoEdgeReferences
            + petgraph::visit::NodeIndexable
            + petgraph::visit::GraphProp,
    {
        use petgraph::visit::EdgeRef;

        let edges = graph.edge_references().map(|edge| {
            let ends = [edge.source(), edge.target()].map(|end| graph.to_index(end));
            let forward = capacity(edge);
            let reverse = if graph.is_directed() { 0.0 } else { forward };
            (ends, [forward, reverse])
        });
        let terminals = [source, sink].map(|node| graph.to_index(node));
        Self::between(graph.node_bound(), terminals, edges)
    }

    /// The network with an arc from `i` to `j` for each stored entry of a square matrix, between
    /// two of its nodes. Pair `i` is the `i`th entry; see [`Self::from_petgraph`] for the terminals.
    #[cfg(feature = "sprs")]
    pub fn from_sprs<T: crate::CostValue + Into<f64>, I: sprs::SpIndex, P: sprs::SpIndex>(
        capacities: sprs::CsMatViewI<'_, T, I, P>,
        terminals: [usize; 2],
    ) -> Result<Self, ModelError> {
        let (rows, columns) = capacities.shape();
        crate::error::check_shape("the capacity matrix", &[rows, columns], &[rows; 2])?;
        let edges = capacities
            .iter()
            .map(|(&value, (row, column))| ([row.index(), column.index()], [value.into(), 0.0]));
        Self::between(rows, terminals, edges)
    }

    fn between(
        node_count: usize,
        [source, sink]: [usize; 2],
        edges: impl Iterator<Item = ([usize; 2], [f64; 2])>,
    ) -> Result<Self, ModelError> {
        check_node_count(node_count)?;
        if source == sink || source.max(sink) >= node_count {
            let (value, rule) = (format!("{:?}", [source, sink]), "they must be two nodes");
            return Err(ModelError::bad_value("the pair of terminals", value, rule));
        }
        let mut supply = memory::zeros::<f64>(node_count)?;
        let mut demand = memory::zeros::<f64>(node_count)?;
        let (mut pairs, mut forward, mut reverse) = (Vec::new(), Vec::new(), Vec::new());
        let mut direct = 0.0;
        for (number, (mut ends, mut capacities)) in edges.enumerate() {
            check_ends(ends, node_count)?;
            for (way, capacity) in capacities.iter_mut().enumerate() {
                if !(0.0..=f64::INFINITY).contains(capacity) {
                    let place = format_args!("the capacity of edge {number}");
                    return Err(ModelError::bad_value(place, capacity, CAPACITY_RULE));
                }
                let (from, to) = (ends[way], ends[1 - way]);
                match (from == source, to == sink) {
                    _ if from == sink || to == source => {}
                    (true, true) => direct += *capacity,
                    (true, false) => supply[to] += *capacity,
                    (false, true) => demand[from] += *capacity,
                    (false, false) => continue,
                }
                *capacity = 0.0;
            }
            // Left in place, the empty pairs would make hubs of the terminals.
            if let Some(end) = ends.iter().position(|end| [source, sink].contains(end)) {
                ends[end] = ends[1 - end];
            }
            pairs.push(ends);
            forward.push(capacities[0]);
            reverse.push(capacities[1]);
        }
        // No arc is left at the sink, so this only puts it on its own side.
        demand[sink] = 1.0;
        Self::new(&supply, &demand, pairs, &forward, &reverse)?.with_constant(direct)
    }
}
