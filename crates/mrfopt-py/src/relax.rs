//! Relaxation labelling of one world or of levels, with its projections and estimates.

use mrfopt::Label;
use mrfopt::ndarray::{Array2, ArrayD};
use mrfopt::relax::{
    Cooccurrence, Ending, Equilibrium, Method, Partition, Projection, Relaxation, project_point,
};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::arrays::{LabelArray, label_array};
use crate::control::Settings;
use crate::error::{Result, value_error};
use crate::model::Model;
use crate::world::{CriterionRow, FloatArray, FloatView, Floats, World, criterion, edges, pairs};

/// Whether it is equation 4, the criterion, the step and the tolerance.
type Options = (bool, CriterionRow, Option<f32>, Option<f32>);

fn relaxation((is_rosenfeld, row, step, tolerance): Options) -> Relaxation {
    let defaults = Relaxation::default();
    Relaxation {
        method: if is_rosenfeld {
            Method::Rosenfeld
        } else {
            Method::ProjectedGradient
        },
        criterion: criterion(row),
        step: step.unwrap_or(defaults.step),
        tolerance: tolerance.unwrap_or(defaults.tolerance),
        partition: None,
    }
}

fn labels_of(py: Python<'_>, labels: ArrayD<Label>) -> LabelArray<'_> {
    label_array(
        py,
        labels.shape().to_vec(),
        labels.into_raw_vec_and_offset().0,
    )
}

/// `pieces` are centres if `decentralised`, and else blocks.
#[pyfunction]
pub(crate) fn relax<'py>(
    py: Python<'py>,
    world: &World,
    probabilities: Floats<'py>,
    options: Options,
    pieces: Option<PyReadonlyArray1<'py, u32>>,
    decentralised: bool,
    settings: Settings<'py>,
) -> Result<(FloatArray<'py>, LabelArray<'py>, Vec<f64>, &'static str)> {
    let kind = if decentralised {
        Partition::Centres
    } else {
        Partition::Blocks
    };
    let partition = pieces.map(|pieces| kind(pieces.as_array().to_vec()));
    let (options, view) = (
        Relaxation {
            partition,
            ..relaxation(options)
        },
        probabilities.view(),
    );
    let found = settings.run(py, |control| {
        options.run(&world.0, view.probabilities(), control)
    })?;
    Ok((
        found.probabilities.into_pyarray(py),
        labels_of(py, found.labels),
        found.criterion,
        found.ending.name(),
    ))
}

#[pyclass(module = "mrfopt._native")]
pub(crate) struct Levels(mrfopt::relax::Levels);

/// Probabilities, labels, criteria, iterations, stop and period.
type LevelsRow<'py> = (
    Vec<FloatArray<'py>>,
    Vec<LabelArray<'py>>,
    Vec<f64>,
    usize,
    &'static str,
    Option<u64>,
);

#[pymethods]
impl Levels {
    #[new]
    fn new(worlds: Vec<PyRef<'_, World>>) -> Result<Self> {
        Ok(Self(mrfopt::relax::Levels::new(
            worlds.iter().map(|world| world.0.clone()).collect(),
        )?))
    }

    #[staticmethod]
    fn pyramid<'py>(
        py: Python<'py>,
        probabilities: Floats<'py>,
        table: Floats<'py>,
        depth: usize,
        coupling: Option<f32>,
    ) -> Result<(Self, Vec<FloatArray<'py>>)> {
        let (view, table) = (probabilities.view(), table.view().tables());
        let coupling = coupling.unwrap_or(mrfopt::relax::Levels::COUPLING);
        let (levels, starts) = py.detach(|| {
            mrfopt::relax::Levels::pyramid(view.probabilities(), table, depth, coupling)
        })?;
        Ok((
            Self(levels),
            starts
                .into_iter()
                .map(|start| start.into_pyarray(py))
                .collect(),
        ))
    }

    fn couple(
        &mut self,
        level: usize,
        supporter: usize,
        ends: PyReadonlyArray2<'_, u32>,
        table: Floats<'_>,
    ) -> Result<()> {
        Ok(self
            .0
            .couple(level, supporter, pairs(&ends)?, table.view().tables())?)
    }

    fn criteria(
        &self,
        py: Python<'_>,
        probabilities: Vec<Floats<'_>>,
        row: CriterionRow,
    ) -> Result<Vec<f64>> {
        let views = Vec::from_iter(probabilities.iter().map(Floats::view));
        Ok(py.detach(|| {
            self.0.criteria(
                criterion(row),
                &Vec::from_iter(views.iter().map(FloatView::probabilities)),
            )
        })?)
    }

    /// With `weights` it seeks a Pareto point.
    fn relax<'py>(
        &self,
        py: Python<'py>,
        probabilities: Vec<Floats<'py>>,
        is_hierarchy: bool,
        weights: Option<Vec<f32>>,
        options: Options,
        settings: Settings<'py>,
    ) -> Result<LevelsRow<'py>> {
        let equilibrium = weights.map_or(
            if is_hierarchy {
                Equilibrium::Hierarchy
            } else {
                Equilibrium::Nash
            },
            Equilibrium::Pareto,
        );
        let views = Vec::from_iter(probabilities.iter().map(Floats::view));
        let found = settings.run(py, |control| {
            let starts = Vec::from_iter(views.iter().map(FloatView::probabilities));
            self.0
                .run(&relaxation(options), &equilibrium, &starts, control)
        })?;
        let period = match found.ending {
            Ending::Cycling { period } => Some(period),
            _ => None,
        };
        Ok((
            found
                .probabilities
                .into_iter()
                .map(|own| own.into_pyarray(py))
                .collect(),
            found
                .labels
                .into_iter()
                .map(|own| labels_of(py, own))
                .collect(),
            found.criteria,
            found.iterations,
            found.ending.name(),
            period,
        ))
    }
}

