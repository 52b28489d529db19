//! Label costs and robust Pⁿ Potts terms in a move, after Delong, Osokin, Isack and Boykov (2012) and
//! Kohli, Ladický and Torr (2009).
//!
//! Either comes to *gates*. A gate is an extra node that makes some nodes pay `slope` each for being on
//! one side, but `limit` at most in all.

use mrf_core::{FactorKind, Label};

use super::Labelling;
use super::layout::Layout;
use super::network::{EdgeFlow, Residuals};
use super::unit::Amount;

/// A larger gate becomes a tree, since the search is slow at a node with many arcs.
pub(super) const FAN_OUT: usize = 32;

/// The terms that a move anywhere can affect, in units.
pub(super) struct GlobalTerms {
    label_costs: Vec<i128>,
    /// For each label, the label costs that it incurs. Empty if there are none.
    incurred: Vec<Vec<usize>>,
    cliques: Vec<Clique>,
}

struct Clique {
    nodes: Vec<u32>,
    /// For each label, the cost if all nodes take it, and that of each node that does not.
    lines: Vec<[i64; 2]>,
    cap: i128,
}

impl Clique {
    fn cost(&self, label: Label, dissenters: usize) -> i128 {
        let [unanimous, slope] = self.lines[label as usize].map(i128::from);
        unanimous + slope * dissenters as i128
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Charged {
    Movers,
    Stayers,
}

struct Gates<'a, F> {
    known: &'a mut Residuals<F>,
    ends: Vec<[u32; 2]>,
    /// What the cut must gain for the move to lower the energy.
    least_gain: i128,
}

impl GlobalTerms {
    pub(super) fn new(layout: &Layout<'_>) -> Self {
        let (model, count) = (layout.model, |cost| layout.unit.count::<i64>(cost));
        let mut incurred = Vec::new();
        for (number, term) in model.label_costs().iter().enumerate() {
            incurred.resize(model.label_count(), Vec::new());
            for own in term.labels.iter().map(|&label| label as usize) {
                if incurred[own].last() != Some(&number) {
                    incurred[own].push(number);
                }
            }
        }
        let cliques = model.factors().iter().filter_map(|factor| {
            let FactorKind::RobustPotts {
                unanimous,
                slope,
                cap,
            } = factor.kind()
            else {
                return None;
            };
            let mut clique = Clique {
                nodes: factor
                    .scope()
                    .iter()
                    .map(|&variable| layout.nodes[variable])
                    .collect(),
                lines: unanimous
                    .iter()
                    .zip(slope)
                    .map(|(&a, &b)| [count(a), layout.unit.count_generously(b)])
                    .collect(),
                cap: count(*cap).into(),
            };
            // A label that no node has may still set the cost.
            let unused =
                (0..unanimous.len() as Label).map(|label| clique.cost(label, clique.nodes.len()));
            clique.cap = unused.fold(clique.cap, i128::min);
            Some(clique)
        });
        Self {
            label_costs: model
                .label_costs()
                .iter()
                .map(|term| count(term.cost).into())
                .collect(),
            incurred,
            cliques: cliques.collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.label_costs.is_empty() && self.cliques.is_empty()
    }

    /// Extends a network in which every free node is awake. Returns the ends of all its edges, and
    /// what its cut must gain for the move to lower the energy.
    pub(super) fn add_gates<F: Amount>(
        &self,
        state: &Labelling<'_, F>,
        target: Label,
        known: &mut Residuals<F>,
    ) -> (Vec<[u32; 2]>, i128) {
        let mut gates = Gates {
            known,
            ends: state.layout.ends.clone(),
            least_gain: 0,
        };
        if let Some(incurred) = self.incurred.get(target as usize) {
            let mut users = vec![Vec::new(); self.label_costs.len()];
            for (node, own) in (0..).zip(&state.nodes) {
                self.incurred[own.label as usize]
                    .iter()
                    .for_each(|&term| users[term].push(node));
            }
            for (term, (users, &cost)) in users.into_iter().zip(&self.label_costs).enumerate() {
                if incurred.contains(&term) {
                    gates.least_gain += if users.is_empty() { cost } else { 0 };
                } else if users.iter().all(|&node| gates.is_free(node)) {
                    gates.add(Charged::Stayers, users, cost, cost);
                }
            }
        }
        let mut counts = vec![
            0;
            if self.cliques.is_empty() {
                0
            } else {
                state.layout.model.label_count()
            }
        ];
        for clique in &self.cliques {
            gates.add_clique(
                clique,
                |node| state.nodes[node as usize].label,
                target,
                &mut counts,
            );
        }
        (gates.ends, gates.least_gain)
    }
}

impl<F: Amount> Gates<'_, F> {
    fn is_free(&self, node: u32) -> bool {
        self.known.is_awake[node as usize]
    }

