//! Roof duality (Hammer, Hansen and Simeone, 1984) as a maximum flow (Boros, Hammer and Sun, 1991).
//!
//! The flow proves a lower bound. The literals that its excesses reach hold in every optimum: they
//! are *strongly persistent*. Those that the components add are *weakly* so: putting them into any
//! labelling never raises its energy, so some optimum has them all.

mod components;
mod flow;
mod gather;
mod network;
mod sweeps;
mod unsettled;

use graphcut::residual::Amount;
use mrf_core::memory::OutOfMemory;
use mrf_core::vectorized;

pub(crate) use flow::{Flow, HUB_DEGREE};

use crate::Interrupted;
use crate::energy::{Energy, Links, Substitution};

/// While at most one edge in so many is negative, the positive ones are first cut by themselves.
const MOSTLY_POSITIVE: u32 = 8;

pub(crate) struct Roof {
    /// Eight times a lower bound, unless an interruption came first.
    pub(crate) bound: Option<i128>,
    /// Fixes the persistent variables.
    pub(crate) persistent: Substitution,
    /// For each variable, whether it is strongly persistent. Empty after an interruption.
    pub(crate) strong: Vec<bool>,
}

impl Roof {
    pub(crate) fn unknown(variables: usize) -> Self {
        Self {
            bound: None,
            persistent: Substitution::identity(variables),
            strong: Vec::new(),
        }
    }
}

pub(crate) fn solve<A: Amount, L: Links>(
    energy: &mut Energy<A, L>,
    interrupted: Interrupted<'_>,
) -> Result<Roof, OutOfMemory> {
    let [negatives, edges] = vectorized(
        #[inline(always)]
        || {
            energy
                .weights
                .iter()
                .fold([0u32; 2], |[negatives, edges], &weight| {
                    [
                        negatives + u32::from(weight < A::ZERO),
                        edges + u32::from(weight != A::ZERO),
                    ]
                })
        },
    );
    let is_mostly_positive = negatives <= edges / MOSTLY_POSITIVE;
    let flips = (negatives > 0).then(|| balancing_flips(energy)).flatten();
    flips.iter().for_each(|flips| energy.flip(flips));
    let is_balanced = negatives == 0 || flips.is_some();

    let (mut flow, mut unsettled) = Flow::swept(energy, interrupted)?;
    let mut is_maximal = true;
    if is_balanced || is_mostly_positive {
        is_maximal = flow.maximize(energy, &unsettled, interrupted)?;
        if !is_balanced {
            unsettled = flow.unsettled(energy);
        }
    }
    if is_maximal && !is_balanced {
        flow.double()?;
        is_maximal = flow.maximize(energy, &unsettled, interrupted)?;
    }
    let bound = Some(flow.bound(energy));
    flips.iter().for_each(|flips| energy.flip(flips));

    if !is_maximal {
        return Ok(Roof {
            bound,
            ..Roof::unknown(energy.variable_count())
        });
    }
    let sides = flow.sides();
    let (strong, persistent) = if is_balanced {
        let is_flipped = |variable: usize| flips.as_ref().is_some_and(|flips| flips[variable]);
        let values = sides
            .iter()
            .enumerate()
            .map(|(p, &side)| Some((side < 0) != is_flipped(p)));
        (
            sides.iter().map(|&side| side != 0).collect(),
            Substitution::fixing(values),
        )
    } else {
        let strong = sides.iter().step_by(2).map(|&side| side != 0).collect();
        (strong, persistent(energy, &mut flow)?)
    };
    Ok(Roof {
        bound,
        persistent,
        strong,
    })
}

/// Fixes what a maximal flow of the doubled network decides.
pub(crate) fn persistent<A: Amount, L: Links>(
    energy: &Energy<A, L>,
    flow: &mut Flow<A>,
) -> Result<Substitution, OutOfMemory> {
    let (network, forests) = flow.parts(energy);
    let sides = forests.expect("the flow is maximal").sides();
    let ranks = components::rank(&network, sides)?;
    let variables = sides.as_chunks().0.iter().zip(ranks.as_chunks().0);
    Ok(Substitution::fixing(variables.map(
        |(&[side, _], &[zero, one])| {
            ((zero == components::LEFT_OUT) | (zero != one)).then_some((side < 0) | (one > zero))
        },
    )))
}

/// The variables to flip so that no edge is negative, if there is a way.
fn balancing_flips<A: Amount, L: Links>(energy: &Energy<A, L>) -> Option<Vec<bool>> {
    let mut flips = vec![None; energy.variable_count()];
    let mut queue = std::collections::VecDeque::new();
    // A frustrated cycle has a negative edge, so the search is shortest from one.
    let is_suspect = |&variable: &usize| {
        energy
            .neighbours(variable)
            .any(|(_, weight)| weight < A::ZERO)
    };
    for root in (0..flips.len()).filter(is_suspect) {
        if flips[root].is_none() {
            flips[root] = Some(false);
            queue.push_back((root, false));
        }
        while let Some((variable, flip)) = queue.pop_front() {
            for (neighbour, weight) in energy.neighbours(variable) {
                let wanted = flip != (weight < A::ZERO);
                match flips[neighbour].replace(wanted) {
                    None => queue.push_back((neighbour, wanted)),
                    Some(earlier) if earlier != wanted => return None,
                    Some(_) => {}
                }
            }
        }
    }
    Some(flips.into_iter().map(|flip| flip == Some(true)).collect())
}
