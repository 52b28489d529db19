//! Subproblems that are Python functions.

use std::sync::{Arc, OnceLock};

use mrfopt::dualdecomp::{Decomposition, Minimum, Split, Subproblem, SubproblemError};
use mrfopt::ndarray::ArrayView2;
use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

/// The fields of `mrfopt._subproblem.Compiled`.
#[derive(FromPyObject)]
pub(crate) struct Given {
    variables: Vec<usize>,
    minimise: Py<PyAny>,
    replaces: bool,
    integer: bool,
}

/// The first exception of any subproblem, which the solve then raises as it is.
pub(crate) type Raised = Arc<OnceLock<PyErr>>;

struct Function(Given, Raised);

pub(crate) fn extend(decomposition: &mut Decomposition, given: Vec<Given>, raised: &Raised) {
    let before = std::mem::replace(decomposition, Decomposition::new(Split::Factors));
    *decomposition = given
        .into_iter()
        .fold(before, |all, given| match given.replaces {
            true => all.replacing(Function(given, raised.clone())),
            false => all.adding(Function(given, raised.clone())),
        });
}

impl Subproblem for Function {
    fn variables(&self) -> Vec<usize> {
        self.0.variables.clone()
    }

    fn minimise(&self, unary: ArrayView2<'_, f64>) -> Result<Minimum, SubproblemError> {
        let minimum = Python::attach(|py| {
            let answer = self
                .0
                .minimise
                .call1(py, (PyArray2::from_array(py, &unary),))?;
            let (value, labels): (f64, PyReadonlyArray1<'_, _>) = answer.extract(py)?;
            Ok(Minimum {
                value,
                labels: labels.as_array().to_vec(),
            })
        });
        minimum.map_err(|error: PyErr| {
            self.1.get_or_init(|| error);
            "it raised an exception".into()
        })
    }

    fn is_integer(&self) -> bool {
        self.0.integer
    }
}