    /// After the move, only the target or the label that now leads can be below the cap. `counts` is
    /// all zeros before and after.
    fn add_clique(
        &mut self,
        clique: &Clique,
        label_of: impl Fn(u32) -> Label,
        target: Label,
        counts: &mut [usize],
    ) {
        let (nodes, cap) = (clique.nodes.iter().copied(), clique.cap);
        nodes
            .clone()
            .for_each(|node| counts[label_of(node) as usize] += 1);
        let cost_now = |label: Label| clique.cost(label, nodes.len() - counts[label as usize]);
        let others = nodes
            .clone()
            .map(&label_of)
            .filter(|&label| label != target);
        let (leader_cost, leader) = others
            .map(|label| (cost_now(label), label))
            .min()
            .unwrap_or((cap, target));
        let target_cost = cost_now(target);
        let free: Vec<_> = nodes.clone().filter(|&node| self.is_free(node)).collect();
        let at_best = clique.cost(target, nodes.len() - counts[target as usize] - free.len());
        nodes.for_each(|node| counts[label_of(node) as usize] = 0);

        let followers: Vec<_> = free
            .iter()
            .copied()
            .filter(|&node| label_of(node) == leader)
            .collect();
        let [leader_slope, target_slope] =
            [leader, target].map(|label| i128::from(clique.lines[label as usize][1]));
        let (mut leader_limit, mut target_limit) = (cap - leader_cost, cap - at_best);
        // If both can be below the cap at once, their sum would understate the cost. The better one
        // alone overstates it.
        let deserters = (leader_limit - 1)
            .checked_div(leader_slope)
            .unwrap_or(i128::MAX);
        if leader_limit > 0
            && target_slope * (followers.len() as i128 - deserters).max(0) < target_limit
        {
            if target_cost < leader_cost {
                leader_limit = 0;
            } else {
                target_limit = 0;
            }
        }
        self.add(Charged::Movers, followers, leader_slope, leader_limit);
        self.add(Charged::Stayers, free, target_slope, target_limit);
    }

    fn add(&mut self, charged: Charged, mut members: Vec<u32>, slope: i128, limit: i128) {
        let limit = limit.min(slope * members.len() as i128);
        if limit <= 0 {
            return;
        }
        let mut capacity = F::narrow(slope.min(limit));
        loop {
            let is_top = members.len() <= FAN_OUT;
            let excess = match (is_top, charged) {
                (false, _) => 0,
                (true, Charged::Movers) => limit,
                (true, Charged::Stayers) => -limit,
            };
            let join = |group: &[u32]| {
                let gate = self.known.excess.len() as u32;
                self.known.excess.push(F::narrow(excess));
                self.known.is_awake.push(true);
                self.known.woken.push(gate);
                for &member in group {
                    self.ends.push(if charged == Charged::Movers {
                        [gate, member]
                    } else {
                        [member, gate]
                    });
                    self.known
                        .edges
                        .push(EdgeFlow::with_residuals([capacity, F::default()]));
                }
                gate
            };
            members = members.chunks(FAN_OUT).map(join).collect();
            if is_top {
                return;
            }
            capacity = F::narrow(limit);
        }
    }
}
