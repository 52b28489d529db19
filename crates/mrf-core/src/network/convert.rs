//! From a network to its binary model, and back.

use ndarray::array;

use super::{FlowNetwork, NetworkBuilder, NormalForm};
use crate::model::find_grid::{Direction, GridFit};
use crate::{CostArray, CostSlice, Costs, Model, ModelError, Pairwise, Workers};

impl FlowNetwork {
    /// The unary costs of [`Self::to_model`]: each node's capacity to the sink, then from the source.
    pub fn unary(&self, workers: Workers) -> Result<Costs, ModelError> {
        let shape = [self.node_count(), 2];
        if let (CostSlice::I16(sink), CostSlice::I16(source)) =
            (self.sink.as_slice(), self.source.as_slice())
            && !(self.sink.range().forbids || self.source.range().forbids)
        {
            return Costs::from_blocks("unary", &shape, workers, |start, block: &mut [i16]| {
                let terminals = sink[start / 2..].iter().zip(&source[start / 2..]);
                for (costs, (&sink, &source)) in block.as_chunks_mut().0.iter_mut().zip(terminals) {
                    *costs = [sink, source];
                }
            });
        }
        Costs::from_blocks("unary", &shape, workers, |start, block: &mut [f64]| {
            for (costs, node) in block.as_chunks_mut().0.iter_mut().zip(start / 2..) {
                *costs = [self.sink.get(node), self.source.get(node)];
            }
        })
    }

    /// The binary model whose energy is the capacity of the cut with label 1 on the sink's side.
    /// It is on a grid if the pairs form one; see [`Model::recognise_grid`].
    pub fn to_model(&self) -> Result<Model, ModelError> {
        let shape = [self.node_count(), 2];
        let unary = self.unary(Workers::ALL)?;
        let is_symmetric = self.forward.iter().eq(self.reverse.iter());
        let kind = match is_symmetric {
            true => Pairwise::potts(),
            false => Pairwise::table(&array![[0, 1], [0, 0]]),
        };
        // Unless one weight tells all, each pair gives two edges: its forward and its reverse arc.
        let range = self.reverse.range();
        let both = usize::from(!is_symmetric && (range.max > 0.0 || range.forbids));
        let count = self.pairs.len() << both;
        let ends = |edge: usize| {
            let pair = self.pairs[edge >> both];
            [pair[edge & both], pair[1 - (edge & both)]]
        };
        let weight = |edge: usize| [&self.forward, &self.reverse][edge & both].get(edge >> both);

        let direction = if is_symmetric {
            Direction::Either
        } else {
            Direction::Kept
        };
        if let Some(fit) = GridFit::find(self.node_count(), count, &ends, direction)
            && let Some(grid) = fit.with_weights(&unary, kind.clone(), weight)?
        {
            return grid.with_constant(self.constant);
        }
        let weights = Costs::from_blocks(
            "weights",
            &[count],
            Workers::ALL,
            |start, block: &mut [f64]| {
                (block.iter_mut().zip(start..)).for_each(|(value, edge)| *value = weight(edge));
            },
        )?;
        let edges = (0..count).map(|edge| ends(edge).map(|end| end as usize));
        Model::graph(CostArray::from_costs(&unary, &shape), edges, kind)
            .weights(CostArray::from_costs(&weights, &[count]))
            .build()?
            .with_constant(self.constant)
    }

    /// The network whose cuts have the energies of `model`, with label 1 on the sink's side.
    ///
    /// The model must have at most two labels and submodular pairwise terms, and no factors, label
    /// costs or upper bound. Splitting a table of floats may round their last bit.
    pub fn from_model(model: &Model) -> Result<Self, ModelError> {
        let refuse = |obstacle: &str| ModelError::NotANetwork(obstacle.into());
        let obstacles = [
            (model.label_count() > 2, "more than two labels"),
            (!model.factors().is_empty(), "higher-order factors"),
            (!model.label_costs().is_empty(), "label costs"),
            (model.upper_bound().is_finite(), "an upper bound"),
        ];
        if let Some((_, obstacle)) = obstacles.iter().find(|(is_there, _)| *is_there) {
            return Err(refuse(obstacle));
        }
        let edge_count = model.weights().iter().map(Costs::len).sum();
        let mut network = NetworkBuilder::new(model.variable_count(), edge_count)?;
        network.add_constant(model.constant());
        for node in 0..model.variable_count() {
            network.add_terminals(node, model.unary_cost(node, 1), model.unary_cost(node, 0))?;
        }

        let sets = model.label_sets();
        // The unary costs forbid a label that is no candidate, so it may copy the one that is.
        let candidate = |variable, label| match sets.count(variable) {
            1 => sets.label(variable, 0),
            _ => label,
        };
        let mut add = |edge: crate::Edge| {
            let ends = [edge.first, edge.second];
            let form = NormalForm::of(|a, b| {
                let b = if ends[0] == ends[1] { a } else { b };
                model.edge_cost(edge, candidate(ends[0], a), candidate(ends[1], b))
            });
            let form = form.ok_or_else(|| {
                refuse(&format!(
                    "{}, which is not submodular",
                    model.describe_edge(edge)
                ))
            })?;
            network.add_constant(form.constant);
            for (node, [sink, source]) in ends.into_iter().zip(form.ends) {
                network.add_terminals(node, source, sink)?;
            }
            network.add_arcs(ends, form.arcs)
        };
        let mut outcome = Ok(());
        model.for_each_edge(|edge| {
            if outcome.is_ok() {
                outcome = add(edge);
            }
        });
        outcome?;
        network.build()
    }
}