#[pyfunction]
pub(crate) fn ambiguity<'py>(
    py: Python<'py>,
    probabilities: Floats<'py>,
) -> Result<FloatArray<'py>> {
    let view = probabilities.view();
    Ok(py
        .detach(|| view.probabilities().ambiguity())?
        .into_pyarray(py))
}

/// Projects each row of `points` onto the simplex; or else each row of `directions`, at its point.
#[pyfunction]
pub(crate) fn project<'py>(
    py: Python<'py>,
    points: PyReadonlyArray2<'py, f64>,
    directions: Option<PyReadonlyArray2<'py, f64>>,
) -> Result<Bound<'py, PyArray2<f64>>> {
    let (points, directions) = (
        points.as_array(),
        directions.as_ref().map(|array| array.as_array()),
    );
    let mut projected = Array2::zeros(points.dim());
    py.detach(|| {
        projected
            .rows_mut()
            .into_iter()
            .enumerate()
            .try_for_each(|(unit, mut out)| {
                let point = points.row(unit).to_vec();
                let found = match &directions {
                    Some(directions) => Projection::at(&point)
                        .and_then(|at| at.apply(&directions.row(unit).to_vec())),
                    None => project_point(&point),
                };
                let found =
                    found.map_err(|error| value_error(format_args!("at unit {unit}, {error}")))?;
                out.iter_mut()
                    .zip(found)
                    .for_each(|(out, value)| *out = value);
                Result::Ok(())
            })
    })?;
    Ok(projected.into_pyarray(py))
}

/// Without `ends`, the labellings are grids with these `offsets`.
#[pyfunction]
pub(crate) fn estimate<'py>(
    py: Python<'py>,
    labellings: Vec<PyReadonlyArrayDyn<'py, Label>>,
    labels: usize,
    offsets: Vec<Vec<isize>>,
    ends: Option<PyReadonlyArray2<'py, u32>>,
    directed: bool,
    correlations: bool,
) -> Result<Bound<'py, PyArray2<f32>>> {
    let mut seen = Cooccurrence::new(labels)?;
    for labelling in &labellings {
        match &ends {
            Some(ends) => seen.add_graph(
                labelling.as_slice().map_err(PyErr::from)?,
                edges(ends, directed)?,
            )?,
            None => seen.add_grid(labelling.as_array(), &offsets)?,
        }
    }
    Ok(if correlations {
        seen.correlation()
    } else {
        seen.conditional()
    }
    .into_pyarray(py))
}

#[pyfunction]
pub(crate) fn expected_energy(
    py: Python<'_>,
    model: &Model,
    probabilities: Floats<'_>,
) -> Result<f64> {
    let view = probabilities.view();
    Ok(py.detach(|| mrfopt::relax::expected_energy(&model.0, view.probabilities()))?)
}

#[pyfunction]
pub(crate) fn round<'py>(
    py: Python<'py>,
    model: &Model,
    probabilities: Floats<'py>,
) -> Result<LabelArray<'py>> {
    let view = probabilities.view();
    let labels = py.detach(|| mrfopt::relax::round(&model.0, view.probabilities()))?;
    Ok(label_array(py, model.0.shape(), labels))
}
