//! Building a model on a grid.

use ndarray::{ArrayBase, ArrayViewD, Data, Dimension};

use super::{Model, Topology};
use crate::costs::Placement;
use crate::error::check_shape;
use crate::{CostArray, EdgeTables, Grid, LabelSets, ModelError, Pairwise, Workers, stencil};

/// Collects the terms of a model on a grid; see [`Model::grid`].
#[must_use]
pub struct GridBuilder<'a> {
    unary: CostArray<'a>,
    pairwise: Pairwise,
    /// `None` until the user chooses neighbours.
    directions: Option<Vec<(Vec<isize>, EdgeTerms<'a>)>>,
    mask: Option<ArrayViewD<'a, bool>>,
    periodic_axes: Vec<usize>,
    workers: Workers,
}

enum EdgeTerms<'a> {
    Weight(f64),
    Weights(CostArray<'a>),
    Tables(CostArray<'a>),
}

impl Model {
    /// Starts a model on a grid. `unary` has the grid's shape and then a label axis.
    ///
    /// Each call that gives weights adds edges. With no such call, the neighbours along each axis
    /// are joined with weight 1.
    ///
    /// ```
    /// use mrf_core::ndarray::{Array2, Array3};
    /// use mrf_core::{Model, Pairwise};
    ///
    /// let unary = Array3::<f32>::zeros((4, 5, 3));
    /// let (down, right) = (Array2::<u8>::ones((3, 5)), Array2::<u8>::ones((4, 4)));
    /// let model = Model::grid(&unary, Pairwise::truncated_linear(2.0))
    ///     .axis_weights(0, &down)
    ///     .axis_weights(1, &right)
    ///     .stencil([[1, 1], [1, -1]], 0.5)
    ///     .build()?;
    /// assert_eq!(model.weights().len(), 4);
    /// # Ok::<(), mrf_core::ModelError>(())
    /// ```
    pub fn grid<'a>(unary: impl Into<CostArray<'a>>, pairwise: Pairwise) -> GridBuilder<'a> {
        GridBuilder {
            unary: unary.into(),
            pairwise,
            directions: None,
            mask: None,
            periodic_axes: Vec::new(),
            workers: Workers::ALL,
        }
    }
}

pub(super) fn offset_weights_name(grid: &Grid, direction: usize) -> String {
    format!("the weight array of offset {:?}", grid.offsets()[direction])
}

impl<'a> GridBuilder<'a> {
    fn dimensions(&self) -> usize {
        self.unary.shape().len().saturating_sub(1)
    }

    fn join(mut self, offset: &[isize], terms: EdgeTerms<'a>) -> Self {
        self.directions
            .get_or_insert_default()
            .push((offset.to_vec(), terms));
        self
    }

    /// Joins the neighbours along every axis with one weight.
    pub fn weight(self, weight: f64) -> Self {
        let offsets = stencil::axes(self.dimensions());
        self.stencil(offsets, weight)
    }

    /// Joins the cells at each of `offsets` with one weight. [`stencil`] has the usual lists.
    pub fn stencil(
        mut self,
        offsets: impl IntoIterator<Item: AsRef<[isize]>>,
        weight: f64,
    ) -> Self {
        self.directions.get_or_insert_default();
        offsets.into_iter().fold(self, |grid, offset| {
            grid.join(offset.as_ref(), EdgeTerms::Weight(weight))
        })
    }

    /// Joins the neighbours along `axis`. `weights` has the grid's shape, but is one shorter along
    /// that axis unless it is periodic.
    pub fn axis_weights(self, axis: usize, weights: impl Into<CostArray<'a>>) -> Self {
        // An axis out of range gives the zero offset, which `build` refuses.
        let offset: Vec<isize> = (0..self.dimensions())
            .map(|other| isize::from(other == axis))
            .collect();
        self.offset_weights(&offset, weights)
    }

