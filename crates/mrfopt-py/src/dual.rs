//! Messages that are kept between solves.

use mrfopt::dualdecomp::Trws;
use numpy::{IntoPyArray, PyArray1, PyArrayDyn};
use pyo3::prelude::*;

use crate::control::Settings;
use crate::error::Result;
use crate::model::Model;
use crate::solve::{SolutionRow, solution_row};

#[pyclass(module = "mrfopt._native")]
pub(crate) struct Dual(mrfopt::dualdecomp::Dual);

#[pymethods]
impl Dual {
    #[new]
    fn new(model: &Model, tighten: bool) -> Self {
        Self(mrfopt::dualdecomp::Dual::new(
            model.0.clone(),
            Trws { tighten },
        ))
    }

    fn model(&self) -> Model {
        Model(self.0.model().clone())
    }

    fn set_model(&mut self, model: &Model) {
        self.0.set_model(model.0.clone());
    }

    fn solve<'py>(&mut self, py: Python<'py>, settings: Settings<'py>) -> Result<SolutionRow<'py>> {
        let solution = settings.run(py, |control| self.0.solve(control))?;
        Ok(solution_row(py, self.0.model().shape(), solution))
    }

    fn min_marginals<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyArrayDyn<f64>>> {
        Ok(py.detach(|| self.0.min_marginal_array())?.into_pyarray(py))
    }

    fn confidence<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f64>>> {
        Ok(py.detach(|| self.0.confidence())?.into_pyarray(py))
    }

    fn reparametrized(&mut self, py: Python<'_>) -> Result<Model> {
        Ok(Model(py.detach(|| self.0.reparametrized())?))
    }
}
