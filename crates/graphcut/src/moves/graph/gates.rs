//! Label costs and robust Pⁿ Potts terms in a move, after Delong, Osokin, Isack and Boykov (2012) and
//! Kohli, Ladický and Torr (2009).
//!
//! Either comes to *gates*. A gate is an extra node that makes some nodes pay `slope` each for being on
//! one side, but `limit` at most in all.

use mrf_core::{FactorKind, Label};

use super::explicit::Explicit;
use super::layout::Layout;
use super::network::Move;
use super::unit::Amount;

/// The terms that couple distant nodes, in units.
pub(super) struct GlobalTerms {
    label_costs: Vec<i128>,
    /// For each label cost, the nodes that now have one of its labels.
    users: Vec<usize>,
    /// For each label, the label costs that it incurs. Empty if there are none.
    incurred: Vec<Vec<u32>>,
    /// The most that one label incurs.
    dearest: i128,
    cliques: Vec<Clique>,
    /// For each node, its cliques. Empty if there are none.
    memberships: Vec<Vec<u32>>,
}

struct Clique {
    nodes: Vec<u32>,
    /// For each label, the cost if all nodes take it, and that of each node that does not.
    lines: Vec<[i64; 2]>,
    cap: i128,
    steepest: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Charged {
    Movers,
    Stayers,
}

impl GlobalTerms {
    /// No node has a label yet.
    pub(super) fn new(layout: &Layout<'_>) -> Self {
        let model = layout.model;
        let label_costs: Vec<i128> = (model.label_costs().iter())
            .map(|term| layout.unit.count::<i64>(term.cost).into())
            .collect();
        let mut incurred = Vec::new();
        for (number, term) in (0..).zip(model.label_costs()) {
            incurred.resize(model.label_count(), Vec::new());
            for own in term.labels.iter().map(|&label| label as usize) {
                if incurred[own].last() != Some(&number) {
                    incurred[own].push(number);
                }
            }
        }
        let totals = incurred
            .iter()
            .map(|terms| terms.iter().map(|&term| label_costs[term as usize]).sum());
        let cliques: Vec<_> = model
            .factors()
            .iter()
            .filter_map(|factor| Clique::of(factor, layout))
            .collect();
        let mut memberships = Vec::new();
        for (number, clique) in (0..).zip(&cliques) {
            memberships.resize(layout.variables.len(), Vec::new());
            clique
                .nodes
                .iter()
                .for_each(|&node| memberships[node as usize].push(number));
        }
        Self {
            dearest: totals.max().unwrap_or(0),
            users: vec![0; label_costs.len()],
            label_costs,
            incurred,
            cliques,
            memberships,
        }
    }

    /// The most that these terms can gain by the move of `node`.
    pub(super) fn reach(&self, node: usize) -> i128 {
        let cliques = self.memberships.get(node).into_iter().flatten();
        self.dearest
            + cliques
                .map(|&clique| i128::from(self.cliques[clique as usize].steepest))
                .sum::<i128>()
    }

    /// Notes that `change` more nodes have `label`.
    #[inline]
    pub(super) fn count(&mut self, label: Label, change: isize) {
        for &term in self.incurred.get(label as usize).into_iter().flatten() {
            let users = &mut self.users[term as usize];
            *users = users.wrapping_add_signed(change);
        }
    }

