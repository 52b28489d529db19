//! The minimum cut of any flow network.

mod amount;
mod certificate;
mod diffuse;
mod edit;
mod flow;
mod flows;
mod lattice;
mod plan;
pub(crate) mod profile;
mod pseudoflow;
mod residual;
mod scale;
mod solve;
mod unsettled;

use mrf_core::{Control, FlowNetwork, ModelError, SolveError, Stop};

pub use amount::Amount;
pub(crate) use diffuse::diffuse_fully;
pub(crate) use flow::Forests;
pub use flows::Flows;
pub(crate) use profile::median;
pub(crate) use pseudoflow::{Start, Trees};
pub(crate) use residual::{View, mirror};
pub(crate) use solve::{solve_as_given, solve_once};

use crate::NAME;
use solve::{AnyFlow, with_flow};

/// A cut of a [`FlowNetwork`], and a flow that bounds all others.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cut {
    /// The value of the flow. No cut has a lower capacity.
    pub flow: f64,
    /// The capacity of this cut. It equals `flow` unless the solve was interrupted.
    pub capacity: f64,
    /// For each node, whether it is on the sink's side. Of several minimum cuts, this is the one
    /// with the smallest sink side.
    pub sink_side: Vec<bool>,
    /// [`Stop::Optimal`]; [`Stop::Infeasible`] if every cut is infinite; or the interruption.
    pub stop: Stop,
}

impl Cut {
    /// The pairs of `network` with an arc of some capacity from the source's side to the sink's.
    pub fn pairs(&self, network: &FlowNetwork) -> Result<Vec<usize>, ModelError> {
        if self.sink_side.len() != network.node_count() {
            return Err(ModelError::Inconsistent(
                "the cut is one of another network".into(),
            ));
        }
        let crossings = certificate::crossings(network, &self.sink_side);
        Ok(crossings
            .filter(|&(_, capacity)| capacity > 0.0)
            .map(|(pair, _)| pair)
            .collect())
    }
}

/// Finds a minimum cut of `network`, exactly. Of the limits, only time and the observer apply.
///
/// ```
/// use graphcut::min_cut;
/// use graphcut::mrf_core::{Control, FlowNetwork};
///
/// // source → 0 → 1 → sink, with capacities 5, 3 and 4.
/// let network = FlowNetwork::new(&[5, 0], &[0, 4], [[0, 1]], &[3], &[0])?;
/// let cut = min_cut(&network, &mut Control::new())?;
/// assert_eq!((cut.flow, cut.pairs(&network)?), (3.0, vec![0]));
/// assert_eq!(cut.sink_side, [false, true]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn min_cut(network: &FlowNetwork, control: &mut Control<'_>) -> Result<Cut, SolveError> {
    solve_once(network, &mut control.start_job(NAME)?)
}

/// [`min_cut`] in less memory: the network that `build` returns is freed as the flow takes its place.
///
/// `build` must return the same network each time. It is called again to price the cut of an
/// interrupted solve, and where a huge flow needs a closer look or wider integers.
///
/// ```
/// use graphcut::min_cut_of;
/// use graphcut::mrf_core::{Control, FlowNetwork};
///
/// let (source, sink, capacities) = ([5, 0], [0, 4], [3]);
/// let build = || FlowNetwork::new(&source, &sink, [[0, 1]], &capacities, &capacities);
/// assert_eq!(min_cut_of(build, &mut Control::new())?.flow, 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn min_cut_of(
    build: impl Fn() -> Result<FlowNetwork, ModelError>,
    control: &mut Control<'_>,
) -> Result<Cut, SolveError> {
    solve::build_and_solve(&build, &mut control.start_job(NAME)?)
}

/// A network that can be edited, cloned and solved again, reusing its flow.
///
/// ```
/// use graphcut::NetworkCut;
/// use graphcut::mrf_core::{Control, FlowNetwork};
///
/// let mut cut = NetworkCut::new(FlowNetwork::new(&[5, 0], &[0, 4], [[0, 1]], &[3], &[0])?);
/// assert_eq!(cut.solve(&mut Control::new())?.flow, 3.0);
///
/// let mut wider = cut.clone();
/// wider.set_capacities(0, [9.0, 0.0])?;
/// assert_eq!(wider.solve(&mut Control::new())?.flow, 4.0);
/// assert_eq!(wider.flows(&mut Control::new())?.expect("the flow is finite").pairs, [4.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct NetworkCut {
    network: FlowNetwork,
    flow: Option<AnyFlow>,
}

impl NetworkCut {
    /// Nothing is computed before the first solve.
    pub fn new(network: FlowNetwork) -> Self {
        Self {
            network,
            flow: None,
        }
    }

    /// The network, with all edits so far.
    pub fn network(&self) -> &FlowNetwork {
        &self.network
    }

    /// Replaces the capacities from the source to `node`, and from `node` to the sink.
    pub fn set_terminals(&mut self, node: usize, capacities: [f64; 2]) -> Result<(), ModelError> {
        let old = (node < self.network.node_count())
            .then(|| [self.network.source(), self.network.sink()].map(|costs| costs.get(node)));
        self.network.set_terminals(node, capacities)?;
        let old = old.unwrap_or_default();
        self.flow
            .take_if(|any| !with_flow!(any, flow => flow.change_terminals(node, old, capacities)));
        Ok(())
    }

    /// Replaces the capacities from the first node of `pair` to its second, and back.
    pub fn set_capacities(&mut self, pair: usize, capacities: [f64; 2]) -> Result<(), ModelError> {
        let old = (pair < self.network.pairs().len())
            .then(|| [self.network.forward(), self.network.reverse()].map(|costs| costs.get(pair)));
        self.network.set_capacities(pair, capacities)?;
        let (ends, old) = (self.network.pairs()[pair], old.unwrap_or_default());
        self.flow.take_if(
            |any| !with_flow!(any, flow => flow.change_capacities(pair, ends, old, capacities)),
        );
        Ok(())
    }

    /// The cut that [`min_cut`] would find. An interrupted solve keeps its flow for the next.
    pub fn solve(&mut self, control: &mut Control<'_>) -> Result<Cut, SolveError> {
        solve::solve_again(&self.network, &mut self.flow, &mut control.start_job(NAME)?)
    }

    /// Solves, and returns the flow on every arc. `None` if it is infinite, or on an interruption.
    pub fn flows(&mut self, control: &mut Control<'_>) -> Result<Option<Flows>, SolveError> {
        let mut run = control.start_job(NAME)?;
        let cut = solve::solve_again(&self.network, &mut self.flow, &mut run)?;
        Ok(match (&self.flow, cut.stop) {
            (Some(any), Stop::Optimal) => {
                with_flow!(any, flow => flow.flows(&self.network, &cut.sink_side, run))?
            }
            _ => None,
        })
    }
}
