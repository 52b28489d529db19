//! One solve: from the narrowest scale that may do, to a cut that is proved minimal.

use mrf_core::{FlowNetwork, ModelError, Run, SolveError, Stop, memory};

use super::certificate::{crosses_capped_arc, cut_capacity, direct_flow};
use super::flow::Flow;
use super::profile::Profile;
use super::scale::Scale;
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
        network: &FlowNetwork,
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
        let profile = Profile::of(network);
        let degrees = Degrees::count(network.node_count(), network.pairs())?;
        let scale = scale.unwrap_or_else(|| Scale::new(network, &profile, degrees.max));
        Ok(match scale.width {
            32 => Self::Narrow(Flow::new(network, &profile, scale, degrees, run)?),
            64 => Self::Wide(Flow::new(network, &profile, scale, degrees, run)?),
            _ => Self::Widest(Flow::new(network, &profile, scale, degrees, run)?),
        })
    }
}

/// Solves a network whose flow is not kept, and so may go to the grid cut.
pub(crate) fn solve_once(network: &FlowNetwork, run: &mut Run<'_>) -> Result<Cut, SolveError> {
    match lattice::solve(network, run)? {
        Some(cut) => Ok(cut),
        None => solve_as_given(network, run),
    }
}

pub(crate) fn solve_as_given(network: &FlowNetwork, run: &mut Run<'_>) -> Result<Cut, SolveError> {
    solve(network, &mut None, run)
}

/// Carries on from `kept`, if there is one, and leaves the new flow there.
pub(super) fn solve(
    network: &FlowNetwork,
    kept: &mut Option<AnyFlow>,
    run: &mut Run<'_>,
) -> Result<Cut, SolveError> {
    let direct = direct_flow(network);
    if direct == f64::INFINITY {
        return infeasible(network);
    }
    let mut next_scale = None;
    loop {
        let any = match kept {
            Some(any) => any,
            None => kept.insert(AnyFlow::new(network, next_scale, run)?),
        };
        if with_flow!(any, flow => flow.has_infinite_path(network)) {
            return infeasible(network);
        }
        let is_maximal =
            with_flow!(any, flow => flow.maximize(network.pairs(), &mut || run.is_interrupted()))?;
        let (scale, units, sink_side) =
            with_flow!(any, flow => (flow.scale, flow.units(), flow.sink_side()?));
        if !is_maximal {
            let flow = direct + scale.value_of((units - scale.error(network)).max(0.0));
            let capacity = cut_capacity(network, &sink_side);
            let stop = run.interruption().unwrap_or(Stop::Cancelled);
            return Ok(Cut {
                flow: flow.min(capacity),
                capacity,
                sink_side,
                stop,
            });
        }
        next_scale = match crosses_capped_arc(network, scale, &sink_side) {
            true => Some(scale.wider(network)),
            false => scale.finer(network, units),
        };
        if next_scale.is_none() {
            let value = direct + scale.value_of(units);
            if cfg!(debug_assertions) {
                with_flow!(any, flow => flow.assert_flow_equals_cut(network, &sink_side, value));
            }
            // As with a model's energy, a sum beyond the largest float counts as infinite.
            if value == f64::INFINITY {
                return infeasible(network);
            }
            return Ok(Cut {
                flow: value,
                capacity: value,
                sink_side,
                stop: Stop::Optimal,
            });
        }
        *kept = None;
    }
}

fn infeasible(network: &FlowNetwork) -> Result<Cut, SolveError> {
    Ok(Cut {
        flow: f64::INFINITY,
        capacity: f64::INFINITY,
        sink_side: memory::zeros(network.node_count())?,
        stop: Stop::Infeasible,
    })
}
