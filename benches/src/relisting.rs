//! A model as a list of edges, as a user who does not think of it as a grid would give it.

use mrfopt::ndarray::Axis;
use mrfopt::{Label, Model, ModelError};

/// How well a list of edges hides a grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// The variables keep their numbers.
    Listed,
    /// They get random ones.
    Shuffled,
    /// There is also an edge of weight 0 from the first to the last, so the graph is no grid.
    Irregular,
}

/// The number that each variable of a model has in its graph.
pub struct Numbering(Vec<usize>, Listing);

impl Numbering {
    /// For so many variables.
    pub fn new(count: usize, listing: Listing) -> Self {
        let mut numbers = Vec::from_iter(0..count);
        if listing != Listing::Listed {
            fastrand::Rng::with_seed(0).shuffle(&mut numbers);
        }
        Self(numbers, listing)
    }

    /// The unary and pairwise terms of `model`, whose edges share a kind, with the edges in random order.
    pub fn graph(&self, model: &Model) -> Result<Model, ModelError> {
        let given = model.unary_array()?;
        let given = given.into_shape_with_order((self.0.len(), model.label_count()));
        let mut variables = Vec::from_iter(0..self.0.len());
        variables.sort_unstable_by_key(|&variable| self.0[variable]);
        let unary = given
            .expect("a row has each label")
            .select(Axis(0), &variables);
        let mut edges = Vec::new();
        model.for_each_edge(|edge| {
            edges.push(([self.0[edge.first], self.0[edge.second]], edge.weight))
        });
        if let (&[first, .., last], Listing::Irregular) = (&self.0[..], self.1) {
            edges.push(([first, last], 0.0));
        }
        fastrand::Rng::with_seed(1).shuffle(&mut edges);
        let (ends, weights): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
        Model::graph(&unary, ends, model.pairwise().clone())
            .weights(&weights)
            .build()
    }

    /// The model's labelling, from its graph's.
    pub fn restore(&self, labels: &[Label]) -> Vec<Label> {
        self.0.iter().map(|&number| labels[number]).collect()
    }
}
