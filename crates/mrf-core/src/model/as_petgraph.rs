//! Conversion from and to petgraph's graphs.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeRef, IntoEdgeReferences, NodeIndexable};

use super::Model;
use crate::{CostArray, ModelError, Pairwise};

impl Model {
    /// A model on the edges of `graph`, each with the weight that `weight` gives it.
    ///
    /// `unary` has shape (nodes, labels), in the order of the nodes' indices.
    pub fn from_petgraph<'a, G: IntoEdgeReferences + NodeIndexable>(
        unary: impl Into<CostArray<'a>>,
        graph: G,
        pairwise: Pairwise,
        weight: impl FnMut(G::EdgeRef) -> f64,
    ) -> Result<Self, ModelError> {
        let unary = unary.into();
        if unary.shape().first() != Some(&graph.node_bound()) {
            return Err(ModelError::shape(
                "unary",
                unary.shape(),
                format!("[{}, labels]", graph.node_bound()),
            ));
        }
        let weights: Vec<f64> = graph.edge_references().map(weight).collect();
        let edges = graph
            .edge_references()
            .map(|edge| [edge.source(), edge.target()].map(|end| graph.to_index(end)));
        Self::graph(unary, edges, pairwise)
            .weights(&weights)
            .build()
    }

    /// The edges as a graph: each node holds its candidates' unary costs, and each edge its weight.
    ///
    /// The pairwise kind, factors and label costs stay behind in the model.
    pub fn to_petgraph(&self) -> DiGraph<Vec<f64>, f64, usize> {
        let mut graph = DiGraph::default();
        for variable in 0..self.variable_count() {
            graph.add_node(
                self.label_sets
                    .span(variable)
                    .map(|index| self.unary.get(index))
                    .collect(),
            );
        }
        self.for_each_edge(|edge| {
            graph.add_edge(
                NodeIndex::new(edge.first),
                NodeIndex::new(edge.second),
                edge.weight,
            );
        });
        graph
    }
}
