//! Building and reading models.

use mrfopt::{Label, LabelCost, LabelSets, ModelError, Summary, Workers};
use numpy::{IntoPyArray, PyArrayDyn, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyFloat;

use crate::arrays::{Numbers, View};
use crate::error::Result;
use crate::terms::{Factor, SharedKind};

#[pyclass(frozen, module = "mrfopt._native")]
pub(crate) struct Model(pub(crate) mrfopt::Model);

/// One weight, or an array. `A` is borrowed from Python, and then viewed without the GIL.
pub(crate) enum Weights<A> {
    Each(A),
    All(f64),
}

impl<'py> FromPyObject<'_, 'py> for Weights<Numbers<'py>> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<PyFloat>() {
            Ok(weight) => Ok(Self::All(weight.value())),
            Err(_) => object.extract().map(Self::Each),
        }
    }
}

impl Weights<Numbers<'_>> {
    fn view(&self) -> Weights<View<'_>> {
        match self {
            Self::Each(array) => Weights::Each(array.view()),
            Self::All(weight) => Weights::All(*weight),
        }
    }
}

fn workers(threads: Option<usize>) -> Workers {
    threads.map_or(Workers::ALL, Workers::at_most)
}

/// Without a `kind`, the arrays of `directions` are tables.
#[pyfunction]
pub(crate) fn grid(
    py: Python<'_>,
    unary: Numbers<'_>,
    kind: Option<SharedKind>,
    directions: Vec<(Vec<isize>, Weights<Numbers<'_>>)>,
    mask: Option<PyReadonlyArrayDyn<'_, bool>>,
    periodic: Vec<usize>,
    threads: Option<usize>,
) -> Result<Model> {
    let (unary, mask) = (unary.view(), mask.as_ref().map(|mask| mask.as_array()));
    let directions: Vec<_> = directions
        .iter()
        .map(|(offset, terms)| (offset, terms.view()))
        .collect();
    let built = py.detach(|| {
        let has_tables = kind.is_none();
        let pairwise = kind.map_or(mrfopt::Pairwise::potts(), |kind| kind.0);
        // The empty stencil keeps a grid without directions from getting the default ones.
        let mut grid = mrfopt::Model::grid(unary, pairwise).stencil([[0]; 0], 0.0);
        for (offset, terms) in directions {
            grid = match terms {
                Weights::All(weight) => grid.stencil([offset], weight),
                Weights::Each(tables) if has_tables => grid.offset_tables(offset, tables),
                Weights::Each(weights) => grid.offset_weights(offset, weights),
            };
        }
        if let Some(mask) = &mask {
            grid = grid.mask(mask);
        }
        grid.periodic(&periodic).workers(workers(threads)).build()
    });
    Ok(Model(built?))
}

/// Each variable's label count; and, if they are listed, all their labels and the number of labels.
type OwnLabels<'py> = (
    PyReadonlyArray1<'py, usize>,
    Option<(PyReadonlyArray1<'py, Label>, usize)>,
);

fn label_sets((counts, listed): OwnLabels<'_>) -> Result<LabelSets> {
    let counts = counts.as_slice().map_err(PyErr::from)?;
    let Some((labels, label_count)) = listed else {
        return Ok(LabelSets::from_counts(counts)?);
    };
    let mut rest = labels.as_slice().map_err(PyErr::from)?;
    let lists: Vec<_> = counts
        .iter()
        .map(|&count| rest.split_off(..count).unwrap_or_default())
        .collect();
    Ok(LabelSets::from_lists(label_count, &lists)?)
}

#[pyfunction]
pub(crate) fn graph(
    unary: Numbers<'_>,
    edges: PyReadonlyArray2<'_, usize>,
    kind: Option<SharedKind>,
    tables: Option<Numbers<'_>>,
    weights: Weights<Numbers<'_>>,
    own_labels: Option<OwnLabels<'_>>,
    threads: Option<usize>,
) -> Result<Model> {
    let sets = own_labels.map(label_sets).transpose()?;
    let (unary, tables, weights) = (
        unary.view(),
        tables.as_ref().map(Numbers::view),
        weights.view(),
    );
    let ends = edges.as_slice().map_err(PyErr::from)?.as_chunks().0;
    let built = edges.py().detach(|| {
        let pairwise = kind.map_or(mrfopt::Pairwise::potts(), |kind| kind.0);
        let mut graph = mrfopt::Model::graph(unary, ends.iter().copied(), pairwise);
        graph = match weights {
            Weights::All(weight) => graph.weight(weight),
            Weights::Each(weights) => graph.weights(weights),
        };
        if let Some(tables) = tables {
            graph = graph.tables(tables);
        }
        if let Some(sets) = sets {
            graph = graph.label_sets(sets);
        }
        graph.workers(workers(threads)).build()
    });
    Ok(Model(built?))
}

impl Model {
    fn derive(
        &self,
        py: Python<'_>,
        change: impl FnOnce(mrfopt::Model) -> std::result::Result<mrfopt::Model, ModelError> + Send,
    ) -> Result<Self> {
        Ok(Self(py.detach(|| change(self.0.clone()))?))
    }
}

#[pymethods]
impl Model {
    fn shape(&self) -> Vec<usize> {
        self.0.shape()
    }

    fn label_count(&self) -> usize {
        self.0.label_count()
    }

    fn unary<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArrayDyn<f64>>> {
        Ok(py.detach(|| self.0.unary_array())?.into_pyarray(py))
    }

    fn energy(&self, labels: PyReadonlyArray1<'_, Label>) -> Result<f64> {
        let (py, labels) = (labels.py(), labels.as_slice().map_err(PyErr::from)?);
        Ok(py.detach(|| self.0.energy(labels))?)
    }

    /// As JSON.
    fn summary(&self, py: Python<'_>) -> String {
        py.detach(|| serde_json::json!(Summary::of(&self.0)).to_string())
    }

    fn with_unary(&self, py: Python<'_>, unary: Numbers<'_>) -> Result<Self> {
        let unary = unary.view();
        self.derive(py, |model| model.with_unary(unary))
    }

    fn with_factors(&self, py: Python<'_>, factors: Vec<Py<Factor>>) -> Result<Self> {
        self.derive(py, |model| {
            model.with_factors(factors.iter().map(|factor| factor.get().0.clone()))
        })
    }

    fn with_label_costs(&self, py: Python<'_>, costs: Vec<f64>) -> Result<Self> {
        self.derive(py, |model| model.with_label_costs(&costs))
    }

    fn with_subset_costs(&self, py: Python<'_>, terms: Vec<(Vec<Label>, f64)>) -> Result<Self> {
        let terms = terms
            .into_iter()
            .map(|(labels, cost)| LabelCost { labels, cost });
        self.derive(py, |model| model.with_subset_costs(terms))
    }

    fn with_constant(&self, py: Python<'_>, constant: f64) -> Result<Self> {
        self.derive(py, |model| model.with_constant(constant))
    }

    fn with_upper_bound(&self, py: Python<'_>, upper_bound: f64) -> Result<Self> {
        self.derive(py, |model| model.with_upper_bound(upper_bound))
    }
}
