//! Building a model on any graph.

use std::sync::Arc;

use super::{MAX_VARIABLES, Model, Topology};
use crate::costs::Placement;
use crate::edge_list::EdgeList;
use crate::error::check_shape;
use crate::{CostArray, Costs, EdgeTables, LabelSets, ModelError, Pairwise, Workers};

/// Collects the terms of a model on a graph; see [`Model::graph`].
#[must_use]
pub struct GraphBuilder<'a> {
    unary: CostArray<'a>,
    label_sets: Option<LabelSets>,
    edges: EdgeList,
    pairwise: Pairwise,
    weight: f64,
    weights: Option<CostArray<'a>>,
    tables: Option<CostArray<'a>>,
    workers: Workers,
}

impl Model {
    /// Starts a model on a graph. `unary` has shape (variables, labels). Weights are 1 by default.
    ///
    /// ```
    /// use mrf_core::ndarray::array;
    /// use mrf_core::{Model, Pairwise};
    ///
    /// let unary = array![[0.0, 2.0], [3.0, 0.0], [1.0, f64::INFINITY]];
    /// let model = Model::graph(&unary, [[0, 1], [1, 2]], Pairwise::potts()).weights(&[4, 1]).build()?;
    /// assert_eq!(model.energy(&[0, 1, 0])?, 6.0);
    /// # Ok::<(), mrf_core::ModelError>(())
    /// ```
    pub fn graph<'a>(
        unary: impl Into<CostArray<'a>>,
        edges: impl IntoIterator<Item = [usize; 2]>,
        pairwise: Pairwise,
    ) -> GraphBuilder<'a> {
        GraphBuilder {
            unary: unary.into(),
            label_sets: None,
            edges: EdgeList::new(edges),
            pairwise,
            weight: 1.0,
            weights: None,
            tables: None,
            workers: Workers::ALL,
        }
    }
}

impl<'a> GraphBuilder<'a> {
    /// Gives the variables their own labels. `unary` is then flat: the costs of each variable's
    /// candidates, one variable after another.
    pub fn label_sets(self, label_sets: LabelSets) -> Self {
        Self {
            label_sets: Some(label_sets),
            ..self
        }
    }

    /// Gives all edges one weight.
    pub fn weight(self, weight: f64) -> Self {
        Self {
            weight,
            weights: None,
            ..self
        }
    }

    /// Gives each edge its weight.
    pub fn weights(self, weights: impl Into<CostArray<'a>>) -> Self {
        Self {
            weights: Some(weights.into()),
            ..self
        }
    }

    /// Gives each edge its table, in place of the shared kind. `tables` has shape
    /// (edges, labels, labels); or it is flat, each table row by row over its ends' candidates.
    pub fn tables(self, tables: impl Into<CostArray<'a>>) -> Self {
        Self {
            tables: Some(tables.into()),
            ..self
        }
    }

    /// The threads that copy the costs. All by default.
    pub fn workers(self, workers: Workers) -> Self {
        Self { workers, ..self }
    }

    /// Validates the terms and copies them into a model.
    pub fn build(self) -> Result<Model, ModelError> {
        let sets = match (&self.label_sets, self.unary.shape()) {
            (Some(sets), shape) => {
                check_shape("unary", shape, &[sets.total()])?;
                sets.clone()
            }
            (None, &[variables, labels]) => LabelSets::uniform(variables, labels)?,
            (None, shape) => return Err(ModelError::shape("unary", shape, "[variables, labels]")),
        };
        if sets.variable_count() > MAX_VARIABLES {
            let what = format!("a variable count of {}", sets.variable_count());
            return Err(ModelError::TooLarge {
                what,
                limit: MAX_VARIABLES,
            });
        }
        let edges = self.edges.checked(sets.variable_count())?;

        let collect = |name, array: &CostArray<'_>| {
            array.collect(name, Placement::AsGiven, &[], self.workers)
        };
        let edge_count = edges.len();
        let weights = match &self.weights {
            Some(weights) => {
                check_shape("weights", weights.shape(), &[edge_count])?;
                collect("weights", weights)?
            }
            None => Costs::from_blocks("weights", &[edge_count], self.workers, |_, block| {
                block.fill(self.weight)
            })?,
        };
        let pairwise = match &self.tables {
            Some(tables) => {
                let starts = Self::table_starts(&edges, &sets, tables.shape())?;
                Pairwise::PerEdge(EdgeTables {
                    costs: vec![collect("tables", tables)?],
                    starts,
                })
            }
            None => self.pairwise.clone().validated(sets.label_count())?,
        };
        Model::from_parts(
            sets,
            collect("unary", &self.unary)?,
            Topology::Graph(edges),
            pairwise,
            vec![weights],
        )
    }

    fn table_starts(
        edges: &[[u32; 2]],
        sets: &LabelSets,
        shape: &[usize],
    ) -> Result<Option<Arc<[usize]>>, ModelError> {
        if sets.is_uniform() && shape.len() != 1 {
            check_shape(
                "tables",
                shape,
                &[edges.len(), sets.label_count(), sets.label_count()],
            )?;
            return Ok(None);
        }
        let mut total = 0usize;
        let starts = edges.iter().map(|ends| {
            let [first, second] = ends.map(|end| end as usize);
            let start = total;
            total = total.saturating_add(sets.count(first).saturating_mul(sets.count(second)));
            start
        });
        let starts: Arc<[usize]> = starts.collect();
        check_shape("tables", shape, &[total])?;
        Ok((!sets.is_uniform()).then_some(starts))
    }
}
