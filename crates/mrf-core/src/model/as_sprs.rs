//! Conversion from and to sprs's sparse matrices.

use sprs::{CsMat, CsMatViewI, SpIndex, TriMat};

use super::Model;
use crate::error::check_shape;
use crate::{CostArray, CostValue, ModelError, Pairwise};

impl Model {
    /// A model with an edge from `i` to `j` for each stored entry of `weights`.
    ///
    /// Every entry counts, so a symmetric matrix joins each pair twice.
    pub fn from_sprs<'a, T: CostValue, I: SpIndex, P: SpIndex>(
        unary: impl Into<CostArray<'a>>,
        weights: CsMatViewI<'_, T, I, P>,
        pairwise: Pairwise,
    ) -> Result<Self, ModelError> {
        let (edges, values): (Vec<[usize; 2]>, Vec<T>) = weights
            .iter()
            .map(|(&value, (row, column))| ([row.index(), column.index()], value))
            .unzip();
        let model = Self::graph(unary.into(), edges, pairwise)
            .weights(&values)
            .build()?;
        check_shape(
            "the weight matrix",
            &[weights.rows(), weights.cols()],
            &[model.variable_count(); 2],
        )?;
        Ok(model)
    }

    /// The edges' weights by row and column: first and second variable. Repeated edges add up.
    pub fn to_sprs(&self) -> CsMat<f64> {
        let mut entries = TriMat::new((self.variable_count(), self.variable_count()));
        self.for_each_edge(|edge| entries.add_triplet(edge.first, edge.second, edge.weight));
        entries.to_csr()
    }
}
