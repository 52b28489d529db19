//! One solve: from the narrowest scale that may do, to a cut that is proved minimal.

use mrf_core::{FlowNetwork, ModelError, Run, SolveError, Stop, memory};

use super::certificate::{crosses_capped_arc, cut_capacity, direct_flow, has_infinite_path};
use super::flow::Flow;
use super::profile::Profile;
use super::scale::{Scale, range_of};
use super::{Cut, lattice};
use crate::adjacency::{Degrees, MAX_EDGES};

#[derive(Debug, Clone)]
pub(super) enum AnyFlow {
    Narrow(Flow<i32>),
    Wide(Flow<i64>),
    Widest(Flow<i128>),
}

/// Evaluates an expression with the flow inside an [`AnyFlow`].
macro_rules! with_flow {
    ($any:expr, $flow:ident => $body:expr) => {
        match $any {
            AnyFlow::Narrow($flow) => $body,
            AnyFlow::Wide($flow) => $body,
            AnyFlow::Widest($flow) => $body,
        }
    };
}
pub(super) use with_flow;

impl AnyFlow {
    /// In `scale`, or else in the narrowest that is likely to do.
    fn new(
        network: FlowNetwork,
        scale: Option<Scale>,
        run: &mut Run<'_>,
    ) -> Result<Self, SolveError> {
        if network.pairs().len() > MAX_EDGES {
            let what = format!("an edge count of {}", network.pairs().len());
            return Err(ModelError::TooLarge {
                what,
                limit: MAX_EDGES,
            }
            .into());
        }
        let profile = Profile::of(&network);
        let degrees = Degrees::count(network.node_count(), network.pairs())?;
        let scale = scale.unwrap_or_else(|| Scale::new(&network, &profile, degrees.max));
        Ok(match scale.width {
            32 => Self::Narrow(Flow::new(network, &profile, scale, degrees, run)?),
            64 => Self::Wide(Flow::new(network, &profile, scale, degrees, run)?),
            _ => Self::Widest(Flow::new(network, &profile, scale, degrees, run)?),
        })
    }
}

/// Makes the same network each time.
pub(super) type Build<'a> = &'a dyn Fn() -> Result<FlowNetwork, ModelError>;

/// Solves a network whose flow is not kept, and so may go to the grid cut.
pub(super) fn build_and_solve(build: Build<'_>, run: &mut Run<'_>) -> Result<Cut, SolveError> {
    let network = build()?;
    let Some(model) = lattice::as_grid(&network, run.workers())? else {
        return solve(network, build, None, run);
    };
    memory::discard(network);
    lattice::solve(&model, run)
}

pub(crate) fn solve_once(network: &FlowNetwork, run: &mut Run<'_>) -> Result<Cut, SolveError> {
    build_and_solve(&|| Ok(network.clone()), run)
}

pub(crate) fn solve_as_given(network: &FlowNetwork, run: &mut Run<'_>) -> Result<Cut, SolveError> {
    solve(network.clone(), &|| Ok(network.clone()), None, run)
}

/// Carries on from `kept`, if there is a flow, and leaves the new flow there.
pub(super) fn solve_again(
    network: &FlowNetwork,
    kept: &mut Option<AnyFlow>,
    run: &mut Run<'_>,
) -> Result<Cut, SolveError> {
    solve(network.clone(), &|| Ok(network.clone()), Some(kept), run)
}

/// The flow takes the place of `network`. Where that is needed afterwards, it is built again.
fn solve(
    mut network: FlowNetwork,
    build: Build<'_>,
    mut kept: Option<&mut Option<AnyFlow>>,
    run: &mut Run<'_>,
) -> Result<Cut, SolveError> {
    let (direct, range, nodes) = (
        direct_flow(&network),
        range_of(&network),
        network.node_count(),
    );
    if direct == f64::INFINITY {
        return infeasible(nodes);
    }
    let (mut earlier, mut next_scale) = (kept.as_mut().and_then(|kept| kept.take()), None);
    loop {
        let mut any = match earlier.take() {
            Some(any) => any,
            None => AnyFlow::new(network, next_scale, run)?,
        };
        let is_maximal = with_flow!(&mut any, flow => flow.maximize(&mut || run.is_interrupted()))?;
        let (scale, units, sink_side) =
            with_flow!(&any, flow => (flow.scale, flow.units(), flow.sink_side()?));
        let (value, may_be_capped) = (
            direct + scale.value_of(units),
            scale.may_cap_cut(units, range),
        );
        next_scale = scale.finer(units);
        let witness = cfg!(debug_assertions).then(|| any.clone());
        let needs_network = !is_maximal || may_be_capped || next_scale.is_some();
        match &mut kept {
            Some(kept) => **kept = Some(any),
            None if needs_network => memory::discard(any),
            None => drop(any),
        }
        if !needs_network {
            return conclude(value, sink_side, witness, build);
        }

        network = build()?;
        if network.node_count() != nodes {
            return Err(
                ModelError::Inconsistent("the network changed during its cut".into()).into(),
            );
        }
        if !is_maximal {
            let flow = direct + scale.value_of((units - scale.error()).max(0.0));
            let capacity = cut_capacity(&network, &sink_side);
            return Ok(Cut {
                flow: flow.min(capacity),
                capacity,
                sink_side,
                stop: run.interruption().unwrap_or(Stop::Cancelled),
            });
        }
        if may_be_capped && crosses_capped_arc(&network, scale, &sink_side) {
            if has_infinite_path(&network)? {
                return infeasible(nodes);
            }
            next_scale = Some(scale.wider(&network));
        }
        if next_scale.is_none() {
            return conclude(value, sink_side, witness, build);
        }
        if let Some(kept) = &mut kept {
            **kept = None;
        }
    }
}

/// The cut of a maximum flow of this `value`. Debug builds check that flow, the `witness`.
fn conclude(
    value: f64,
    sink_side: Vec<bool>,
    witness: Option<AnyFlow>,
    build: Build<'_>,
) -> Result<Cut, SolveError> {
    if let Some(any) = witness {
        with_flow!(any, flow => flow.assert_flow_equals_cut(&build()?, &sink_side, value));
    }
    // As with a model's energy, a sum beyond the largest float counts as infinite.
    if value == f64::INFINITY {
        return infeasible(sink_side.len());
    }
    Ok(Cut {
        flow: value,
        capacity: value,
        sink_side,
        stop: Stop::Optimal,
    })
}

fn infeasible(nodes: usize) -> Result<Cut, SolveError> {
    Ok(Cut {
        flow: f64::INFINITY,
        capacity: f64::INFINITY,
        sink_side: memory::zeros(nodes)?,
        stop: Stop::Infeasible,
    })
}
