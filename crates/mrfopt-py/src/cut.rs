//! Minimum cuts of flow networks.

use std::time::Instant;

use mrfopt::graphcut::{self, Cut};
use mrfopt::ndarray::Array2;
use mrfopt::{Control, CostArray, FlowNetwork, ModelError, SolveError, Workers};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::Numbers;
use crate::control::Settings;
use crate::error::{Result, value_error};

type Floats<'py> = Bound<'py, PyArray1<f64>>;
/// The fields of `mrfopt.Cut`.
type CutRow<'py> = (f64, f64, Bound<'py, PyArray1<bool>>, &'static str, f64);

#[derive(FromPyObject)]
pub(crate) enum Edges<'py> {
    Narrow(PyReadonlyArray2<'py, u32>),
    Wide(PyReadonlyArray2<'py, usize>),
}

#[pyclass(module = "mrfopt._native")]
#[derive(Clone)]
pub(crate) struct NetworkCut(graphcut::NetworkCut);

fn timed_cut<'py>(
    py: Python<'py>,
    settings: &Settings<'py>,
    solve: impl FnOnce(&mut Control<'_>) -> std::result::Result<Cut, SolveError> + Send,
) -> Result<CutRow<'py>> {
    let start = Instant::now();
    let cut = settings.run(py, solve)?;
    let sink_side = cut.sink_side.into_pyarray(py);
    Ok((
        cut.flow,
        cut.capacity,
        sink_side,
        cut.stop.name(),
        start.elapsed().as_secs_f64(),
    ))
}

/// Builds the network of the arrays, without the GIL.
fn builder<'a>(
    terminals: &'a [Numbers<'_>; 2],
    edges: &'a Edges<'_>,
    arcs: &'a [Numbers<'_>; 2],
    workers: Workers,
) -> Result<impl Fn() -> std::result::Result<FlowNetwork, ModelError> + Send + use<'a>> {
    let views = [terminals, arcs].map(|arrays| arrays.each_ref().map(Numbers::view));
    let (narrow, wide) = match edges {
        Edges::Narrow(ends) => (ends.as_slice().map_err(PyErr::from)?, &[][..]),
        Edges::Wide(ends) => (&[][..], ends.as_slice().map_err(PyErr::from)?),
    };
    Ok(move || {
        let [terminals, arcs] = views.clone().map(|views| views.map(CostArray::from));
        let narrow = narrow.as_chunks().0.iter();
        let narrow = narrow.map(|ends| ends.map(|end| end as usize));
        let pairs = narrow.chain(wide.as_chunks().0.iter().copied());
        FlowNetwork::from_arrays(terminals, pairs, arcs, workers)
    })
}

#[pyfunction]
pub(crate) fn min_cut<'py>(
    py: Python<'py>,
    terminals: [Numbers<'_>; 2],
    edges: Edges<'_>,
    arcs: [Numbers<'_>; 2],
    threads: Option<usize>,
    settings: Settings<'py>,
) -> Result<CutRow<'py>> {
    let workers = threads.map_or(Workers::ALL, Workers::at_most);
    let build = builder(&terminals, &edges, &arcs, workers)?;
    timed_cut(py, &settings, |control| {
        graphcut::min_cut_of(build, control)
    })
}

#[pymethods]
impl NetworkCut {
    #[new]
    fn new(
        py: Python<'_>,
        terminals: [Numbers<'_>; 2],
        edges: Edges<'_>,
        arcs: [Numbers<'_>; 2],
        threads: Option<usize>,
    ) -> Result<Self> {
        let workers = threads.map_or(Workers::ALL, Workers::at_most);
        let network = py.detach(builder(&terminals, &edges, &arcs, workers)?)?;
        Ok(Self(graphcut::NetworkCut::new(network)))
    }

    fn copy(&self, py: Python<'_>) -> Self {
        py.detach(|| self.clone())
    }

    fn capacities<'py>(&self, py: Python<'py>) -> [Floats<'py>; 4] {
        let network = self.0.network();
        [
            network.source(),
            network.sink(),
            network.forward(),
            network.reverse(),
        ]
        .map(|costs| Vec::from_iter(costs.iter()).into_pyarray(py))
    }

    fn edges<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<u32>> {
        Array2::from(self.0.network().pairs().to_vec()).into_pyarray(py)
    }

    /// Replaces the capacities of some pairs, or else of some nodes' terminals; all or none.
    fn edit(
        &mut self,
        of_pairs: bool,
        indices: PyReadonlyArray1<'_, usize>,
        capacities: PyReadonlyArray2<'_, f64>,
    ) -> Result<()> {
        let (py, indices) = (indices.py(), indices.as_slice().map_err(PyErr::from)?);
        let capacities = capacities.as_slice().map_err(PyErr::from)?.as_chunks().0;
        let network = self.0.network();
        let count = if of_pairs {
            network.pairs().len()
        } else {
            network.node_count()
        };
        let mut edits = indices.iter().copied().zip(capacities.iter().copied());
        let is_bad = |&(index, capacities): &(usize, [f64; 2])| {
            index >= count || !capacities.iter().all(|&capacity| capacity >= 0.0)
        };
        let apply = |(index, capacities)| -> std::result::Result<(), ModelError> {
            match of_pairs {
                true => self.0.set_capacities(index, capacities),
                false => self.0.set_terminals(index, capacities),
            }
        };
        // A bad edit goes first, so that it is refused before anything has changed.
        Ok(py.detach(|| {
            edits
                .clone()
                .find(is_bad)
                .into_iter()
                .chain(&mut edits)
                .try_for_each(apply)
        })?)
    }

    fn solve<'py>(&mut self, py: Python<'py>, settings: Settings<'py>) -> Result<CutRow<'py>> {
        timed_cut(py, &settings, |control| self.0.solve(control))
    }

    fn cut_edges<'py>(
        &mut self,
        py: Python<'py>,
        settings: Settings<'py>,
    ) -> Result<Bound<'py, PyArray1<i64>>> {
        let pairs = settings.run(py, |control| {
            Ok::<_, SolveError>(self.0.solve(control)?.pairs(self.0.network())?)
        })?;
        Ok(Vec::from_iter(pairs.into_iter().map(|pair| pair as i64)).into_pyarray(py))
    }

    fn flows<'py>(&mut self, py: Python<'py>, settings: Settings<'py>) -> Result<[Floats<'py>; 3]> {
        let flows = settings.run(py, |control| self.0.flows(control))?;
        let flows =
            flows.ok_or_else(|| value_error("infinite arcs lead from the source to the sink"))?;
        Ok([flows.source, flows.sink, flows.pairs].map(|flows| flows.into_pyarray(py)))
    }
}