    /// `free` are the first nodes of `network`, and `place_of` tells where a node is among them.
    pub(super) fn add_gates<F: Amount>(
        &self,
        step: Move<'_, F>,
        free: &[u32],
        place_of: impl Fn(u32) -> Option<u32>,
        network: &mut Explicit<F>,
    ) {
        let label_of = |node: u32| step.state.nodes[node as usize].label;
        if let Some(incurred) = self.incurred.get(step.target as usize) {
            let unpaid = incurred
                .iter()
                .filter(|&&term| self.users[term as usize] == 0);
            network.least_gain = unpaid.map(|&term| self.label_costs[term as usize]).sum();
            let mut uses = Vec::new();
            for (place, &node) in (0..).zip(free) {
                let terms = self.incurred[label_of(node) as usize].iter();
                uses.extend(
                    terms
                        .filter(|term| !incurred.contains(term))
                        .map(|&term| (term as usize, place)),
                );
            }
            uses.sort_unstable_by_key(|&(term, _)| term);
            for users in uses
                .chunk_by(|a, b| a.0 == b.0)
                .filter(|users| users.len() == self.users[users[0].0])
            {
                let cost = self.label_costs[users[0].0];
                network.add_gate(
                    Charged::Stayers,
                    users.iter().map(|user| user.1),
                    cost,
                    cost,
                );
            }
        }
        if !self.cliques.is_empty() {
            let mut touched: Vec<_> = free
                .iter()
                .flat_map(|&node| &self.memberships[node as usize])
                .collect();
            touched.dedup();
            touched.sort_unstable();
            touched.dedup();
            for clique in touched
                .into_iter()
                .map(|&clique| &self.cliques[clique as usize])
            {
                let mut members: Vec<_> = clique
                    .nodes
                    .iter()
                    .map(|&node| (label_of(node), place_of(node)))
                    .collect();
                members.sort_unstable_by_key(|&(label, _)| label);
                clique.add_gates(&members, step.target, network);
            }
        }
    }
}

impl Clique {
    fn of(factor: &mrf_core::Factor, layout: &Layout<'_>) -> Option<Self> {
        let FactorKind::RobustPotts {
            unanimous,
            slope,
            cap,
        } = factor.kind()
        else {
            return None;
        };
        let unit = layout.unit;
        let lines: Vec<_> = (unanimous.iter().zip(slope))
            .map(|(&cost, &slope)| [unit.count(cost), unit.count_generously(slope)])
            .collect();
        let mut clique = Self {
            nodes: factor
                .scope()
                .iter()
                .map(|&variable| layout.nodes[variable])
                .collect(),
            steepest: lines.iter().map(|line| line[1]).max().unwrap_or(0),
            cap: unit.count::<i64>(*cap).into(),
            lines,
        };
        // A label that no node has may still set the cost.
        let unused = (0..unanimous.len() as Label).map(|label| clique.cost(label, 0));
        clique.cap = unused.fold(clique.cap, i128::min);
        Some(clique)
    }

    fn slope(&self, label: Label) -> i128 {
        self.lines[label as usize][1].into()
    }

    /// By one label's line, if `count` nodes have that label.
    fn cost(&self, label: Label, count: usize) -> i128 {
        i128::from(self.lines[label as usize][0])
            + self.slope(label) * (self.nodes.len() - count) as i128
    }

    /// After the move, only the target or the label that now leads can be below the cap. `members`
    /// are the nodes' labels, in order, with the places of those that are free.
    fn add_gates<F: Amount>(
        &self,
        members: &[(Label, Option<u32>)],
        target: Label,
        network: &mut Explicit<F>,
    ) {
        let places = |members: &[(Label, Option<u32>)]| {
            Vec::from_iter(members.iter().filter_map(|member| member.1))
        };
        let others = members
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|group| group[0].0 != target);
        let others = others.map(|group| (self.cost(group[0].0, group.len()), group[0].0, group));
        let (leader_cost, leader, followers) =
            others
                .min_by_key(|other| other.0)
                .unwrap_or((self.cap, target, &[]));
        let (free, followers) = (places(members), places(followers));
        let count = members.iter().filter(|member| member.0 == target).count();
        let mut leader_limit = self.cap - leader_cost;
        let mut target_limit = self.cap - self.cost(target, count + free.len());

        // If both can be below the cap at once, their sum would understate the cost. The better one
        // alone overstates it.
        let deserters = (leader_limit - 1)
            .checked_div(self.slope(leader))
            .unwrap_or(i128::MAX);
        if leader_limit > 0
            && self.slope(target) * (followers.len() as i128 - deserters).max(0) < target_limit
        {
            if self.cost(target, count) < leader_cost {
                leader_limit = 0;
            } else {
                target_limit = 0;
            }
        }
        network.add_gate(
            Charged::Movers,
            followers.into_iter(),
            self.slope(leader),
            leader_limit,
        );
        network.add_gate(
            Charged::Stayers,
            free.into_iter(),
            self.slope(target),
            target_limit,
        );
    }
}

impl<F: Amount> Explicit<F> {
    fn add_gate(
        &mut self,
        charged: Charged,
        members: impl ExactSizeIterator<Item = u32>,
        slope: i128,
        limit: i128,
    ) {
        let limit = limit.min(slope * members.len() as i128);
        if limit <= 0 {
            return;
        }
        let (gate, is_source) = (self.excess.len() as u32, charged == Charged::Movers);
        let (mut left, capacity) = (F::of(limit), F::of(slope.min(limit)));
        let signed = |amount: F| if is_source { amount } else { -amount };
        for member in members {
            // What cancels at once need not be sought through a node of so many arcs.
            let excess = &mut self.excess[member as usize];
            let flow = (-signed(*excess)).max(F::ZERO).min(capacity).min(left);
            *excess += signed(flow);
            left -= flow;
            self.pairs.push(if is_source {
                [gate, member]
            } else {
                [member, gate]
            });
            self.arcs.push([capacity - flow, flow]);
        }
        self.excess.push(signed(left));
    }
}
