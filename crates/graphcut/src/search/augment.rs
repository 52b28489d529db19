//! Pushing flow across a bridge, and passing the resulting debts up both trees.

use super::{Network, Parent, Search};

impl<N: Network> Search<'_, N> {
    /// Pushes flow from `from`, in the source's forest, to `to`, in the sink's.
    #[inline(never)]
    pub(super) fn augment(&mut self, from: usize, arc: usize, to: usize) {
        let residual = self.network.residual(from, arc, to);
        let amount = self.amount_to_push(from, to, residual);
        self.send(from, arc, to, amount);
        self.settle::<true>(&[from]);
        self.settle::<false>(&[to]);
    }

    /// Pushing more than the two roots hold saves walking a long path once for each small root.
    /// But what cannot be paid becomes a root of the other forest, and between two such roots it
    /// could be pushed back and forth for ever.
    #[inline(always)]
    fn amount_to_push(&mut self, from: usize, to: usize, residual: N::Flow) -> N::Flow {
        let (source_root, sink_root) = (self.root(from), self.root(to));
        let (supply, demand) = (
            self.surplus::<true>(source_root),
            self.surplus::<false>(sink_root),
        );
        if self.bold_passes == 0 {
            let limit = self.bottleneck::<true>(from, residual.min(supply));
            return self.bottleneck::<false>(to, limit.min(demand));
        }
        let mut amount = supply.max(demand);
        if self.depth::<true>(source_root) == 1 && self.depth::<false>(sink_root) == 1 {
            let mut factor = (self.depth::<true>(from) + self.depth::<false>(to))
                .saturating_mul(N::OVERDRAFT_PER_ARC);
            while factor > 1 && amount < residual {
                (amount, factor) = (amount + amount, factor / 2);
            }
        }
        amount.min(residual)
    }

    #[inline(always)]
    fn root(&self, mut node: usize) -> usize {
        while let Some((_, parent)) = self.parent(node) {
            node = parent;
        }
        node
    }

    /// The least of `limit` and the residual capacities between `node` and its root.
    fn bottleneck<const SOURCE: bool>(&mut self, mut node: usize, mut limit: N::Flow) -> N::Flow {
        while let Some((arc, parent)) = self.parent(node) {
            let (from, arc, to) = towards_sink::<SOURCE>(node, arc, parent);
            limit = limit.min(self.network.residual(from, arc, to));
            node = parent;
        }
        limit
    }

    /// The excess of `node`, with the sign that makes a root's positive.
    #[inline(always)]
    fn surplus<const SOURCE: bool>(&mut self, node: usize) -> N::Flow {
        let excess = self.network.excess(node);
        if SOURCE { excess } else { -excess }
    }

    #[inline(always)]
    fn add_surplus<const SOURCE: bool>(&mut self, node: usize, amount: N::Flow) {
        self.network
            .add_excess(node, if SOURCE { amount } else { -amount });
    }

    /// Restores the invariants after the surpluses of `nodes` have fallen.
    pub(super) fn settle<const SOURCE: bool>(&mut self, nodes: &[usize]) {
        for &node in nodes {
            self.pass_debt_up::<SOURCE>(node);
        }
        while !self.orphans.is_empty() {
            self.adopt_orphans::<SOURCE>();
            let count = self.debtors.len();
            for index in 0..count {
                let debtor = self.debtors[index] as usize;
                match self.depth::<SOURCE>(debtor) {
                    0 => self.plant(debtor),
                    1.. => self.pass_debt_up::<SOURCE>(debtor),
                    _ => {}
                }
            }
            self.debtors.drain(..count);
        }
    }

    /// Moves the negative surplus of `node` towards its root. Where an arc saturates, the rest stays.
    #[inline(always)]
    fn pass_debt_up<const SOURCE: bool>(&mut self, mut node: usize) {
        let zero = N::Flow::default();
        let mut debt = -self.surplus::<SOURCE>(node);
        if debt > zero {
            self.add_surplus::<SOURCE>(node, debt);
            while let Some((arc, parent)) = self.parent(node) {
                let (from, arc, to) = towards_sink::<SOURCE>(node, arc, parent);
                let residual = self.network.residual(from, arc, to);
                if residual <= debt {
                    self.orphan(node);
                    if residual < debt {
                        self.add_surplus::<SOURCE>(node, residual - debt);
                        self.debtors.push(node as u32);
                        debt = residual;
                    }
                }
                self.network.push(from, arc, to, debt);
                self.work += 1;
                node = parent;
            }
            self.add_surplus::<SOURCE>(node, -debt);
        }
        let surplus = self.surplus::<SOURCE>(node);
        if surplus < zero {
            self.debtors.push(node as u32);
        }
        if surplus <= zero && self.grove.parent[node] == N::Parent::ROOT {
            self.orphan(node);
        }
    }

    #[inline(always)]
    fn orphan(&mut self, node: usize) {
        self.grove.parent[node] = N::Parent::ORPHAN;
        self.orphans.push(node);
    }
}

/// The arc between `child` and `parent` in the direction of the flow, with its ends.
#[inline(always)]
fn towards_sink<const SOURCE: bool>(
    child: usize,
    arc: usize,
    parent: usize,
) -> (usize, usize, usize) {
    if SOURCE {
        (parent, arc ^ 1, child)
    } else {
        (child, arc, parent)
    }
}