    /// Joins each cell to the one at `offset`. `weights` is over the pairs that lie inside the grid,
    /// so it is shorter than the grid by the offset's step on each axis that is not periodic.
    ///
    /// For directed weights, give an offset and its opposite, under the table `[[0, 1], [0, 0]]`:
    /// each weight is then paid where a cell has label 0 and the cell at its offset has label 1.
    pub fn offset_weights(self, offset: &[isize], weights: impl Into<CostArray<'a>>) -> Self {
        self.join(offset, EdgeTerms::Weights(weights.into()))
    }

    /// Joins each cell to the one at `offset` by a table of its own, in place of the shared kind.
    /// `tables` is shaped as for [`Self::offset_weights`], with two label axes more.
    ///
    /// Either all offsets have tables, or none.
    pub fn offset_tables(self, offset: &[isize], tables: impl Into<CostArray<'a>>) -> Self {
        self.join(offset, EdgeTerms::Tables(tables.into()))
    }

    /// Leaves out the cells where `mask` is false. Their costs and weights are ignored, even NaN.
    pub fn mask<S: Data<Elem = bool>, D: Dimension>(self, mask: &'a ArrayBase<S, D>) -> Self {
        Self {
            mask: Some(mask.view().into_dyn()),
            ..self
        }
    }

    /// Makes these axes wrap round.
    pub fn periodic(mut self, axes: &[usize]) -> Self {
        self.periodic_axes.extend(axes);
        self
    }

    /// The threads that copy the costs. All by default.
    pub fn workers(self, workers: Workers) -> Self {
        Self { workers, ..self }
    }

    /// Validates the terms and copies them into a model.
    pub fn build(self) -> Result<Model, ModelError> {
        let Some(directions) = self.directions else {
            return self.weight(1.0).build();
        };
        let Some((&label_count, shape @ [_, ..])) = self.unary.shape().split_last() else {
            return Err(ModelError::shape(
                "unary",
                self.unary.shape(),
                "[grid axes..., labels]",
            ));
        };
        let (offsets, terms): (Vec<_>, Vec<_>) = directions.into_iter().unzip();
        let mut grid = Grid::new(shape, &self.periodic_axes, offsets)?;
        let label_sets = LabelSets::uniform(grid.cell_count(), label_count)?;
        let mut pairwise = self.pairwise.validated(label_count)?;
        if let Some(mask) = self.mask {
            check_shape("the mask", mask.shape(), shape)?;
            grid = grid.with_mask(match mask.as_slice() {
                Some(cells) => cells.into(),
                None => mask.iter().copied().collect(),
            });
        }

        let workers = self.workers;
        let unary =
            self.unary
                .collect("unary", Placement::Cells(&grid), &[label_count], workers)?;
        let (mut weights, mut tables) = (Vec::new(), Vec::new());
        for (direction, terms) in terms.iter().enumerate() {
            let name = offset_weights_name(&grid, direction);
            let collect = |name: &str, array: &CostArray<'_>, group: &[usize]| {
                check_shape(
                    name,
                    array.shape(),
                    &[&grid.pair_shape(direction), group].concat(),
                )?;
                array.collect(name, Placement::Pairs(&grid, direction), group, workers)
            };
            let uniform =
                |weight| CostArray::uniform_weights(&name, weight, &grid, direction, workers);
            weights.push(match terms {
                EdgeTerms::Weight(weight) => uniform(*weight)?,
                EdgeTerms::Weights(array) => collect(&name, array, &[])?,
                EdgeTerms::Tables(array) => {
                    let name = format!("the table array of offset {:?}", grid.offsets()[direction]);
                    tables.push(collect(&name, array, &[label_count; 2])?);
                    uniform(1.0)?
                }
            });
        }
        if !tables.is_empty() {
            if tables.len() < weights.len() {
                return Err(ModelError::Inconsistent(
                    "either all offsets have tables, or none".into(),
                ));
            }
            pairwise = Pairwise::PerEdge(EdgeTables {
                costs: tables,
                starts: None,
            });
        }
        Model::from_parts(label_sets, unary, Topology::Grid(grid), pairwise, weights)
    }
}
