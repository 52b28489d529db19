//! Roof duality, fusion, and models from matrices.

use mrfopt::qpbo::{self, Entries, Fusion, RoofDuality};
use mrfopt::{Control, Label, Reduction, Solution, SolveError};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{LabelArray, label_array};
use crate::control::Settings;
use crate::error::Result;
use crate::model::Model;
use crate::solve::{SolutionRow, solution_row};
use crate::subproblem::Raised;

/// It is -1 in Python.
const UNDECIDED: Label = Label::MAX;

fn slice<'a, T: numpy::Element>(array: &'a PyReadonlyArray1<'_, T>) -> PyResult<&'a [T]> {
    Ok(array.as_slice()?)
}

/// The fields of `mrfopt.Partial`.
type PartialRow<'py> = (
    LabelArray<'py>,
    Bound<'py, PyArray1<bool>>,
    f64,
    f64,
    &'static str,
);

#[pyfunction]
pub(crate) fn roof_duality<'py>(
    py: Python<'py>,
    model: &Model,
    probe: bool,
    settings: Settings<'py>,
) -> Result<PartialRow<'py>> {
    let options = RoofDuality {
        probe,
        ..RoofDuality::default()
    };
    let partial = settings.run(py, |control| options.solve(&model.0, control))?;
    let labels = partial
        .labels
        .iter()
        .map(|label| label.unwrap_or(UNDECIDED));
    Ok((
        label_array(py, model.0.shape(), labels.collect()),
        PyArray1::from_vec(py, partial.strong),
        partial.lower_bound,
        partial.tolerance,
        partial.stop.name(),
    ))
}

/// The model of the variables whose label is negative.
#[pyfunction]
pub(crate) fn reduce(model: &Model, labels: PyReadonlyArray1<'_, i32>) -> Result<Model> {
    let fixed = Vec::from_iter(slice(&labels)?.iter().map(|&label| label.try_into().ok()));
    let reduction = labels.py().detach(|| Reduction::new(&model.0, &fixed))?;
    Ok(Model(reduction.model().clone()))
}

#[pyfunction]
pub(crate) fn improve<'py>(
    py: Python<'py>,
    model: &Model,
    settings: Settings<'py>,
) -> Result<SolutionRow<'py>> {
    let solution = settings.run(py, |control| qpbo::improve(&model.0, control))?;
    Ok(solution_row(py, model.0.shape(), solution))
}

#[pyfunction]
pub(crate) fn fuse<'py>(
    model: &Model,
    first: PyReadonlyArray1<'py, Label>,
    second: PyReadonlyArray1<'py, Label>,
    settings: Settings<'py>,
) -> Result<SolutionRow<'py>> {
    let (py, first, second) = (first.py(), slice(&first)?, slice(&second)?);
    let solution = settings.run(py, |control| qpbo::fuse(&model.0, first, second, control))?;
    Ok(solution_row(py, model.0.shape(), solution))
}

/// `propose` takes the labelling so far, and returns flat labels or `None`.
pub(crate) fn fuse_proposals(
    fusion: &Fusion,
    model: &mrfopt::Model,
    propose: &Py<PyAny>,
    raised: &Raised,
    control: &mut Control<'_>,
) -> std::result::Result<Solution, SolveError> {
    let next = |py: Python<'_>, labels: &[Label]| -> PyResult<Option<Vec<Label>>> {
        let answer = propose.call1(py, (label_array(py, model.shape(), labels.to_vec()),))?;
        let proposal: Option<PyReadonlyArray1<'_, Label>> = answer.extract(py)?;
        Ok(proposal.map(|proposal| proposal.as_array().to_vec()))
    };
    fusion.solve_with(model, control, |labels| {
        Python::attach(|py| next(py, labels)).unwrap_or_else(|error| {
            raised.get_or_init(|| error);
            // A labelling of the wrong length ends the run, and the exception is raised in its place.
            Some(vec![0; labels.len() + 1])
        })
    })
}

/// The fields of `mrfopt._matrix.Entries`.
#[derive(FromPyObject)]
pub(crate) struct Matrix<'py> {
    shape: [usize; 2],
    rows: PyReadonlyArray1<'py, usize>,
    columns: PyReadonlyArray1<'py, usize>,
    values: PyReadonlyArray1<'py, f64>,
}

impl Matrix<'_> {
    fn model(
        &self,
        build: impl FnOnce(&Entries) -> std::result::Result<mrfopt::Model, mrfopt::ModelError> + Send,
    ) -> Result<Model> {
        let places = slice(&self.rows)?.iter().zip(slice(&self.columns)?);
        let entries = places.zip(slice(&self.values)?);
        let entries = Entries {
            shape: self.shape,
            entries: entries
                .map(|((&row, &column), &value)| ([row, column], value))
                .collect(),
        };
        Ok(Model(self.values.py().detach(|| build(&entries))?))
    }
}

#[pyfunction]
pub(crate) fn qubo(matrix: Matrix<'_>) -> Result<Model> {
    matrix.model(qpbo::qubo)
}

#[pyfunction]
pub(crate) fn ising(fields: PyReadonlyArray1<'_, f64>, couplings: Matrix<'_>) -> Result<Model> {
    let fields = slice(&fields)?;
    couplings.model(|couplings| qpbo::ising(fields, couplings))
}

#[pyfunction]
pub(crate) fn max_cut(weights: Matrix<'_>) -> Result<Model> {
    weights.model(qpbo::max_cut)
}
