//! A flow network as the arrays that a user would hold.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use mrfopt::ndarray::{Array1, Array2};
use mrfopt::{FlowNetwork, ModelError, Workers};
use ndarray_npy::{NpzReader, NpzWriter};

use crate::{Cost, Edges, Problem};

/// Two nodes, and the capacities from the first to the second and back.
pub(crate) type Arcs = ([usize; 2], [f64; 2]);

/// The arguments of [`FlowNetwork::new`].
#[derive(Debug, PartialEq)]
pub struct Network<T> {
    source: Array1<T>,
    sink: Array1<T>,
    pairs: Array2<u32>,
    forward: Array1<T>,
    reverse: Array1<T>,
}

impl<T: Cost> Network<T> {
    /// Each node has the costs of lying on the source's and on the sink's side.
    ///
    /// The peers take no infinite capacity, so it becomes one that no flow can fill.
    pub(crate) fn new(costs: &[[f64; 2]], arcs: &[Arcs]) -> Self {
        let terminal = |side: usize| {
            let excess = |costs: &[f64; 2]| T::nearest((costs[side] - costs[1 - side]).max(0.0));
            Array1::from_iter(costs.iter().map(excess))
        };
        let source = terminal(1);
        let ample = source.fold(1.0, |sum, &capacity| sum + capacity.into());
        let capacities = |way: usize| {
            let finite = |capacity: f64| {
                if capacity.is_finite() {
                    capacity
                } else {
                    ample
                }
            };
            Array1::from_iter(arcs.iter().map(|arc| T::nearest(finite(arc.1[way]))))
        };
        Self {
            sink: terminal(0),
            source,
            pairs: Array2::from_shape_fn((arcs.len(), 2), |(pair, end)| arcs[pair].0[end] as u32),
            forward: capacities(0),
            reverse: capacities(1),
        }
    }

    /// The network of a graph with two labels and Potts terms.
    pub(crate) fn of_potts(problem: &Problem<f64>) -> Self {
        let Edges::Graph(ends, weights) = &problem.edges else {
            unreachable!("only the generators of graphs make networks")
        };
        let costs = problem.unary.outer_iter().map(|costs| [costs[0], costs[1]]);
        let arcs = ends.outer_iter().zip(weights);
        let arcs = arcs.map(|(ends, &weight)| ([ends[0] as usize, ends[1] as usize], [weight; 2]));
        Self::new(&Vec::from_iter(costs), &Vec::from_iter(arcs))
    }

    /// Checks the arrays and takes them in.
    pub fn build(&self, workers: Workers) -> Result<FlowNetwork, ModelError> {
        let pairs = self.pairs.as_standard_layout();
        let pairs = pairs.as_slice().unwrap_or_default().as_chunks::<2>().0;
        let pairs = pairs.iter().map(|pair| pair.map(|end| end as usize));
        let terminals = [&self.source, &self.sink].map(Into::into);
        let arcs = [&self.forward, &self.reverse].map(Into::into);
        FlowNetwork::from_arrays(terminals, pairs, arcs, workers)
    }

    /// Writes an `.npz` file, which is no model file.
    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let mut arrays = NpzWriter::new(BufWriter::new(File::create(path)?));
        arrays.add_array("source", &self.source)?;
        arrays.add_array("sink", &self.sink)?;
        arrays.add_array("pairs", &self.pairs)?;
        arrays.add_array("forward", &self.forward)?;
        arrays.add_array("reverse", &self.reverse)?;
        arrays.finish()?.into_inner()?;
        Ok(())
    }

    /// Reads what [`Self::write`] wrote.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut arrays = NpzReader::new(File::open(path)?)?;
        Ok(Self {
            source: arrays.by_name("source")?,
            sink: arrays.by_name("sink")?,
            pairs: arrays.by_name("pairs")?,
            forward: arrays.by_name("forward")?,
            reverse: arrays.by_name("reverse")?,
        })
    }
}
