//! A problem as the arrays that a user would hold, before a model is built from them.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use mrfopt::ndarray::{Array1, Array2, ArrayD, Ix2};
use mrfopt::{CostValue, Factor, Model, ModelError, Pairwise, Workers};
use ndarray_npy::{NpzReader, NpzWriter, ReadableElement, WritableElement};

/// A number type for a problem's arrays.
pub trait Cost: CostValue + Into<f64> + ReadableElement + WritableElement {
    /// `cost`, rounded if the type is an integer.
    fn nearest(cost: f64) -> Self;
}

impl Cost for i32 {
    fn nearest(cost: f64) -> Self {
        cost.round() as Self
    }
}

impl Cost for f64 {
    fn nearest(cost: f64) -> Self {
        cost
    }
}

/// The arrays of an `.npz` model file.
#[derive(Debug, PartialEq)]
pub struct Problem<T> {
    /// The label axis is last.
    pub unary: ArrayD<T>,
    /// The table that all edges share or, on a graph, a table for each.
    pub pairwise: ArrayD<T>,
    /// The edges and their weights.
    pub edges: Edges<T>,
}

/// Which variables are joined, and by what weights.
#[derive(Debug, PartialEq)]
pub enum Edges<T> {
    /// Each offset, with an array over its pairs.
    Grid(Vec<(Vec<isize>, ArrayD<T>)>),
    /// A row of two ends for each edge, and its weight.
    Graph(Array2<u32>, Array1<T>),
    /// The same, and factors of three variables: a row of those for each, and its table.
    WithTriples(Array2<u32>, Array1<T>, Array2<u32>, ArrayD<T>),
}

pub(crate) fn table<T: Cost>(labels: usize, cost: impl Fn(usize, usize) -> usize) -> ArrayD<T> {
    Array2::from_shape_fn((labels, labels), |(a, b)| T::nearest(cost(a, b) as f64)).into_dyn()
}

pub(crate) fn potts<T: Cost>(labels: usize) -> ArrayD<T> {
    table(labels, |a, b| usize::from(a != b))
}

impl<T: Cost> Problem<T> {
    /// Builds the model.
    pub fn model(&self, workers: Workers) -> Result<Model, ModelError> {
        let shared = self.pairwise.view().into_dimensionality::<Ix2>().ok();
        let kind = shared.map_or_else(Pairwise::potts, |table| Pairwise::table(&table));
        let model = match &self.edges {
            Edges::Grid(directions) => {
                let grid = Model::grid(&self.unary, kind).workers(workers);
                let grid = directions.iter().fold(grid, |grid, (offset, weights)| {
                    grid.offset_weights(offset, weights)
                });
                grid.build()
            }
            Edges::Graph(ends, weights) | Edges::WithTriples(ends, weights, ..) => {
                let edges =
                    (0..ends.nrows()).map(|edge| [0, 1].map(|end| ends[[edge, end]] as usize));
                let graph = Model::graph(&self.unary, edges, kind)
                    .weights(weights)
                    .workers(workers);
                match shared {
                    Some(_) => graph.build(),
                    None => graph.tables(&self.pairwise).build(),
                }
            }
        }?;
        let Edges::WithTriples(.., scopes, tables) = &self.edges else {
            return Ok(model);
        };
        let factors = scopes
            .outer_iter()
            .zip(tables.outer_iter())
            .map(|(scope, table)| {
                Factor::dense(&[0, 1, 2].map(|place| scope[place] as usize), &table)
            });
        model.with_factors(factors.collect::<Result<Vec<_>, _>>()?)
    }

    /// Writes an `.npz` model file whose costs keep the type `T`.
    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let mut arrays = NpzWriter::new(BufWriter::new(File::create(path)?));
        arrays.add_array("unary", &self.unary)?;
        arrays.add_array("pairwise", &self.pairwise)?;
        match &self.edges {
            Edges::Grid(directions) => {
                let shape = (directions.len(), self.unary.ndim() - 1);
                let step = |(direction, axis): (usize, usize)| directions[direction].0[axis] as i64;
                arrays.add_array("offsets", &Array2::from_shape_fn(shape, step))?;
                for (direction, (_, weights)) in directions.iter().enumerate() {
                    arrays.add_array(format!("weights_{direction}"), weights)?;
                }
            }
            Edges::Graph(ends, weights) | Edges::WithTriples(ends, weights, ..) => {
                arrays.add_array("edges", ends)?;
                arrays.add_array("weights", weights)?;
            }
        }
        if let Edges::WithTriples(.., scopes, tables) = &self.edges {
            arrays.add_array("factors", &Array2::from(vec![[0u32, 3, 0]; scopes.nrows()]))?;
            arrays.add_array("factor_scopes", &scopes.flatten())?;
            arrays.add_array("factor_costs", &tables.flatten())?;
        }
        arrays.finish()?.into_inner()?;
        Ok(())
    }

    /// Reads what [`Self::write`] wrote.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut arrays = NpzReader::new(File::open(path)?)?;
        let (names, unary): (_, ArrayD<T>) = (arrays.names()?, arrays.by_name("unary")?);
        let edges = if names.iter().any(|name| name == "factors") {
            let scopes: Array1<u32> = arrays.by_name("factor_scopes")?;
            let tables: Array1<T> = arrays.by_name("factor_costs")?;
            let (count, labels) = (scopes.len() / 3, unary.shape()[1]);
            Edges::WithTriples(
                arrays.by_name("edges")?,
                arrays.by_name("weights")?,
                scopes.into_shape_with_order((count, 3))?,
                tables.into_shape_with_order(vec![count, labels, labels, labels])?,
            )
        } else if names.iter().any(|name| name == "edges") {
            Edges::Graph(arrays.by_name("edges")?, arrays.by_name("weights")?)
        } else {
            let offsets: Array2<i64> = arrays.by_name("offsets")?;
            let directions = offsets.outer_iter().enumerate().map(|(direction, offset)| {
                let offset = offset.iter().map(|&step| step as isize).collect();
                Ok((offset, arrays.by_name(&format!("weights_{direction}"))?))
            });
            Edges::Grid(directions.collect::<anyhow::Result<_>>()?)
        };
        Ok(Self {
            unary,
            pairwise: arrays.by_name("pairwise")?,
            edges,
        })
    }
}
