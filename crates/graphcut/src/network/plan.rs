//! The choice of the steps that make a flow maximal.
//!
//! No one algorithm is quick on all networks, but each can carry on from any other's pseudoflow.
//! Where most nodes have an excess, a local step cancels most of it, and the search of
//! [`crate::search`] routes the rest. Where flow must travel far, pseudoflow does.

use mrf_core::FlowNetwork;

use super::profile::Profile;
use super::pseudoflow::Start;
use crate::adjacency::Degrees;

/// Below this many pairs, the search is quick whatever the network.
const TINY_PAIRS: usize = 256;
/// The search reads all arcs of a node after each push there. That is too slow if the degree at the
/// end of an average arc is above the first of these, or any degree above the second.
const CROWDED_DEGREES: [usize; 2] = [256, 4096];
/// See [`Start::Distances`]. Where arcs lead one way, labels go out of date twice as fast.
pub(super) const RELABEL_INTERVAL: u64 = 6;
/// If the sweeps leave more than this share of the pairs unsettled, a brief search will not do.
const SETTLED: f64 = 0.003;

/// What cancels the excesses that lie close together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    None,
    Sweeps,
    /// Sweeps would pour all excess down the rigid arcs.
    Pseudoflow,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Step {
    /// The search, for so many visits for each node.
    Search(f64),
    /// Pseudoflow from this share of the excesses, the smallest. After the sweeps they mark the
    /// regions whose side is in doubt, and the large ones would only climb labels in vain.
    Doubtful(f64),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Plan {
    pub(super) opening: Opening,
    /// If they do not complete the flow, pseudoflow from all excesses does.
    pub(super) steps: &'static [Step],
    /// How that begins.
    pub(super) start: Start,
    /// So many of the first steps serve only to repair a flow after edits.
    pub(super) repairs: usize,
}

impl Plan {
    pub(super) fn new(network: &FlowNetwork, profile: &Profile, degrees: &Degrees) -> Self {
        use Step::{Doubtful, Search};

        let pairs = network.pairs();
        let is_tiny = pairs.len() < TINY_PAIRS;
        let travels_far = !is_tiny && profile.has_few_terminals() && !profile.has_chains();
        let (opening, steps): (_, &[Step]) = if is_tiny || travels_far {
            (Opening::None, &[Search(1.0)])
        } else if profile.has_chains() || profile.has_rigid_paths(network) {
            (Opening::Pseudoflow, &[Search(16.0)])
        } else if profile.is_stiff() {
            (Opening::Sweeps, &[Search(0.25)])
        } else if profile.coupling() > 3.0 {
            (
                Opening::Sweeps,
                &[Search(0.15), Doubtful(0.27), Search(4.0)],
            )
        } else {
            (Opening::Sweeps, &[Search(2.5), Doubtful(0.27), Search(4.0)])
        };
        let has_hubs = degrees.max > CROWDED_DEGREES[1]
            || degrees.sum_of_squares > (CROWDED_DEGREES[0] * 2 * pairs.len()) as u64;
        let is_futile = match opening {
            Opening::Sweeps => !super::diffuse::applies(pairs),
            _ => has_hubs,
        };
        Self {
            opening: if is_futile { Opening::None } else { opening },
            steps: if has_hubs { &[] } else { steps },
            start: match travels_far {
                true if profile.is_mostly_two_way() => Start::Distances(RELABEL_INTERVAL),
                true => Start::Distances(RELABEL_INTERVAL / 2),
                false if profile.is_stiff() && opening == Opening::Sweeps => Start::Newest,
                false => Start::Signs,
            },
            repairs: usize::from(travels_far),
        }
    }

    /// Takes into account the share of the pairs that the sweeps left `unsettled`.
    pub(super) fn revise(&mut self, unsettled: f64) {
        if unsettled > SETTLED && matches!(self.steps, [Step::Search(..1.0), ..]) {
            self.repairs = 1;
        }
    }
}
