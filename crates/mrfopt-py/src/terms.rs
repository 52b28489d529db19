//! The terms that go into a model.

use mrfopt::ndarray::ArrayD;
use mrfopt::{Label, Pairwise, stencil};
use numpy::{IntoPyArray, PyArrayDyn, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::arrays::Numbers;
use crate::error::Result;

/// A table, or a power of the labels' distance with its slope and cap. Power 0 is Potts.
pub(crate) struct SharedKind(pub(crate) Pairwise);

impl FromPyObject<'_, '_> for SharedKind {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if !object.is_instance_of::<pyo3::types::PyTuple>() {
            let table: PyReadonlyArray2<'_, f64> = object.extract()?;
            return Ok(Self(Pairwise::table(&table.as_array())));
        }
        Ok(Self(match object.extract()? {
            (0u8, penalty, _) => Pairwise::Potts { penalty },
            (1, slope, cap) => Pairwise::TruncatedLinear { slope, cap },
            (_, slope, cap) => Pairwise::TruncatedQuadratic { slope, cap },
        }))
    }
}

#[pyclass(frozen, module = "mrfopt._native")]
pub(crate) struct Factor(pub(crate) mrfopt::Factor);

#[pymethods]
impl Factor {
    #[staticmethod]
    fn dense(scope: Vec<usize>, table: Numbers<'_>) -> Result<Self> {
        Ok(Self(mrfopt::Factor::dense(&scope, table.view())?))
    }

    #[staticmethod]
    fn sparse(scope: Vec<usize>, default: f64, entries: Vec<(Vec<Label>, f64)>) -> Result<Self> {
        Ok(Self(mrfopt::Factor::sparse(&scope, default, entries)?))
    }

    #[staticmethod]
    fn robust_potts(
        scope: Vec<usize>,
        unanimous: Vec<f64>,
        cap: f64,
        truncation: f64,
    ) -> Result<Self> {
        Ok(Self(mrfopt::Factor::robust_potts(
            &scope, &unanimous, cap, truncation,
        )?))
    }
}

#[pyfunction]
pub(crate) fn gibbs_costs<'py>(
    probabilities: PyReadonlyArrayDyn<'py, f64>,
) -> Result<Bound<'py, PyArrayDyn<f64>>> {
    let (py, view) = (probabilities.py(), probabilities.as_array());
    let costs: ArrayD<f64> = py.detach(|| mrfopt::gibbs_costs(&view))?;
    Ok(costs.into_pyarray(py))
}

#[pyfunction]
pub(crate) fn touching(dimensions: usize) -> Vec<Vec<isize>> {
    stencil::touching(dimensions)
}
