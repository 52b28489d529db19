//! The world models of relaxation labelling, and what they measure.

use mrfopt::SolveError;
use mrfopt::ndarray::{ArrayD, ArrayViewD};
use mrfopt::relax::{self, Compatibility, Criterion, Edges, Probabilities};
use numpy::{IntoPyArray, PyArrayDyn, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::control::Settings;
use crate::error::Result;
use crate::model::Model;

pub(crate) type FloatArray<'py> = Bound<'py, PyArrayDyn<f32>>;

#[derive(FromPyObject)]
pub(crate) enum Floats<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

/// [`Floats`] that can be read without the GIL.
pub(crate) enum FloatView<'a> {
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
}

impl Floats<'_> {
    pub(crate) fn view(&self) -> FloatView<'_> {
        match self {
            Self::Single(array) => FloatView::Single(array.as_array()),
            Self::Double(array) => FloatView::Double(array.as_array()),
        }
    }
}

impl FloatView<'_> {
    pub(crate) fn probabilities(&self) -> Probabilities<'_> {
        match self {
            Self::Single(view) => view.into(),
            Self::Double(view) => view.into(),
        }
    }

    pub(crate) fn tables(&self) -> Compatibility {
        match self {
            Self::Single(view) => view.into(),
            Self::Double(view) => view.into(),
        }
    }
}

/// `alpha`, `beta` and `squared` of `J`; `None` is `J'`.
pub(crate) type CriterionRow = Option<(f32, f32, bool)>;

pub(crate) fn criterion(row: CriterionRow) -> Criterion {
    row.map_or(Criterion::Agreement, |(alpha, beta, squared)| {
        Criterion::Consistency {
            alpha,
            beta,
            squared,
        }
    })
}

/// The array has two columns, and is in C order.
pub(crate) fn pairs<'a>(array: &'a PyReadonlyArray2<'_, u32>) -> Result<&'a [[u32; 2]]> {
    Ok(array.as_slice().map_err(PyErr::from)?.as_chunks().0)
}

pub(crate) fn edges<'a>(array: &'a PyReadonlyArray2<'_, u32>, directed: bool) -> Result<Edges<'a>> {
    pairs(array).map(if directed {
        Edges::Directed
    } else {
        Edges::Mutual
    })
}

#[pyclass(frozen, module = "mrfopt._native")]
pub(crate) struct World(pub(crate) relax::World);

#[pymethods]
impl World {
    /// Each offset's opposite is implied.
    #[staticmethod]
    fn stencil(shape: Vec<usize>, offsets: Vec<Vec<isize>>, table: Floats<'_>) -> Result<Self> {
        Ok(Self(relax::World::stencil(
            &shape,
            &offsets,
            table.view().tables(),
        )?))
    }

    #[staticmethod]
    fn directed_grid(shape: Vec<usize>, tables: Vec<(Vec<isize>, Floats<'_>)>) -> Result<Self> {
        let tables = tables
            .into_iter()
            .map(|(offset, table)| (offset, table.view().tables()));
        Ok(Self(relax::World::directed_grid(&shape, tables.collect())?))
    }

    #[staticmethod]
    fn graph(
        py: Python<'_>,
        units: usize,
        ends: PyReadonlyArray2<'_, u32>,
        directed: bool,
        tables: Floats<'_>,
    ) -> Result<Self> {
        let (edges, tables) = (edges(&ends, directed)?, tables.view());
        Ok(Self(py.detach(|| {
            relax::World::graph(units, edges, tables.tables())
        })?))
    }

    #[staticmethod]
    fn from_csr(
        py: Python<'_>,
        shape: Vec<usize>,
        labels: usize,
        starts: PyReadonlyArray1<'_, usize>,
        columns: PyReadonlyArray1<'_, usize>,
        values: PyReadonlyArray1<'_, f32>,
    ) -> Result<Self> {
        let slices = || PyResult::Ok((starts.as_slice()?, columns.as_slice()?, values.as_slice()?));
        let (starts, columns, values) = slices()?;
        Ok(Self(py.detach(|| {
            relax::World::from_csr(&shape, labels, starts, columns, values)
        })?))
    }

    #[staticmethod]
    fn from_model<'py>(
        py: Python<'py>,
        model: &Model,
        temperature: f64,
    ) -> Result<(Self, FloatArray<'py>)> {
        let (world, start) = py.detach(|| relax::World::from_model(&model.0, temperature))?;
        Ok((Self(world), start.into_pyarray(py)))
    }

    fn to_model(&self, py: Python<'_>, probabilities: Floats<'_>) -> Result<Model> {
        let view = probabilities.view();
        Ok(Model(py.detach(|| self.0.to_model(view.probabilities()))?))
    }

    fn dimensions(&self) -> (Vec<usize>, usize) {
        (self.0.shape().to_vec(), self.0.label_count())
    }

    fn with_tuples(
        &self,
        py: Python<'_>,
        units: PyReadonlyArray2<'_, u32>,
        table: Floats<'_>,
    ) -> Result<Self> {
        let (units, table) = (units.as_slice().map_err(PyErr::from)?, table.view());
        Ok(Self(py.detach(|| {
            self.0.clone().with_tuples(units, table.tables())
        })?))
    }

    fn as_correlations(&self) -> Result<Self> {
        Ok(Self(self.0.clone().as_correlations()?))
    }

    fn allowing(&self, allowed: PyReadonlyArrayDyn<'_, bool>) -> Result<Self> {
        Ok(Self(self.0.clone().allowing(allowed.as_array())?))
    }

    fn prune<'py>(
        &self,
        py: Python<'py>,
        allowed: PyReadonlyArrayDyn<'py, bool>,
        threshold: f32,
        settings: Settings<'py>,
    ) -> Result<Bound<'py, PyArrayDyn<bool>>> {
        let allowed = allowed.as_array();
        Ok(settings
            .run(py, |control| self.0.prune(allowed, threshold, control))?
            .into_pyarray(py))
    }

    /// `what` is the name of a method in Python.
    fn measure<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        probabilities: Floats<'py>,
        row: CriterionRow,
    ) -> Result<Bound<'py, PyAny>> {
        let (world, view, criterion) = (&self.0, probabilities.view(), criterion(row));
        let number =
            |find: &(dyn Fn() -> std::result::Result<f64, SolveError> + Sync)| -> Result<_> {
                Ok(pyo3::types::PyFloat::new(py, py.detach(find)?).into_any())
            };
        let array = |find: &(dyn Fn() -> std::result::Result<ArrayD<f32>, SolveError> + Sync)| -> Result<_> {
            Ok(py.detach(find)?.into_pyarray(py).into_any())
        };
        match what {
            "criterion" => number(&|| criterion.value(world, view.probabilities())),
            "stationarity" => number(&|| criterion.stationarity(world, view.probabilities())),
            "gradient" => array(&|| criterion.gradient(world, view.probabilities())),
            "consistency" => array(&|| world.consistency(view.probabilities())),
            "normalised_support" => array(&|| world.normalised_support(view.probabilities())),
            _ => array(&|| world.support(view.probabilities())),
        }
    }
}
